#include "controllers/runner/recorder.h"

#include <algorithm>
#include <chrono>

#include "base/text.h"

namespace skiff::controllers {
namespace {

constexpr int kEventBurst = 25;
constexpr Duration kEventInterval = std::chrono::minutes(5);
constexpr size_t kMaxDistinctMessages = 9;
constexpr Duration kEventSeriesGap = std::chrono::minutes(10);

std::string EventName(std::string_view subject, int64_t stamp) {
  constexpr size_t kMaxPrefixLength = 236;  // Names end at 253 characters.
  std::string_view stem = subject.substr(0, kMaxPrefixLength);
  while (stem.ends_with('-') || stem.ends_with('.')) stem.remove_suffix(1);
  return fmt::format("{}.{:x}", stem, stamp);
}

}  // namespace

bool Allowance::Take(Time now, int burst, Duration interval) {
  const Time spent_until = std::max(spent_until_, now) + interval;
  if (spent_until > now + burst * interval) return false;
  spent_until_ = spent_until;
  return true;
}

core::v1::ObjectReference ReferenceTo(const Object& object) {
  core::v1::ObjectReference reference;
  reference.set_api_version(object.resource->type.api_version);
  reference.set_kind(object.resource->type.kind);
  reference.set_namespace_(std::string(object.namespace_name));
  reference.set_name(std::string(object.name));
  reference.set_uid(std::string(object.uid));
  reference.set_resource_version(std::string(object.resource_version));
  return reference;
}

std::vector<Action> Recorder::Record(const core::v1::ObjectReference& subject, std::span<const Event> events,
                                     const std::string& component, Time now) {
  if (events.empty() || cache_.IsNamespaceTerminating(subject.namespace_())) return {};
  ForgetQuietSeries(now);
  std::map<int64_t, core::v1::Event> drafts;
  for (const Event& told : events) {
    Series& series = series_[subject.uid() + told.reason];
    if (!series.allowance.Take(now, kEventBurst, kEventInterval)) continue;
    const int64_t stamp = StampFor(series, told.message, now);
    const auto [slot, is_new] = drafts.try_emplace(stamp);
    core::v1::Event& event = slot->second;
    if (is_new) event = EventFor(subject, stamp, now);
    event.set_type(told.type == Event::Type::kWarning ? "Warning" : "Normal");
    event.set_reason(told.reason);
    event.set_message((stamp == series.combined ? "(combined from similar events): " : "") + told.message);
    event.set_count(event.count() + 1);
    event.mutable_source()->set_component(component);
    event.set_reporting_component(component);
  }
  std::vector<Action> actions;
  actions.reserve(drafts.size());
  for (const auto& [stamp, event] : drafts) {
    actions.push_back(event.metadata().uid().empty() ? Create(event, event.message()) : Update(event, event.message()));
  }
  return actions;
}

int64_t Recorder::StampFor(Series& series, const std::string& message, Time now) {
  if (now - std::exchange(series.last_used, now) > kEventSeriesGap) series.stamps.clear();
  const uint64_t fingerprint = Fingerprint(message);
  for (const auto& [known, stamp] : series.stamps) {
    if (known == fingerprint) return stamp;
  }
  // The revision keeps names apart across a restart, even on a clock that stands still.
  const int64_t fresh = std::max(last_stamp_ + 1, now.time_since_epoch().count() + cache_.revision() * kEventBurst);
  last_stamp_ = fresh;
  if (series.stamps.size() < kMaxDistinctMessages) return series.stamps.emplace_back(fingerprint, fresh).second;
  if (series.combined == 0) series.combined = fresh;
  return series.combined;
}

core::v1::Event Recorder::EventFor(const core::v1::ObjectReference& subject, int64_t stamp, Time now) const {
  const std::string namespace_name = subject.namespace_().empty() ? "default" : subject.namespace_();
  const std::string name = EventName(subject.name(), stamp);
  core::v1::Event event;
  if (const Object* earlier = cache_.Find(KeyFor<core::v1::Event>(namespace_name, name))) {
    event = earlier->Decode<core::v1::Event>();
  } else {
    event.mutable_metadata()->set_namespace_(namespace_name);
    event.mutable_metadata()->set_name(name);
    *event.mutable_involved_object() = subject;
    *event.mutable_first_timestamp() = api::Timestamp(now);
  }
  *event.mutable_last_timestamp() = api::Timestamp(now);
  return event;
}

// Sweeps only when the table has doubled, which costs a constant time for each series.
void Recorder::ForgetQuietSeries(Time now) {
  constexpr size_t kSmallTable = 1024;
  if (series_.size() < sweep_at_) return;
  std::erase_if(series_, [&](const auto& entry) { return now - entry.second.last_used > kEventSeriesGap; });
  sweep_at_ = std::max(kSmallTable, 2 * series_.size());
}

}  // namespace skiff::controllers
