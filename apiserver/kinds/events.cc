// Both Event APIs. The core form is the stored one.

#include <algorithm>
#include <array>

#include "api/wire.h"
#include "apiserver/kinds/strategies.h"
#include "proto/core/v1/event.pb.h"
#include "proto/events/v1/event.pb.h"

namespace skiff::apiserver {
namespace {

// The two messages hold the same fields under different numbers, so a conversion only changes tags.
struct EventFieldPair {
  uint32_t core;
  uint32_t modern;
};

constexpr auto kEventFields = [] {
  using Core = core::v1::Event;
  using Modern = events::v1::Event;
  return std::to_array<EventFieldPair>({
      {Core::kMetadataFieldNumber, Modern::kMetadataFieldNumber},
      {Core::kInvolvedObjectFieldNumber, Modern::kRegardingFieldNumber},
      {Core::kReasonFieldNumber, Modern::kReasonFieldNumber},
      {Core::kMessageFieldNumber, Modern::kNoteFieldNumber},
      {Core::kSourceFieldNumber, Modern::kDeprecatedSourceFieldNumber},
      {Core::kFirstTimestampFieldNumber, Modern::kDeprecatedFirstTimestampFieldNumber},
      {Core::kLastTimestampFieldNumber, Modern::kDeprecatedLastTimestampFieldNumber},
      {Core::kCountFieldNumber, Modern::kDeprecatedCountFieldNumber},
      {Core::kTypeFieldNumber, Modern::kTypeFieldNumber},
      {Core::kEventTimeFieldNumber, Modern::kEventTimeFieldNumber},
      {Core::kSeriesFieldNumber, Modern::kSeriesFieldNumber},
      {Core::kActionFieldNumber, Modern::kActionFieldNumber},
      {Core::kRelatedFieldNumber, Modern::kRelatedFieldNumber},
      {Core::kReportingComponentFieldNumber, Modern::kReportingControllerFieldNumber},
      {Core::kReportingInstanceFieldNumber, Modern::kReportingInstanceFieldNumber},
  });
}();

std::string RenumberEvent(std::string_view event, uint32_t EventFieldPair::* from, uint32_t EventFieldPair::* to) {
  auto pairs = kEventFields;
  std::ranges::sort(pairs, {}, to);
  std::string out;
  out.reserve(event.size());
  for (const EventFieldPair& pair : pairs) {
    const api::wire::Field field = api::wire::Find(event, pair.*from);
    if (field.number == 0) continue;
    if (field.encoding == api::wire::Encoding::kDelimited) {
      api::wire::AppendDelimited(out, pair.*to, field.bytes);
    } else {
      api::wire::AppendVarint(out, uint64_t{pair.*to} << 3);
      api::wire::AppendVarint(out, field.integer);
    }
  }
  return out;
}

// What an event with an eventTime must say, through either API.
void ValidateEventReport(const auto& event, std::string_view controller, std::string_view note, const FieldPath& root) {
  const FieldPath reporter = root(requires { event.note(); } ? "reportingController" : "reportingComponent");
  reporter.Present(controller);
  reporter.Satisfies(controller, api::CheckQualifiedName);
  const auto brief = [](std::string_view text, const FieldPath& at) {
    if (at.Present(text) && text.size() > 128) at.Invalid("", "can have at most 128 characters");
  };
  brief(event.reporting_instance(), root("reportingInstance"));
  brief(event.action(), root("action"));
  brief(event.reason(), root("reason"));
  if (note.size() > 1024) root("message").Invalid("", "can have at most 1024 characters");
}

void ValidateEventNamespace(const std::string& own, const std::string& subject, bool modern, const FieldPath& root) {
  const bool fits = subject.empty() ? own == "default" || (modern && own == "kube-system") : modern || subject == own;
  if (!fits) root("involvedObject.namespace").Invalid(subject, "does not match event.namespace");
}

class CoreEventStrategy final : public TypedStrategy<core::v1::Event> {
 public:
  CoreEventStrategy() : TypedStrategy({.create_on_update = true}, api::CheckPathSegment) {}

