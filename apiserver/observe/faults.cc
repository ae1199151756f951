#include "apiserver/observe/faults.h"

#include <algorithm>
#include <array>

#include "api/object.h"
#include "api/status.h"
#include "apiserver/observe/gated_watch.h"

namespace skiff::apiserver {
namespace {

constexpr std::array<std::string_view, 8> kEffectNames = {"conflict",  "error",    "lost-reply", "delay",
                                                          "end-watch", "throttle", "lag",        "expire-watch"};
constexpr Duration kMaxDelay = std::chrono::minutes(1);

bool IsOfWatches(Faults::Effect effect) {
  using enum Faults::Effect;
  return effect == kEndWatch || effect == kExpireWatch || effect == kLag;
}

// As to RBAC, a list or a watch of one name is about that name.
std::string_view NameInSelector(std::string_view field_selector) {
  for (const std::string_view term : Split(field_selector, ',')) {
    const auto [field, value] = Cut(term, '=');
    if (field == "metadata.name") return value.substr(value.starts_with('=') ? 1 : 0);
  }
  return "";
}

Faults::Target FaultTargetOf(const Call& call, std::string_view name) {
  const client::Request& request = call.request;
  return {std::string(client::VerbName(request.verb)),
          request.resource.name + (request.subresource.empty() ? "" : "/" + request.subresource),
          request.namespace_name, call.user.name,
          std::string(name.empty() ? NameInSelector(request.list.field_selector) : name)};
}

bool FaultCovers(std::string_view wanted, std::string_view actual) {
  return wanted.empty() || wanted == "*" || wanted == actual;
}

bool FaultMatches(const v1::Fault& fault, Faults::Effect effect, const Faults::Target& target) {
  // A lag reaches into a wider watch, for the events of its own objects.
  const auto narrows = [&](const std::string& wanted, const std::string& actual) {
    return FaultCovers(wanted, actual) || (effect == Faults::Effect::kLag && actual.empty());
  };
  return FaultCovers(fault.verb(), target.verb) && FaultCovers(fault.resource(), target.resource) &&
         narrows(fault.namespace_(), target.namespace_name) && narrows(fault.name(), target.name) &&
         target.user.find(fault.user()) != std::string::npos;
}

// Whether the fault lets this one pass, which it counts.
bool CountPassing(v1::Fault& fault) {
  if (fault.after() == 0) return false;
  fault.set_after(fault.after() - 1);
  return true;
}

// Whether that was the last.
bool CountInjection(v1::Fault& fault) {
  if (fault.times() == 0) return false;
  fault.set_times(fault.times() - 1);
  return fault.times() == 0;
}

GatedWatch::Gate LaggingGate(const v1::Fault& fault, Duration delay) {
  return [fault, delay](const client::WatchEvent& event, Deadline arrived) {
    if (!event.object || arrived + delay <= After({})) return true;
    const api::MetaView object(*event.object);
    return !FaultCovers(fault.namespace_(), object.namespace_name()) || !FaultCovers(fault.name(), object.name());
  };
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
  if (fault.after() < 0) return Fail(Reason::kBadRequest, "after is {}, but may not be negative", fault.after());
  const Duration delay = SKIFF_TRY(ParseDuration(fault.delay().empty() ? "1s" : fault.delay()));
  if (delay < Duration::zero() || delay > kMaxDelay) {
    return Fail(Reason::kBadRequest, "delay must be between 0s and {}", FormatDuration(kMaxDelay));
  }
  return Faults::Injection{static_cast<Faults::Effect>(effect - kEffectNames.begin()), delay};
}

}  // namespace

Error InjectedFailure(const Faults::Injection& injection, const client::Request& request) {
  switch (injection.effect) {
    case Faults::Effect::kConflict:
      return api::Conflict(request.resource, request.name, "injected fault");
    case Faults::Effect::kLostReply:
      return Fail(Reason::kTimeout, "injected fault: the reply was lost");
    case Faults::Effect::kThrottle: {
      Error error = Fail(Reason::kTooManyRequests, "injected fault: too many requests, please try again later");
      error.details.retry_after_seconds =
          std::max(1, static_cast<int>(std::chrono::ceil<std::chrono::seconds>(injection.delay).count()));
      return error;
    }
    default:
      return Fail(Reason::kInternalError, "injected fault");
  }
}

class Faults::ExposedWatch : public GatedWatch {
 public:
  ExposedWatch(Faults& faults, Target target, std::unique_ptr<client::Watch> watch)
      : GatedWatch(std::move(watch)), target(std::move(target)), faults_(faults) {}

