#include <algorithm>

#include "apiserver/admission/plugins.h"
#include "proto/core/v1/pod.pb.h"

namespace skiff::apiserver {
namespace {

class DefaultTolerationSecondsPlugin final : public AdmissionPlugin {
 public:
  Result<> Mutate(Change& change) override {
    auto* pod = WrittenAs<core::v1::Pod>(change);
    if (pod == nullptr || !change.call.request.subresource.empty()) return {};
    for (const char* key : {"node.kubernetes.io/not-ready", "node.kubernetes.io/unreachable"}) {
      const bool covered = std::ranges::any_of(pod->spec().tolerations(), [&](const core::v1::Toleration& each) {
        return (each.key().empty() || each.key() == key) && (each.effect().empty() || each.effect() == "NoExecute");
      });
      if (covered) continue;
      core::v1::Toleration& toleration = *pod->mutable_spec()->add_tolerations();
      toleration.set_key(key);
      toleration.set_operator_("Exists");
      toleration.set_effect("NoExecute");
      toleration.set_toleration_seconds(300);
    }
    return {};
  }
};

}  // namespace

AdmissionPluginPtr DefaultTolerationSeconds() { return std::make_shared<DefaultTolerationSecondsPlugin>(); }

}  // namespace skiff::apiserver
