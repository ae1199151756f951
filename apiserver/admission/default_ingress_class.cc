#include "api/default_class.h"
#include "apiserver/admission/attributes.h"
#include "apiserver/admission/plugins.h"
#include "apiserver/registry/indexed_reads.h"
#include "apiserver/registry/keys.h"
#include "proto/networking/v1/networking.pb.h"

namespace skiff::apiserver {
namespace {

std::string DefaultIngressClassIn(const std::vector<Bytes>& classes) {
  return api::DefaultClassName(classes, {"ingressclass.kubernetes.io/is-default-class"});
}

class DefaultIngressClassPlugin final : public AdmissionPlugin {
 public:
  explicit DefaultIngressClassPlugin(Registry& registry)
      : default_(registry.store(), {KeyPrefix(api::ResourceOf<networking::v1::IngressClass>())}, [&registry] {
          const auto is_default = [](std::string_view stored) {
            return !DefaultIngressClassIn({Share(std::string(stored))}).empty();
          };
          return DefaultIngressClassIn(
              ReadWhere(registry.store(), api::ResourceOf<networking::v1::IngressClass>(), "default", is_default));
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
