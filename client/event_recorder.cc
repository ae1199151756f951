#include "client/event_recorder.h"

#include <algorithm>
#include <chrono>

#include "api/resource.h"
#include "base/text.h"

namespace skiff::client {
namespace {

constexpr int kEventBurst = 25;
constexpr Duration kEventInterval = std::chrono::minutes(5);
constexpr size_t kMaxDistinctMessages = 9;
constexpr Duration kEventSeriesGap = std::chrono::minutes(10);

std::string StampedName(std::string_view subject, int64_t stamp) {
  constexpr size_t kMaxPrefixLength = 236;  // Names end at 253 characters.
  std::string_view prefix = subject.substr(0, kMaxPrefixLength);
  while (prefix.ends_with('-') || prefix.ends_with('.')) prefix.remove_suffix(1);
  return fmt::format("{}.{:x}", prefix, stamp);
}

core::v1::ObjectReference ReferenceByUid(const api::Type& type, std::string_view namespace_name, std::string_view name,
                                         std::string_view uid) {
  core::v1::ObjectReference reference;
  reference.set_api_version(type.api_version);
  reference.set_kind(type.kind);
  reference.set_namespace_(std::string(namespace_name));
  reference.set_name(std::string(name));
  reference.set_uid(std::string(uid));
  return reference;
}

Request WriteOfEvent(const core::v1::Event& event) {
  const bool stored = !event.metadata().uid().empty();
  return {.verb = stored ? Verb::kUpdate : Verb::kCreate,
          .resource = api::ResourceOf<core::v1::Event>().id,
          .namespace_name = event.metadata().namespace_(),
          .name = stored ? event.metadata().name() : "",
          .body = event.SerializeAsString(),
          .reason = event.message()};
}

}  // namespace

core::v1::ObjectReference ReferenceTo(const api::Type& type, const api::MetaView& object) {
  core::v1::ObjectReference reference = ReferenceByUid(type, object.namespace_name(), object.name(), object.uid());
  reference.set_resource_version(std::string(object.resource_version()));
  return reference;
}

core::v1::ObjectReference ReferenceTo(const api::Message& object) {
  const meta::v1::ObjectMeta& metadata = api::MetadataOf(object);
  return ReferenceByUid(api::ResourceOf(object).type, metadata.namespace_(), metadata.name(), metadata.uid());
}

std::string NameByContent(const Occurrence& occurrence) {
  constexpr size_t kMaxPrefixLength = 200;
  const core::v1::ObjectReference& subject = occurrence.subject;
  const uint64_t digest = Fingerprint(
      fmt::format("{} {} {} {}", subject.uid(), subject.field_path(), occurrence.reason, occurrence.message));
  // A name that is cut may end in a dash, which no dot may follow.
  const bool cut = subject.name().size() > kMaxPrefixLength;
  return fmt::format("{}{}{:016x}", subject.name().substr(0, kMaxPrefixLength), cut ? "" : ".", digest);
}

std::optional<EventCorrelator::Match> EventCorrelator::Correlate(const Occurrence& occurrence, int64_t revision) {
  ForgetQuietSeries(occurrence.time);
  Series& series = series_[Fingerprint(occurrence.subject.uid() + occurrence.subject.field_path() + occurrence.reason)];
  if (!series.spam_filter.Take(occurrence.time, kEventBurst, kEventInterval)) return std::nullopt;
  const int64_t stamp = StampFor(series, occurrence, revision);
  return Match{StampedName(occurrence.subject.name(), stamp), stamp, stamp == series.combined_stamp};
}

int64_t EventCorrelator::StampFor(Series& series, const Occurrence& occurrence, int64_t revision) {
  const Time now = occurrence.time;
  if (now - std::exchange(series.last_seen, now) > kEventSeriesGap) series.stamps.clear();
  const uint64_t fingerprint = Fingerprint(occurrence.message);
  for (const auto& [known, stamp] : series.stamps) {
    if (known == fingerprint) return stamp;
  }
  last_stamp_ = std::max(last_stamp_ + 1, now.time_since_epoch().count() + revision * kEventBurst);
  if (series.stamps.size() < kMaxDistinctMessages) {
    series.stamps.reserve(series.stamps.size() + 1);  // Doubling would leave nearly half of it unused.
    return series.stamps.emplace_back(fingerprint, last_stamp_).second;
  }
  if (series.combined_stamp == 0) series.combined_stamp = last_stamp_;
  return series.combined_stamp;
}

// Sweeps only when the table has doubled, which costs a constant time for each series.
void EventCorrelator::ForgetQuietSeries(Time now) {
  constexpr size_t kSmallTable = 1024;
  if (series_.size() < sweep_at_) return;
  std::erase_if(series_, [&](const auto& entry) { return now - entry.second.last_seen > kEventSeriesGap; });
  sweep_at_ = std::max(kSmallTable, 2 * series_.size());
}

std::vector<Request> EventRecorder::Record(std::span<const Occurrence> occurrences, int64_t revision) {
  std::multimap<int64_t, core::v1::Event> events;  // By stamp, and then in order of occurrence.
  std::map<std::pair<std::string, std::string>, core::v1::Event*> by_name;
  for (const Occurrence& occurrence : occurrences) {
    const std::optional<EventCorrelator::Match> match =
        options_.name ? EventCorrelator::Match{options_.name(occurrence)} : correlator_.Correlate(occurrence, revision);
    if (!match) continue;
    core::v1::Event*& event = by_name[{occurrence.subject.namespace_(), match->name}];
    if (event == nullptr) event = &events.emplace(match->stamp, FindOrStart(occurrence, match->name))->second;
    event->set_type(occurrence.warning ? "Warning" : "Normal");
    event->set_reason(occurrence.reason);
    event->set_message((match->combined ? "(combined from similar events): " : "") + occurrence.message);
    event->set_count(event->count() + 1);
    *event->mutable_last_timestamp() = api::Timestamp(occurrence.time);
  }
  std::vector<Request> writes;
  writes.reserve(events.size());
  for (const auto& [stamp, event] : events) writes.push_back(WriteOfEvent(event));
  return writes;
}

core::v1::Event EventRecorder::FindOrStart(const Occurrence& occurrence, const std::string& name) const {
  const std::string namespace_name =
      occurrence.subject.namespace_().empty() ? "default" : occurrence.subject.namespace_();
  if (options_.find) {
    if (std::optional<core::v1::Event> stored = options_.find(namespace_name, name)) return *std::move(stored);
  }
  core::v1::Event event;
  event.mutable_metadata()->set_namespace_(namespace_name);
  event.mutable_metadata()->set_name(name);
  *event.mutable_involved_object() = occurrence.subject;
  *event.mutable_first_timestamp() = api::Timestamp(occurrence.time);
  event.mutable_source()->set_component(options_.component);
  if (!options_.host.empty()) event.mutable_source()->set_host(options_.host);
  if (!options_.name) event.set_reporting_component(options_.component);
  return event;
}

}  // namespace skiff::client
