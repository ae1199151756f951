// Deletes each Event an hour after it last occurred. On Kubernetes, etcd does.

#include "controllers/event_ttl/controller.h"

#include <algorithm>
#include <chrono>
#include <memory>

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

class EventExpiry final : public Controller {
 public:
  explicit EventExpiry(const Context& context) : cache_(context.cache), queue_(context.queue) {}

  void Notice(const Delta& delta) override {
    if (!delta.object().Is<core::v1::Event>()) return;
    queue_.Schedule(delta.object().key(), delta.after ? std::optional(ExpiryOfEvent(*delta.after)) : std::nullopt);
  }

  Plan Reconcile(const Key& key, Time now) override {
    const Object* event = cache_.Find(key);
    if (event == nullptr || event->terminating) return {};
    const Time expiry = ExpiryOfEvent(*event);
    if (now < expiry) return {.again_at = expiry};
    return PlanOf(DeleteUnlessChanged(*event, "it last occurred an hour ago"));
  }

 private:
  const Cache& cache_;
  WorkQueue& queue_;
};

}  // namespace

std::unique_ptr<Controller> MakeEventExpiry(const Context& context) { return std::make_unique<EventExpiry>(context); }

}  // namespace skiff::controllers