  std::optional<std::string_view> InvolvedUid(std::string_view stored) const override {
    return api::wire::Dig(stored, {Object::kInvolvedObjectFieldNumber, core::v1::ObjectReference::kUidFieldNumber});
  }

 private:
  void Check(const Object& event, const FieldPath& root) const override {
    const bool modern = event.event_time().seconds() != 0;
    ValidateEventNamespace(event.metadata().namespace_(), event.involved_object().namespace_(), modern, root);
    if (modern) ValidateEventReport(event, event.reporting_component(), event.message(), root);
  }
};

class ModernEventStrategy final : public TypedStrategy<events::v1::Event> {
 public:
  ModernEventStrategy() : TypedStrategy({.create_on_update = true}) {}

  Result<std::string> ToStored(std::string object) const override {
    return RenumberEvent(object, &EventFieldPair::modern, &EventFieldPair::core);
  }

  Result<Bytes> FromStored(Bytes stored) const override {
    return Share(RenumberEvent(*stored, &EventFieldPair::core, &EventFieldPair::modern));
  }

 private:
  void Check(const Object& event, const FieldPath& root) const override {
    if (!event.has_series()) return;
    root("series.count").AtLeast(event.series().count(), 2);
    if (!event.series().has_last_observed_time()) root("series.lastObservedTime").Required();
  }

  // Only a new event is held to this API's rules: an old one may have come through the other.
  void CheckCreate(const Object& event, const FieldPath& root) const override {
    if (event.event_time().seconds() == 0) root("eventTime").Required();
    ValidateEventNamespace(event.metadata().namespace_(), event.regarding().namespace_(), true, root);
    ValidateEventReport(event, event.reporting_controller(), event.note(), root);
    if (event.type() != "Normal" && event.type() != "Warning")
      root("type").Invalid(event.type(), "must be Normal or Warning");
    constexpr std::string_view kUnset = "needs to be unset";
    if (event.deprecated_count() != 0) root("count").Invalid("", kUnset);
    if (event.has_deprecated_first_timestamp()) root("firstTimestamp").Invalid("", kUnset);
    if (event.has_deprecated_last_timestamp()) root("lastTimestamp").Invalid("", kUnset);
    if (event.has_deprecated_source()) root("source").Invalid("", kUnset);
  }

  void CheckUpdate(const Object& event, const Object& old, const FieldPath& root) const override {
    root("involvedObject").Immutable(SameMessage(event.regarding(), old.regarding()));
    root("reason").Immutable(event.reason() == old.reason());
    root("message").Immutable(event.note() == old.note());
    root("type").Immutable(event.type() == old.type());
    root("action").Immutable(event.action() == old.action());
    root("eventTime").Immutable(SameMessage(event.event_time(), old.event_time()));
    root("related").Immutable(event.has_related() == old.has_related() && SameMessage(event.related(), old.related()));
    root("reportingController").Immutable(event.reporting_controller() == old.reporting_controller());
    root("reportingInstance").Immutable(event.reporting_instance() == old.reporting_instance());
    root("count").Immutable(event.deprecated_count() == old.deprecated_count());
    root("source").Immutable(SameMessage(event.deprecated_source(), old.deprecated_source()));
    root("firstTimestamp").Immutable(SameMessage(event.deprecated_first_timestamp(), old.deprecated_first_timestamp()));
    root("lastTimestamp").Immutable(SameMessage(event.deprecated_last_timestamp(), old.deprecated_last_timestamp()));
  }
};

}  // namespace

StrategyPtr EventStrategies(const api::Resource& resource) {
  return StrategyAmong<CoreEventStrategy, ModernEventStrategy>(resource);
}

}  // namespace skiff::apiserver
