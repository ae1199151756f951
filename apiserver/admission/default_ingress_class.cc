#include "api/default_class.h"
#include "apiserver/admission/attributes.h"
#include "apiserver/admission/plugins.h"
#include "apiserver/registry/keys.h"
#include "proto/networking/v1/networking.pb.h"

namespace skiff::apiserver {
namespace {

class DefaultIngressClassPlugin final : public AdmissionPlugin {
 public:
  explicit DefaultIngressClassPlugin(Registry& registry)
      : default_(registry.store(), {KeyPrefix(api::ResourceOf<networking::v1::IngressClass>())}, [&registry] {
          return api::DefaultClassName(registry.ReadAll(api::ResourceOf<networking::v1::IngressClass>()),
                                       {"ingressclass.kubernetes.io/is-default-class"});
        }) {}

  Result<> Mutate(Change& change) override {
    auto* ingress = CreatedAs<networking::v1::Ingress>(change);
    if (ingress == nullptr || ingress->spec().has_ingress_class_name() ||
        ingress->metadata().annotations().contains("kubernetes.io/ingress.class")) {
      return {};
    }
    if (const auto name = default_.Get(); !name->empty()) ingress->mutable_spec()->set_ingress_class_name(*name);
    return {};
  }

 private:
  CachedView<std::string> default_;
};

}  // namespace

AdmissionPluginPtr DefaultIngressClass(Registry& registry) {
  return std::make_shared<DefaultIngressClassPlugin>(registry);
}

}  // namespace skiff::apiserver
