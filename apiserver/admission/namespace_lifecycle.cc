#include "api/status.h"
#include "apiserver/admission/parents.h"
#include "apiserver/admission/plugins.h"
#include "apiserver/registry/keys.h"
#include "proto/core/v1/namespace.pb.h"

namespace skiff::apiserver {
namespace {

Error NamespaceRefusal(const Change& change, bool missing) {
  const std::string& name = change.call.request.namespace_name;
  if (missing) return api::NotFound(api::ResourceOf<core::v1::Namespace>().id, name);
  Error error =
      api::Forbidden(change.resource.id, change.call.request.name,
                     fmt::format("unable to create new content in namespace {} because it is being terminated", name));
  error.details.causes.push_back(
      {"NamespaceTerminating", fmt::format("namespace {} is being terminated", name), "metadata.namespace"});
  return error;
}

class NamespaceLifecyclePlugin final : public AdmissionPlugin {
 public:
  Result<> Mutate(Change& change) override {
    const client::Request& request = change.call.request;
    const api::Resource& namespaces = api::ResourceOf<core::v1::Namespace>();
    constexpr std::string_view kPermanent[] = {"default", "kube-system", "kube-public"};
    if (change.object == nullptr && change.resource.id == namespaces.id && Contains(kPermanent, request.name)) {
      return api::Forbidden(namespaces.id, request.name, "this namespace may not be deleted");
    }
    if (change.old != nullptr || !change.resource.namespaced) return {};
    return RequireParent(change, KeyOf(namespaces, "", request.namespace_name),
                         [&change](bool missing) { return NamespaceRefusal(change, missing); });
  }
};

}  // namespace

AdmissionPluginPtr NamespaceLifecycle() { return std::make_shared<NamespaceLifecyclePlugin>(); }

}  // namespace skiff::apiserver
