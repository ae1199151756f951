#include "explore/run/watches.h"

#include "api/object.h"
#include "apiserver/observe/gated_watch.h"
#include "explore/analysis/masks.h"

namespace skiff::explore {
namespace {

bool BeginsWithState(const client::ListOptions& options) {
  return options.send_initial_events.value_or(ParseInteger(options.resource_version).value_or(0) == 0);
}

}  // namespace

class Watches::Tracked : public apiserver::GatedWatch {
 public:
  Tracked(Watches& owner, std::unique_ptr<client::Watch> watch, std::vector<client::WatchEvent> initial)
      : GatedWatch(std::move(watch), std::move(initial)), owner_(owner) {}

  ~Tracked() override {
    const std::lock_guard lock(owner_.mutex_);
    owner_.open_.erase(this);
  }

  std::string resource;  // Empty for a watch of everything.
  std::string name;
  int64_t start = 0;

 private:
  Watches& owner_;
};

Result<std::unique_ptr<client::Watch>> Watches::Open(apiserver::Call& call, const apiserver::Interceptor::Open& open) {
  const apiserver::KindPtr kind = registry_.catalog().Find(call.request.resource);
  if (kind && IsBookkeeping(kind->resource.stored_as)) return open(call);

  std::vector<client::WatchEvent> initial;
  if (kind && BeginsWithState(call.request.list)) initial = SKIFF_TRY(RewindInitialEvents(call));
  const int64_t asked =
      BeginsWithState(call.request.list) ? 0 : ParseInteger(call.request.list.resource_version).value_or(0);
  std::unique_ptr<client::Watch> opened = SKIFF_TRY(open(call));

  auto watch = std::make_unique<Tracked>(*this, std::move(opened), std::move(initial));
  watch->resource = kind ? kind->resource.stored_as : "";
  watch->name = watch->resource + "/" + call.request.namespace_name;
  watch->start = asked != 0 ? asked : registry_.store().revision();
  watch->SetGate([this, &tracked = *watch](const client::WatchEvent& event, Deadline /*arrived*/) {
    if (event.object) recorder_.NoteSent(event.revision);
    return !Holds(tracked.resource.empty() ? event.stored_as : tracked.resource, tracked.start, event.revision);
  });
  const std::lock_guard lock(mutex_);
  open_.insert(watch.get());
  to_reopen_.erase(watch->name);
  return watch;
}

// A streaming list is a list and a watch in one. This does the list, and leaves the call to do the watch.
Result<std::vector<client::WatchEvent>> Watches::RewindInitialEvents(apiserver::Call& call) {
  client::ListOptions& options = call.request.list;
  apiserver::Call list = call;
  list.request.verb = client::Verb::kList;
  list.request.list.send_initial_events.reset();
  std::vector<client::WatchEvent> events;
  if (!Rewind(list.request)) return events;

  const client::Response state = SKIFF_TRY(registry_.Perform(list));
  for (const Bytes& object : state.items) {
    events.push_back(
        {client::EventType::kAdded, ParseInteger(api::MetaView(*object).resource_version()).value_or(0), object});
  }
  if (options.send_initial_events && options.allow_watch_bookmarks) {
    events.push_back({.type = client::EventType::kBookmark, .revision = state.revision, .ends_initial_events = true});
  }
  options.send_initial_events.reset();
  options.resource_version = std::to_string(state.revision);
  options.resource_version_match.clear();
  return events;
}

bool Watches::Rewind(client::Request& list) {
  if (list.verb != client::Verb::kList || list.list.resource_version != "0") return false;
  if (const apiserver::KindPtr kind = registry_.catalog().Find(list.resource)) {
    recorder_.NoteListAtAnyAge(kind->resource.stored_as);
  }
  const int64_t from = rewound_ ? HeldFrom() : 0;
  if (from == 0) return false;
  list.list.resource_version = std::to_string(from - 1);
  list.list.resource_version_match = "Exact";
  list.list.limit = 0;
  return true;
}

int64_t Watches::HeldFrom() {
  if (plan_ == nullptr || hold_ended_) return 0;
  const bool holds = plan_->fault == Fault::kStale || plan_->fault == Fault::kMissed || rewound_;
  return holds ? recorder_.progress().moment : 0;
}

bool Watches::Holds(std::string_view resource, int64_t start, int64_t revision) {
  const int64_t from = HeldFrom();
  return start < from && from <= revision && (rewound_ || resource == plan_->moment.object.resource);
}

void Watches::EndHold() {
  const int64_t from = HeldFrom();
  const std::lock_guard lock(mutex_);
  for (Tracked* watch : open_) {
    const bool was_held =
        watch->start < from && (watch->resource.empty() || watch->resource == plan_->moment.object.resource);
    if (plan_->fault != Fault::kMissed || !was_held) continue;
    to_reopen_.insert(watch->name);
    watch->Expire();
  }
  hold_ended_ = true;
}

std::set<std::string> Watches::open() const {
  const std::lock_guard lock(mutex_);
  std::set<std::string> names;
  for (const Tracked* watch : open_) names.insert(watch->name);
  return names;
}

bool Watches::any_to_reopen() const {
  const std::lock_guard lock(mutex_);
  return !to_reopen_.empty();
}

void Watches::Forget() {
  const std::lock_guard lock(mutex_);
  open_.clear();
  to_reopen_.clear();
}

}  // namespace skiff::explore
