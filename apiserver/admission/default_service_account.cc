#include "api/codec.h"
#include "api/object.h"
#include "apiserver/admission/plugins.h"
#include "apiserver/request/identities.h"
#include "base/log.h"
#include "proto/core/v1/config.pb.h"
#include "proto/core/v1/namespace.pb.h"

namespace skiff::apiserver {
namespace {

class DefaultServiceAccountPlugin final : public AdmissionPlugin {
 public:
  void Committed(const Change& change) override {
    if (const auto* space = WrittenAs<core::v1::Namespace>(change); space != nullptr && change.old == nullptr) {
      Provide(change.registry, space->metadata().name());
    } else if (change.object == nullptr && change.resource.stored_as == "serviceaccounts" &&
               change.call.request.name == "default") {
      Provide(change.registry, change.call.request.namespace_name);
    }
  }

 private:
  static void Provide(Registry& registry, const std::string& namespace_name) {
    const Bytes home = registry.Read(api::ResourceOf<core::v1::Namespace>(), "", namespace_name);
    if (!home || api::MetaView(*home).terminating()) return;
    core::v1::ServiceAccount account;
    account.mutable_metadata()->set_name("default");
    Call call{ApiServerIdentity(),
              {client::Verb::kCreate, api::ResourceOf<core::v1::ServiceAccount>().id, namespace_name},
              "skiff"};
    call.request.body = api::Encode(account);
    call.request.reason = "every namespace has a default ServiceAccount";
    const Result<client::Response> created = registry.Perform(call);
    // The namespace may have been deleted since.
    if (created.ok() || created.Is(Reason::kAlreadyExists) || created.Is(Reason::kForbidden) ||
        created.Is(Reason::kNotFound))
      return;
    log::Warning("cannot create the default ServiceAccount of {}: {}", namespace_name, created.error().message);
  }
};

}  // namespace

AdmissionPluginPtr DefaultServiceAccounts() { return std::make_shared<DefaultServiceAccountPlugin>(); }

}  // namespace skiff::apiserver
