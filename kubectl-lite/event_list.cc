#include "kubectl-lite/event_list.h"

#include <algorithm>

#include "api/codec.h"
#include "api/object.h"
#include "api/table/table.h"
#include "base/text.h"

namespace skiff::lite {
namespace {

// The two Event APIs fill in different fields.
meta::v1::Time FirstSet(std::initializer_list<int64_t> seconds) {
  meta::v1::Time time;
  for (const int64_t candidate : seconds) {
    if (time.seconds() == 0) time.set_seconds(candidate);
  }
  return time;
}

meta::v1::Time FirstSeen(const core::v1::Event& event) {
  return FirstSet({event.event_time().seconds(), event.first_timestamp().seconds(),
                   event.metadata().creation_timestamp().seconds()});
}

meta::v1::Time LastSeen(const core::v1::Event& event) {
  return FirstSet(
      {event.series().last_observed_time().seconds(), event.last_timestamp().seconds(), FirstSeen(event).seconds()});
}

std::pair<int64_t, int64_t> EventOrder(const core::v1::Event& event) {
  return {LastSeen(event).seconds(), ParseInteger(event.metadata().resource_version()).value_or(0)};
}

}  // namespace

std::vector<core::v1::Event> EventsInOrder(const std::vector<Bytes>& objects) {
  std::vector<core::v1::Event> events;
  events.reserve(objects.size());
  for (const Bytes& object : objects) events.push_back(api::Decode<core::v1::Event>(*object));
  std::sort(events.begin(), events.end(), [](const auto& a, const auto& b) { return EventOrder(a) < EventOrder(b); });
  return events;
}

std::string EventAge(const core::v1::Event& event, Time now) {
  const auto since = [now](const meta::v1::Time& time) { return api::HumanDuration(now - api::TimeOf(time)); };
  const int32_t count = event.has_series() ? event.series().count() : event.count();
  if (count <= 1) return since(LastSeen(event));
  return fmt::format("{} (x{} over {})", since(LastSeen(event)), count, since(FirstSeen(event)));
}

}  // namespace skiff::lite
