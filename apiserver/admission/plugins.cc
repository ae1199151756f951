#include "apiserver/admission/plugins.h"

#include <initializer_list>

namespace skiff::apiserver {

void InstallAdmissionPlugins(Registry& registry, const PluginDependencies& dependencies,
                             std::span<const std::string> disabled) {
  const bool simulated = registry.options().node_agent == nullptr;
  const bool fixes = registry.options().fixes;
  // For the plugins that Kubernetes has too, by their names there.
  const auto named = [&](std::string_view name, const AdmissionPluginPtr& plugin) {
    return Contains(disabled, name) ? nullptr : plugin;
  };
  const auto add = [&](std::initializer_list<AdmissionPluginPtr> plugins) {
    std::vector<AdmissionPluginPtr> added(plugins);
    std::erase(added, nullptr);
    for (const AdmissionPluginPtr& plugin : added) registry.AddAdmission(plugin);
    return added;
  };

  // A change passes through each one's Mutate in this order, and later through each one's Validate.
  add({
      simulated ? SimulationWarnings() : nullptr,
      named("NamespaceLifecycle", NamespaceLifecycle()),
      DefinitionExists(),
      EscalationCheck(dependencies.authorizer),
      RoleAggregation(),
      DefaultServiceAccounts(),
      // These three look at what the client asked for, so they precede whatever may alter a pod template.
      fixes ? RolloutBookkeeping() : nullptr,
      fixes ? ApplyWarnings() : nullptr,
      fixes ? RestoreApplyRecord() : nullptr,
  });
  const std::vector<AdmissionPluginPtr> reinvoked = add({
      named("ServiceAccount", ServiceAccountAdmission()),
      named("LimitRanger", LimitRanger(registry)),
      named("DefaultTolerationSeconds", DefaultTolerationSeconds()),
      named("Priority", PriorityAdmission(registry)),
      named("DefaultStorageClass", DefaultStorageClass(registry)),
      named("DefaultIngressClass", DefaultIngressClass(registry)),
      named("StorageObjectInUseProtection", StorageObjectInUseProtection()),
      named("RuntimeClass", RuntimeClassAdmission()),
  });
  add({
      named("MutatingAdmissionWebhook", MutatingAdmissionWebhook(registry, reinvoked)),
      named("PersistentVolumeClaimResize", PersistentVolumeClaimResize()),
      named("PodSecurity", PodSecurity()),
      named("CertificateApproval", CertificateApproval(dependencies.authorizer)),
      named("CertificateSigning", CertificateSigning(dependencies.authorizer)),
      named("CertificateSubjectRestriction", CertificateSubjectRestriction()),
      WebhookConfigurationCheck(),
      DeprecationWarnings(),
      named("ValidatingAdmissionPolicy", ValidatingAdmissionPolicies(registry)),
      named("ValidatingAdmissionWebhook", ValidatingAdmissionWebhook(registry)),
      DefinitionLifecycle(registry, dependencies.definitions),
      named("ResourceQuota", ResourceQuotaAdmission(registry)),
  });
  for (const AdmissionPluginPtr& plugin : registry.admissions()) plugin->PostStart();
}

}  // namespace skiff::apiserver
