#include "api/object.h"
#include "api/status.h"
#include "apiserver/admission/plugins.h"
#include "proto/core/v1/namespace.pb.h"

namespace skiff::apiserver {
namespace {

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

    Bytes home = change.registry.Read(namespaces, "", request.namespace_name);
    if (!home) {
      SKIFF_TRY(change.registry.store().CatchUp());
      home = change.registry.Read(namespaces, "", request.namespace_name);
    }
    if (!home) return api::NotFound(namespaces.id, request.namespace_name);
    if (!api::MetaView(*home).terminating()) return {};
    Error error =
        api::Forbidden(change.resource.id, request.name,
                       fmt::format("unable to create new content in namespace {} because it is being terminated",
                                   request.namespace_name));
    error.details.causes.push_back({"NamespaceTerminating",
                                    fmt::format("namespace {} is being terminated", request.namespace_name),
                                    "metadata.namespace"});
    return error;
  }
};

}  // namespace

AdmissionPluginPtr NamespaceLifecycle() { return std::make_shared<NamespaceLifecyclePlugin>(); }

}  // namespace skiff::apiserver
