#pragma once

#include <memory>

#include "apiserver/auth/rbac_authorizer.h"
#include "apiserver/custom/defined_kinds.h"
#include "apiserver/registry/registry.h"

// The admission plugins. Each has a file in this folder, and a line in plugins.cc.
namespace skiff::apiserver {

// What plugins may need of the rest of the server.
struct PluginDependencies {
  std::shared_ptr<RbacAuthorizer> authorizer;
  std::shared_ptr<CachedView<CompiledDefinitions>> definitions;
};

// Adds every plugin, in order, and starts them. The rest of the registry must be set up.
void InstallAdmissionPlugins(Registry& registry, const PluginDependencies& dependencies);

// Tells whoever writes a sim.skiff/ annotation that cannot be understood.
AdmissionPluginPtr SimulationWarnings();
// Refuses new objects in a namespace that is missing or going, and keeps the cluster's own namespaces.
AdmissionPluginPtr NamespaceLifecycle();
// Nobody grants a right that they lack, unless they hold "escalate" on the role or "bind" on the role they bind.
AdmissionPluginPtr EscalationCheck(std::shared_ptr<RbacAuthorizer> authorizer);
// Writes into each aggregating ClusterRole the rules that it stands for, so that clients can read them.
AdmissionPluginPtr RoleAggregation();
// Keeps a ServiceAccount called "default" in every namespace.
AdmissionPluginPtr DefaultServiceAccounts();
// Keeps what a rollout notes on a ReplicaSet true, and warns whoever scales one that a Deployment owns.
AdmissionPluginPtr RolloutBookkeeping();
// Warns where an apply loses something.
AdmissionPluginPtr ApplyWarnings();
// A Deployment that is rolled back gets back that revision's field owners and last-applied manifest.
AdmissionPluginPtr RestoreApplyRecord();
AdmissionPluginPtr MutatingAdmissionWebhook(Registry& registry);
// Refuses a webhook whose conditions do not compile, and warns of what will not work here.
AdmissionPluginPtr WebhookConfigurationCheck();
AdmissionPluginPtr ValidatingAdmissionWebhook(Registry& registry);
// Deletes a CustomResourceDefinition's objects with it, and passes on the names that it frees.
AdmissionPluginPtr DefinitionLifecycle(Registry& registry,
                                       std::shared_ptr<CachedView<CompiledDefinitions>> definitions);

}  // namespace skiff::apiserver
