#include "api/testing/invariants.h"

#include <memory>

#include "api/codec.h"
#include "api/managed/managers.h"
#include "api/managed/ownership.h"
#include "api/object.h"
#include "api/patch/diff.h"
#include "api/patch/patch.h"
#include "api/text/manifest.h"
#include "api/text/yaml.h"
#include "base/text.h"

namespace skiff::api {
namespace {

constexpr Time kSomeTime{std::chrono::hours(1)};

Result<> Promise(bool kept, std::string_view what, std::string_view subject) {
  if (kept) return {};
  return Fail(Reason::kInternalError, "broken: {}, for {}", what, Printable(subject));
}

// Numbers are compared as they are written.
bool ReadsBackAs(const Result<Json>& read, const Json& value) {
  return read.ok() && (JsonEqual(*read, value) || SortedJsonText(*read) == SortedJsonText(value));
}

Result<> HoldsForValue(const Json& value) {
  const std::string text = JsonText(value);
  SKIFF_TRY(Promise(ReadsBackAs(ParseJson(text), value), "JSON reads back", text));
  return Promise(ReadsBackAs(ParseYaml(YamlText(value)), value), "YAML reads back", text);
}

Result<> HoldsForObject(const Type& type, const std::string& object) {
  const std::string text = ToJsonText(type, object);
  SKIFF_TRY(Promise(FromWire(type, object).value_or("?") == object, "canonical bytes stay as they are", text));
  const std::unique_ptr<Message> message(type.prototype->New());
  Decode(object, *message);
  SKIFF_TRY(Promise(Encode(*message) == object, "a parsed message encodes to the same bytes", text));
  // Embedded JSON that came as protobuf is respelt on its first trip through JSON, so the bytes may differ.
  const Result<std::string> again = FromJsonText(type, text);
  return Promise(again.ok() && ReadsBackAs(ToJson(type, *again), ToJson(type, object)), "its JSON reads back", text);
}

Result<> HoldsForManagers(const Resource& resource, const std::string& object) {
  for (const ManagerEntry& entry : ManagersOf(object)) {
    const FieldSet fields = FieldsOf(entry);
    SKIFF_TRY(Promise(!fields.empty() && FieldSet::IsValid(fields.text()), "owners hold valid sets", fields.text()));
  }
  return HoldsForObject(resource.type, object);
}

Result<> UpdateTo(const Resource& resource, const Result<Json>& patched, std::string& live) {
  const Result<std::string> object = patched.ok() ? FromJson(resource.type, *patched) : patched.error();
  if (!object.ok()) return {};
  meta::v1::ObjectMeta metadata = MetaView(*object).Decode();
  RecordUpdate(resource, live, *object, {"updater", "", kSomeTime}, metadata);
  live = WithMetadata(*object, metadata);
  return HoldsForManagers(resource, live);
}

Result<> ApplyTwice(const Resource& resource, const Json& configuration, const FieldManager& manager,
                    std::string& live) {
  const Result<std::string> applied = ServerSideApply(resource, live, configuration, manager, true, nullptr);
  if (!applied.ok()) return {};
  live = *applied;
  SKIFF_TRY(HoldsForManagers(resource, live));
  const Result<std::string> again = ServerSideApply(resource, live, configuration, manager, true, nullptr);
  return Promise(again.ok(), "what was applied can be applied again", JsonText(configuration));
}

}  // namespace

Result<> HoldsForJsonText(std::string_view text) {
  FieldWarnings warnings;
  const Result<Json> value = ParseJson(text, &warnings);
  if (FieldSet::IsValid(text))
    SKIFF_TRY(Promise(value.ok() && SortedJsonText(*value) == text, "sets are sorted", text));
  return value.ok() ? HoldsForValue(*value) : Result<>();
}

Result<> HoldsForYamlText(std::string_view text) {
  for (const Document& document : ReadManifest(text)) {
    SKIFF_TRY(Promise(document.LineOf("spec.ports[0].name") >= 1, "lines count from 1", text));
    if (document.object.ok()) SKIFF_TRY(Promise(document.object->is_object(), "documents are objects", text));
  }
  const Result<Json> value = ParseYaml(text);
  return value.ok() ? HoldsForValue(*value) : Result<>();
}

Result<> HoldsForWireBytes(const Type& type, std::string_view bytes) {
  const Result<std::string> object = FromWire(type, bytes);
  return object.ok() ? HoldsForObject(type, *object) : Result<>();
}

Result<> HoldsForPatches(const Resource& resource, std::string_view text) {
  const Json steps = ParseJson(text).value_or(nullptr);
  std::string live;
  int turn = 0;
  for (const Json& step : ArrayAt(steps, "")) {
    if (live.empty()) {
      SKIFF_TRY(UpdateTo(resource, step, live));
      continue;
    }
    const Json before = ToJson(resource.type, live);
    SKIFF_TRY(ApplyTwice(resource, step, {++turn % 2 == 0 ? "kubectl" : "other", "", kSomeTime}, live));
    const Json merged = ApplyMergePatch(before, step);
    SKIFF_TRY(Promise(ApplyMergePatch(merged, step) == merged, "a merge patch is idempotent", text));
    SKIFF_TRY(Promise(DiffFields(before, merged).empty() == JsonEqual(before, merged), "differences show", text));
    for (const Result<Json>& patched :
         {ApplyJsonPatch(before, step), ApplyStrategicPatch(resource.type, before, step)}) {
      std::string updated = live;
      SKIFF_TRY(UpdateTo(resource, patched, updated));
    }
  }
  return {};
}

}  // namespace skiff::api
