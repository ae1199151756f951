#include "apiserver/admission/plugin_names.h"

#include <fmt/ranges.h>

#include <vector>

#include "base/text.h"

namespace skiff::apiserver {

Result<> CheckAdmissionPluginName(std::string_view name) {
  const std::vector<std::string_view> known = Split(
      "AlwaysAdmit AlwaysDeny AlwaysPullImages CertificateApproval CertificateSigning CertificateSubjectRestriction "
      "ClusterTrustBundleAttest DefaultIngressClass DefaultStorageClass DefaultTolerationSeconds "
      "DenyServiceExternalIPs EventRateLimit ExtendedResourceToleration ImagePolicyWebhook "
      "LimitPodHardAntiAffinityTopology LimitRanger MutatingAdmissionPolicy MutatingAdmissionWebhook "
      "NamespaceAutoProvision NamespaceExists NamespaceLifecycle NodeRestriction OwnerReferencesPermissionEnforcement "
      "PersistentVolumeClaimResize PodNodeSelector PodSecurity PodTolerationRestriction PodTopologyLabels Priority "
      "ResourceQuota RuntimeClass ServiceAccount StorageObjectInUseProtection TaintNodesByCondition "
      "ValidatingAdmissionPolicy ValidatingAdmissionWebhook",
      ' ');
  if (Contains(known, name)) return {};
  return Fail(Reason::kBadRequest, R"(there is no admission plugin called "{}"; Kubernetes' are {})", Printable(name),
              fmt::join(known, ", "));
}

}  // namespace skiff::apiserver
