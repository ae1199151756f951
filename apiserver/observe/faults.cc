#include "apiserver/observe/faults.h"

#include <algorithm>
#include <array>

namespace skiff::apiserver {
namespace {

constexpr std::array<std::string_view, 5> kEffectNames = {"conflict", "error", "lost-reply", "delay", "end-watch"};
constexpr Duration kMaxDelay = std::chrono::minutes(1);

Faults::Target FaultTargetOf(const Call& call) {
  const client::Request& request = call.request;
  return {std::string(client::VerbName(request.verb)),
          request.resource.name + (request.subresource.empty() ? "" : "/" + request.subresource),
          request.namespace_name, call.user.name};
}

bool FaultMatches(const v1::Fault& fault, const Faults::Target& target) {
  const auto covers = [](const std::string& wanted, const std::string& actual) {
    return wanted.empty() || wanted == "*" || wanted == actual;
  };
  return covers(fault.verb(), target.verb) && covers(fault.resource(), target.resource) &&
         covers(fault.namespace_(), target.namespace_name) && target.user.find(fault.user()) != std::string::npos;
}

// Whether that was the last.
bool CountInjection(v1::Fault& fault) {
  if (fault.times() == 0) return false;
  fault.set_times(fault.times() - 1);
  return fault.times() == 0;
}

Result<Faults::Injection> InjectionOf(const v1::Fault& fault) {
  std::vector<std::string_view> verbs;
  for (int verb = 0; verb <= static_cast<int>(client::Verb::kDeleteCollection); ++verb) {
    verbs.push_back(client::VerbName(static_cast<client::Verb>(verb)));
  }
  if (!fault.verb().empty() && fault.verb() != "*" && !Contains(verbs, fault.verb())) {
    return Fail(Reason::kBadRequest, "unknown verb {:?}; the verbs are {}", fault.verb(), fmt::join(verbs, ", "));
  }
  const auto* effect = std::ranges::find(kEffectNames, fault.effect());
  if (effect == kEffectNames.end()) {
    return Fail(Reason::kBadRequest, "unknown effect {:?}; the effects are {}", fault.effect(),
                fmt::join(kEffectNames, ", "));
  }
  if (fault.times() < 0) return Fail(Reason::kBadRequest, "times must be positive, or 0 for every time");
  const Duration delay = SKIFF_TRY(ParseDuration(fault.delay().empty() ? "1s" : fault.delay()));
  if (delay < Duration::zero() || delay > kMaxDelay) {
    return Fail(Reason::kBadRequest, "delay must be between 0s and {}", FormatDuration(kMaxDelay));
  }
  return Faults::Injection{static_cast<Faults::Effect>(effect - kEffectNames.begin()), delay};
}

}  // namespace

class Faults::ExposedWatch : public client::Watch {
 public:
  ExposedWatch(Faults& faults, Target target, std::unique_ptr<client::Watch> watch)
      : target(std::move(target)), faults_(faults), watch_(std::move(watch)) {}

  ~ExposedWatch() override {
    const std::lock_guard lock(faults_.mutex_);
    std::erase(faults_.watches_, this);
  }

  Result<std::vector<client::WatchEvent>> Next(Deadline deadline) override { return watch_->Next(deadline); }
  void Cancel() override { watch_->Cancel(); }

  const Target target;

 private:
  Faults& faults_;
  const std::unique_ptr<client::Watch> watch_;
};

Result<> Faults::Add(const v1::Fault& fault) {
  const Injection injection = SKIFF_TRY(InjectionOf(fault));
  Armed armed{fault, injection};
  const std::lock_guard lock(mutex_);
  if (armed.injection.effect == Effect::kEndWatch) {
    for (auto open = watches_.begin(); open != watches_.end();) {
      if (!FaultMatches(fault, (*open)->target)) {
        ++open;
        continue;
      }
      (*open)->Cancel();
      open = watches_.erase(open);
      if (CountInjection(armed.fault)) return {};
    }
  }
  armed_.push_back(std::move(armed));
  any_ = true;
  return {};
}

void Faults::Clear() {
  const std::lock_guard lock(mutex_);
  armed_.clear();
  any_ = false;
}

std::vector<v1::Fault> Faults::List() const {
  const std::lock_guard lock(mutex_);
  std::vector<v1::Fault> faults;
  faults.reserve(armed_.size());
  for (const Armed& armed : armed_) faults.push_back(armed.fault);
  return faults;
}

std::optional<Faults::Injection> Faults::Take(const Call& call) {
  if (!any_) return std::nullopt;
  const std::lock_guard lock(mutex_);
  return TakeMatching(FaultTargetOf(call), false);
}

std::unique_ptr<client::Watch> Faults::Expose(const Call& call, std::unique_ptr<client::Watch> watch) {
  auto exposed = std::make_unique<ExposedWatch>(*this, FaultTargetOf(call), std::move(watch));
  const std::lock_guard lock(mutex_);
  if (TakeMatching(exposed->target, true)) {
    exposed->Cancel();
  } else {
    watches_.push_back(exposed.get());
  }
  return exposed;
}

std::optional<Faults::Injection> Faults::TakeMatching(const Target& target, bool ending_watch) {
  const auto found = std::ranges::find_if(armed_, [&](const Armed& armed) {
    return (armed.injection.effect == Effect::kEndWatch) == ending_watch && FaultMatches(armed.fault, target);
  });
  if (found == armed_.end()) return std::nullopt;
  const Injection injection = found->injection;
  if (CountInjection(found->fault)) armed_.erase(found);
  any_ = !armed_.empty();
  return injection;
}

}  // namespace skiff::apiserver
