#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "apiserver/auth/rbac_authorizer.h"
#include "apiserver/custom/defined_kinds.h"
#include "apiserver/registry/registry.h"

// The admission plugins. Each has a file in this folder, and a line in plugins.cc.
namespace skiff::apiserver {

// What plugins may need of the rest of the server.
struct PluginDependencies {
  std::shared_ptr<RbacAuthorizer> authorizer;
  std::shared_ptr<DefinitionsView> definitions;
};

// Adds every plugin but the disabled ones, in order, and starts them. The rest of the registry must be set up.
void InstallAdmissionPlugins(Registry& registry, const PluginDependencies& dependencies,
                             std::span<const std::string> disabled = {});

// Tells whoever writes a sim.skiff/ annotation that cannot be understood.
AdmissionPluginPtr SimulationWarnings();
// Tells whoever writes a deprecated label, annotation or volume source what has replaced it.
AdmissionPluginPtr DeprecationWarnings();
// Refuses new objects in a namespace that is missing or going, and keeps the cluster's own namespaces.
AdmissionPluginPtr NamespaceLifecycle();
// Refuses new custom objects whose definition is missing or going.
AdmissionPluginPtr DefinitionExists();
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
// Gives a new pod its account, with that account's token and pull secrets.
AdmissionPluginPtr ServiceAccountAdmission();
// Gives a new pod the defaults of its namespace's LimitRanges, and holds pods and claims to their bounds.
AdmissionPluginPtr LimitRanger(Registry& registry);
// Lets a pod stay five minutes on a node that has stopped answering, unless it says otherwise.
AdmissionPluginPtr DefaultTolerationSeconds();
// Gives a new pod the priority of its class, allows one default class, and keeps the system's own.
AdmissionPluginPtr PriorityAdmission(Registry& registry);
// These two give the default class to a new claim or Ingress that names none.
AdmissionPluginPtr DefaultStorageClass(Registry& registry);
AdmissionPluginPtr DefaultIngressClass(Registry& registry);
// Gives a new claim or volume the finalizer that keeps it while it is in use.
AdmissionPluginPtr StorageObjectInUseProtection();
// Gives a new pod the overhead, node selector and tolerations of its RuntimeClass.
AdmissionPluginPtr RuntimeClassAdmission();
// The `reinvoked` plugins run again once a webhook has changed the object.
AdmissionPluginPtr MutatingAdmissionWebhook(Registry& registry, std::vector<AdmissionPluginPtr> reinvoked = {});
// Lets a claim grow only if its class allows that.
AdmissionPluginPtr PersistentVolumeClaimResize();
// Holds pods to the Pod Security Standards that their namespace's labels ask for.
AdmissionPluginPtr PodSecurity();
// These two let only those who may "approve" or "sign" for a signer decide on a signing request, or answer it.
AdmissionPluginPtr CertificateApproval(std::shared_ptr<Authorizer> authorizer);
AdmissionPluginPtr CertificateSigning(std::shared_ptr<Authorizer> authorizer);
// Refuses a request for a client certificate in system:masters.
AdmissionPluginPtr CertificateSubjectRestriction();
// Refuses a webhook whose conditions do not compile, and warns of what will not work here.
AdmissionPluginPtr WebhookConfigurationCheck();
// Puts each change to the ValidatingAdmissionPolicies that are bound to it.
AdmissionPluginPtr ValidatingAdmissionPolicies(Registry& registry);
AdmissionPluginPtr ValidatingAdmissionWebhook(Registry& registry);
// Refuses what would exceed a ResourceQuota, and shows in its status what it lets in.
AdmissionPluginPtr ResourceQuotaAdmission(Registry& registry);
// Deletes a CustomResourceDefinition's objects with it, and passes on the names that it frees.
AdmissionPluginPtr DefinitionLifecycle(Registry& registry, std::shared_ptr<DefinitionsView> definitions);

}  // namespace skiff::apiserver
