#include "apiserver/admission/apply_warnings.h"

#include <algorithm>
#include <map>

#include "api/codec.h"
#include "api/managed/field_walk.h"
#include "api/managed/managers.h"
#include "api/object.h"
#include "api/rollout/revisions.h"
#include "api/rollout/workloads.h"
#include "apiserver/admission/plugins.h"

namespace skiff::apiserver {
namespace {

std::string_view LastAppliedText(const api::Message& object) {
  return api::ValueOf(api::MetadataOf(object).annotations(), api::kLastAppliedKey);
}

api::Json LastAppliedManifest(const api::Message& object) {
  return api::ParseJson(LastAppliedText(object)).value_or(nullptr);
}

// Nothing for a kind without spec.replicas.
std::optional<int32_t> SpecReplicas(const api::Message& object) {
  const auto* spec_field = object.GetDescriptor()->FindFieldByName("spec");
  if (spec_field == nullptr || spec_field->message_type() == nullptr) return std::nullopt;
  const auto* replicas = spec_field->message_type()->FindFieldByName("replicas");
  if (replicas == nullptr) return std::nullopt;
  const api::Message& spec = object.GetReflection()->GetMessage(object, spec_field);
  return spec.GetReflection()->GetInt32(spec, replicas);
}

bool ManifestSetsReplicas(const Change& change) {
  if (change.call.request.format != client::BodyFormat::kApply) {
    return api::IntegerAt(LastAppliedManifest(*change.object), "spec.replicas", -1) >= 0;
  }
  const api::FieldSet replicas(std::string_view(R"({"f:spec":{"f:replicas":{}}})"));
  return std::ranges::any_of(api::MetadataOf(*change.object).managed_fields(), [&](const api::ManagerEntry& entry) {
    return !api::FieldSet(api::FieldsOf(entry).Intersection(replicas)).empty();
  });
}

void WarnOfRemovedReplicas(const Change& change) {
  const std::optional<int32_t> before = SpecReplicas(*change.old);
  const std::optional<int32_t> after = SpecReplicas(*change.object);
  if (before == after || after != 1 || ManifestSetsReplicas(change)) return;
  change.call.Warn(fmt::format(
      "spec.replicas: removed from the manifest, so the count drops from {} to its default of 1; scale it back, and "
      "later applies will leave it alone",
      *before));
}

// A strategic patch tells elements apart by one key, so of two that share it, such as one port on two protocols, adding
// or removing either can lose the other. That shows as an element of the manifest that the object lacks.
void WarnOfLostElements(const api::Schema& schema, const api::Json& manifest, const api::Json& object,
                        const std::string& path, Call& call) {
  if (!api::IsGranular(schema, manifest)) return;
  if (const api::JsonObject* members = manifest.if_object()) {
    for (const auto& member : *members) {
      const api::Schema::Member* known = schema.Find(member.key());
      if (known == nullptr) continue;
      const api::Json* actual = api::Find(object, known->name);
      WarnOfLostElements(*known->schema, member.value(), actual != nullptr ? *actual : api::Json(),
                         path + "." + known->name, call);
    }
    return;
  }
  if (schema.merge_key.empty()) return;
  std::map<std::string, const api::Json*> present;
  for (const api::Json& element : api::ArrayAt(object, "")) present[api::ElementStep(schema, element)] = &element;
  for (const api::Json& element : manifest.get_array()) {
    const std::string step = api::ElementStep(schema, element);
    const std::string place = path + api::DescribeFieldStep(step);
    if (const auto found = present.find(step); found != present.end()) {
      WarnOfLostElements(*schema.element, element, *found->second, place, call);
      continue;
    }
    call.Warn(
        fmt::format("{}: in the manifest, but lost: client-side apply cannot tell apart entries with the same {}; use "
                    "kubectl apply --server-side or kubectl replace",
                    place.substr(1), schema.merge_key));
  }
}

class ApplyWarningsPlugin final : public AdmissionPlugin {
 public:
  Result<> Mutate(Change& change) override {
    if (UpdatesWithFixes(change) && IsApply(change)) WarnOfApplyLosses(change);
    return {};
  }
};

}  // namespace

AdmissionPluginPtr ApplyWarnings() { return std::make_shared<ApplyWarningsPlugin>(); }

bool UpdatesWithFixes(const Change& change) {
  const std::string& subresource = change.call.request.subresource;
  if (change.object == nullptr || change.old == nullptr || subresource == "status" || subresource == "scale")
    return false;
  return !api::HasRevisions(change.resource.id) || api::FixesApply(api::MetadataOf(*change.object));
}

bool IsClientSideApply(const Change& change) {
  const std::string_view applied = LastAppliedText(*change.object);
  return !applied.empty() &&
         (applied != LastAppliedText(*change.old) || change.call.request.field_manager == api::kClientSideApplier);
}

void WarnOfApplyLosses(const Change& change) {
  const api::Type& type = change.resource.type;
  if (type.unstructured()) return;
  WarnOfRemovedReplicas(change);
  const client::Request& request = change.call.request;
  if (request.verb != client::Verb::kPatch || request.format != client::BodyFormat::kStrategicPatch) return;
  api::Json manifest = LastAppliedManifest(*change.object);
  if (!manifest.is_object()) return;
  manifest.get_object().erase("status");
  WarnOfLostElements(api::SchemaOf(*type.prototype), manifest, api::ToJson(type, api::Encode(*change.object)), "",
                     change.call);
}

}  // namespace skiff::apiserver
