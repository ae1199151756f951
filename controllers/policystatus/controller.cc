// Checks each new spec of a ValidatingAdmissionPolicy against the types that it matches.

#include "controllers/policystatus/controller.h"

#include <algorithm>

#include "api/codec.h"
#include "controllers/policystatus/plan.h"
#include "controllers/policystatus/shapes.h"

namespace skiff::controllers {
namespace {

class PolicyStatusController final : public Controller {
 public:
  explicit PolicyStatusController(const Context& context) : cache_(context.cache), queue_(context.queue) {}

  void Notice(const Delta& delta) override {
    if (delta.after != nullptr && delta.after->Is<Policy>()) queue_.Add(delta.after->key());
  }

  Plan Reconcile(const Key& key, Time /*now*/) override {
    const Object* object = cache_.Find(key);
    if (object == nullptr) return {};
    const auto policy = object->Decode<Policy>();
    if (!AwaitsTypeCheck(policy)) return {};
    return PlanPolicyStatus(policy, TypesMatchedBy(policy.spec(), [&](const api::ResourceId& id) { return Find(id); }),
                            ShapeOfParams(policy.spec().param_kind()));
  }

 private:
  using Policy = admissionregistration::v1::ValidatingAdmissionPolicy;

  MatchedType Find(const api::ResourceId& id) const {
    const auto builtin = std::ranges::find(api::BuiltinResources(), id, &api::Resource::id);
    if (builtin != api::BuiltinResources().end()) return {id, builtin->type.kind, ShapeOfBuiltinType(builtin->type)};
    const api::Resource* definitions = cache_.ResourceOfKind("apiextensions.k8s.io/v1", "CustomResourceDefinition");
    const Object* definition =
        definitions != nullptr ? cache_.Find({definitions, PathOf("", id.Qualified())}) : nullptr;
    if (definition == nullptr) return {};
    const api::Json json = api::ToJson(definitions->type, *definition->bytes);
    for (const api::Json& version : api::ArrayAt(json, "spec.versions")) {
      const api::Json* schema = api::Find(version, "schema.openAPIV3Schema");
      if (api::TextAt(version, "name") != id.version || !api::FlagAt(version, "served") || schema == nullptr) continue;
      return {id, std::string(api::TextAt(json, "spec.names.kind")), ShapeOfDefinedType(*schema)};
    }
    return {};
  }

  cel::ShapePtr ShapeOfParams(const admissionregistration::v1::ParamKind& kind) const {
    const api::Resource* resource = cache_.ResourceOfKind(kind.api_version(), kind.kind());
    if (resource == nullptr) return nullptr;
    const std::string version = kind.api_version().substr(kind.api_version().find('/') + 1);
    return Find({resource->id.group, version, resource->id.name}).shape;
  }

  const Cache& cache_;
  WorkQueue& queue_;
};

}  // namespace

std::unique_ptr<Controller> MakePolicyStatusController(const Context& context) {
  return std::make_unique<PolicyStatusController>(context);
}

}  // namespace skiff::controllers