  ~ExposedWatch() override {
    const std::lock_guard lock(faults_.mutex_);
    faults_.watches_.erase(number);
  }

  void Suffer(const Armed& armed) {
    if (armed.injection.effect == Effect::kLag) return SetGate(LaggingGate(armed.fault, armed.injection.delay));
    ended = true;
    return armed.injection.effect == Effect::kExpireWatch ? Expire() : Cancel();
  }

  const Target target;
  uint64_t number = 0;
  bool ended = false;

 private:
  Faults& faults_;
};

Result<> Faults::Add(const v1::Fault& fault) {
  const Injection injection = SKIFF_TRY(InjectionOf(fault));
  Armed armed{fault, injection};
  const std::lock_guard lock(mutex_);
  if (IsOfWatches(injection.effect)) {
    for (const auto& [number, watch] : watches_) {
      if (watch->ended || !FaultMatches(fault, injection.effect, watch->target) || CountPassing(armed.fault)) continue;
      watch->Suffer(armed);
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
  for (const auto& [number, watch] : watches_) watch->SetGate(nullptr);
}

std::vector<v1::Fault> Faults::List() const {
  const std::lock_guard lock(mutex_);
  std::vector<v1::Fault> faults;
  faults.reserve(armed_.size());
  for (const Armed& armed : armed_) faults.push_back(armed.fault);
  return faults;
}

std::optional<Faults::Injection> Faults::Take(const Call& call) { return TakeFor(call, call.request.name); }

std::optional<Faults::Injection> Faults::TakeFor(const Call& call, std::string_view name) {
  if (!any_) return std::nullopt;
  const std::lock_guard lock(mutex_);
  const std::optional<Armed> armed = TakeMatching(FaultTargetOf(call, name), false);
  return armed ? std::optional(armed->injection) : std::nullopt;
}

std::unique_ptr<client::Watch> Faults::Expose(const Call& call, std::unique_ptr<client::Watch> watch) {
  auto exposed = std::make_unique<ExposedWatch>(*this, FaultTargetOf(call, ""), std::move(watch));
  const std::lock_guard lock(mutex_);
  if (const std::optional<Armed> armed = TakeMatching(exposed->target, true)) exposed->Suffer(*armed);
  exposed->number = ++watches_opened_;
  watches_.emplace(exposed->number, exposed.get());
  return exposed;
}

bool Faults::Lagging(std::string_view user) const {
  const std::lock_guard lock(mutex_);
  return std::ranges::any_of(
      watches_, [&](const auto& open) { return open.second->holding() && open.second->target.user == user; });
}

std::optional<Faults::Armed> Faults::TakeMatching(const Target& target, bool of_watches) {
  for (auto armed = armed_.begin(); armed != armed_.end(); ++armed) {
    const Effect effect = armed->injection.effect;
    if (IsOfWatches(effect) != of_watches || !FaultMatches(armed->fault, effect, target)) continue;
    if (CountPassing(armed->fault)) continue;
    Armed taken = *armed;
    if (CountInjection(armed->fault)) armed_.erase(armed);
    any_ = !armed_.empty();
    return taken;
  }
  return std::nullopt;
}

}  // namespace skiff::apiserver
