#include "apiserver/admission/plugins.h"

namespace skiff::apiserver {

void InstallAdmissionPlugins(Registry& registry, const PluginDependencies& dependencies) {
  const bool simulated = registry.options().node_agent == nullptr;
  const bool fixes = registry.options().fixes;
  // A change passes through each one's Mutate in this order, and later through each one's Validate.
  const AdmissionPluginPtr ordered[] = {
      simulated ? SimulationWarnings() : nullptr,
      NamespaceLifecycle(),
      EscalationCheck(dependencies.authorizer),
      RoleAggregation(),
      DefaultServiceAccounts(),
      // These three look at what the client asked for, so they precede whatever may alter a pod template.
      fixes ? RolloutBookkeeping() : nullptr,
      fixes ? ApplyWarnings() : nullptr,
      fixes ? RestoreApplyRecord() : nullptr,
      MutatingAdmissionWebhook(registry),
      WebhookConfigurationCheck(),
      ValidatingAdmissionWebhook(registry),
      DefinitionLifecycle(registry, dependencies.definitions),
  };
  for (const AdmissionPluginPtr& plugin : ordered) {
    if (plugin) registry.AddAdmission(plugin);
  }
  for (const AdmissionPluginPtr& plugin : registry.admissions()) plugin->PostStart();
}

}  // namespace skiff::apiserver
