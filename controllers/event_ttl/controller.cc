// Deletes each Event an hour after it last occurred. On Kubernetes, etcd does.

#include "controllers/event_ttl/controller.h"

#include <absl/container/btree_set.h>

#include <algorithm>
#include <chrono>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "api/wire.h"
#include "proto/core/v1/event.pb.h"

namespace skiff::controllers {
namespace {

Time ExpiryOfEvent(const Object& event) {
  using core::v1::Event;
  const auto seconds_at = [&](std::initializer_list<uint32_t> path) {
    const std::string_view time = api::wire::Dig(*event.bytes, path);
    return static_cast<int64_t>(api::wire::Find(time, meta::v1::Time::kSecondsFieldNumber).integer);
  };
  meta::v1::Time last;
  last.set_seconds(
      std::max({event.created, seconds_at({Event::kLastTimestampFieldNumber}),
                seconds_at({Event::kSeriesFieldNumber, core::v1::EventSeries::kLastObservedTimeFieldNumber})}));
  constexpr Duration kLifetime = std::chrono::hours(1);
  return std::min(api::TimeOf(last), Time::max() - kLifetime) + kLifetime;
}

// One timer serves all Events, since a large cluster has millions.
class EventExpiry final : public Controller {
 public:
  explicit EventExpiry(const Context& context) : cache_(context.cache), queue_(context.queue) {}

  void Notice(const Delta& delta) override {
    const Object& event = delta.object();
    if (!event.Is<core::v1::Event>()) return;
    if (delta.before != nullptr) by_expiry_.erase({ExpiryOfEvent(*delta.before), &event});
    if (delta.after == nullptr) return;
    const Time expiry = ExpiryOfEvent(event);
    if (by_expiry_.empty() || expiry < by_expiry_.begin()->first) queue_.Add(timer_key_);
    by_expiry_.emplace(expiry, &event);
  }

  Plan Reconcile(const Key& key, Time now) override {
    if (key == timer_key_) return {.again_at = QueueExpired(now)};
    const Object* event = cache_.Find(key);
    if (event == nullptr || event->terminating) return {};
    const Time expiry = ExpiryOfEvent(*event);
    if (now < expiry) return {.again_at = expiry};
    return PlanOf(DeleteUnlessChanged(*event, "it last occurred an hour ago"));
  }

 private:
  // Returns when the next will expire.
  std::optional<Time> QueueExpired(Time now) {
    std::vector<const Object*> expired;
    auto next = by_expiry_.begin();
    for (; next != by_expiry_.end() && next->first <= now; ++next) expired.push_back(next->second);
    by_expiry_.erase(by_expiry_.begin(), next);
    std::ranges::sort(expired, Cache::ByName());
    for (const Object* event : expired) queue_.Add(event->key());
    return by_expiry_.empty() ? std::nullopt : std::optional(by_expiry_.begin()->first);
  }

  const Cache& cache_;
  WorkQueue& queue_;
  const Key timer_key_ = KeyFor<core::v1::Event>("", "timer");  // Every real Event has a namespace.
  absl::btree_set<std::pair<Time, const Object*>> by_expiry_;
};

}  // namespace

std::unique_ptr<Controller> MakeEventExpiry(const Context& context) { return std::make_unique<EventExpiry>(context); }

}  // namespace skiff::controllers
