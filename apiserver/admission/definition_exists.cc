#include "api/status.h"
#include "apiserver/admission/parents.h"
#include "apiserver/admission/plugins.h"
#include "apiserver/custom/definition.h"
#include "apiserver/registry/keys.h"

namespace skiff::apiserver {
namespace {

class DefinitionExistsPlugin final : public AdmissionPlugin {
 public:
  Result<> Mutate(Change& change) override {
    const api::Resource& resource = change.resource;
    if (change.old != nullptr || !resource.type.unstructured() || resource.stored_as == kDefinitions) return {};
    return RequireParent(change, KeyOf(DefinitionResource(), "", resource.stored_as), [&change](bool missing) {
      if (missing) return Fail(Reason::kNotFound, "the server could not find the requested resource");
      return api::Forbidden(change.resource.id, change.call.request.name,
                            "create not allowed while custom resource definition is terminating");
    });
  }
};

}  // namespace

AdmissionPluginPtr DefinitionExists() { return std::make_shared<DefinitionExistsPlugin>(); }

}  // namespace skiff::apiserver
