// Kubernetes' user-facing roles, and one for each of skiff's controllers.

#include <fmt/ranges.h>

#include "api/codec.h"
#include "api/signers.h"
#include "apiserver/auth/auth.h"
#include "apiserver/auth/policy.h"
#include "apiserver/request/identities.h"

namespace skiff::apiserver {
namespace {

// Lists are separated by spaces. A rule without a group is for URLs.
struct RuleSketch {
  std::string_view verbs;
  std::optional<std::string_view> group;
  std::string_view targets;
  std::string_view names;  // Empty for all.
};

constexpr std::string_view kReadVerbs = "get list watch";
constexpr std::string_view kWriteVerbs = "create delete deletecollection patch update";
constexpr std::string_view kEveryVerb = "create delete deletecollection get list patch update watch";
constexpr RuleSketch kRecordEvents = {"create get patch update", "", "events"};

class DefaultRoles {
 public:
  rbac::v1::ClusterRole& Add(std::string_view name, std::initializer_list<RuleSketch> rules) {
    rbac::v1::ClusterRole& role = roles_.emplace_back();
    Name(*role.mutable_metadata(), name);
    for (const RuleSketch& sketch : rules) {
      rbac::v1::PolicyRule& rule = *role.add_rules();
      for (const std::string_view verb : Split(sketch.verbs, ' ')) rule.add_verbs(std::string(verb));
      for (const std::string_view object : Split(sketch.names, ' ')) rule.add_resource_names(std::string(object));
      if (sketch.group) rule.add_api_groups(std::string(*sketch.group));
      for (const std::string_view target : Split(sketch.targets, ' ')) {
        *(sketch.group ? rule.add_resources() : rule.add_non_resource_urls()) = target;
      }
    }
    return role;
  }

  void AddForGroup(std::string_view name, std::string_view group, std::initializer_list<RuleSketch> rules) {
    Add(name, rules);
    Bind(name, "Group", group).set_api_group(std::string(kRbacGroup));
  }

  void AddForController(std::string_view controller, std::initializer_list<RuleSketch> rules) {
    const std::string account = fmt::format("{}-controller", controller);
    const std::string name = "system:controller:" + account;
    Add(name, rules);
    Bind(name, "ServiceAccount", account).set_namespace_("kube-system");
  }

  void AddToAggregated(std::string_view aggregated, std::string_view name, std::initializer_list<RuleSketch> rules) {
    (*Add(name, rules).mutable_metadata()->mutable_labels())[LabelFor(aggregated)] = "true";
  }

  // A role that anyone can extend with a label, and the role that gives it its first rules.
  void AddAggregated(std::string_view name, std::string_view part_of, std::initializer_list<RuleSketch> rules) {
    AddToAggregated(name, fmt::format("system:aggregate-to-{}", name), rules);
    rbac::v1::ClusterRole& role = Add(name, {});
    (*role.mutable_aggregation_rule()->add_cluster_role_selectors()->mutable_match_labels())[LabelFor(name)] = "true";
    if (!part_of.empty()) (*role.mutable_metadata()->mutable_labels())[LabelFor(part_of)] = "true";
    *role.mutable_rules() = EffectiveRules(role, roles_);
  }

  std::vector<std::pair<const api::Resource*, std::string>> Encoded() const {
    std::vector<std::pair<const api::Resource*, std::string>> objects;
    for (const auto& role : roles_) objects.emplace_back(&api::ResourceOf<rbac::v1::ClusterRole>(), api::Encode(role));
    for (const auto& binding : bindings_)
      objects.emplace_back(&api::ResourceOf<rbac::v1::ClusterRoleBinding>(), api::Encode(binding));
    return objects;
  }

 private:
  static std::string LabelFor(std::string_view role) { return fmt::format("{}/aggregate-to-{}", kRbacGroup, role); }

  static void Name(meta::v1::ObjectMeta& metadata, std::string_view name) {
    metadata.set_name(std::string(name));
    (*metadata.mutable_labels())["kubernetes.io/bootstrapping"] = "rbac-defaults";
  }

  rbac::v1::Subject& Bind(std::string_view role, std::string_view subject_kind, std::string_view subject_name) {
    rbac::v1::ClusterRoleBinding& binding = bindings_.emplace_back();
    Name(*binding.mutable_metadata(), role);
    binding.mutable_role_ref()->set_api_group(std::string(kRbacGroup));
    binding.mutable_role_ref()->set_kind("ClusterRole");
    binding.mutable_role_ref()->set_name(std::string(role));
    rbac::v1::Subject& subject = *binding.add_subjects();
    subject.set_kind(std::string(subject_kind));
    subject.set_name(std::string(subject_name));
    return subject;
  }

  std::vector<rbac::v1::ClusterRole> roles_;
  std::vector<rbac::v1::ClusterRoleBinding> bindings_;
};

// clang-format off
void AddUserRoles(DefaultRoles& roles) {
  roles.AddForGroup("cluster-admin", kAdministrators, {{"*", "*", "*"}, {"*", std::nullopt, "*"}});
  roles.AddForGroup("system:discovery", kAuthenticatedGroup, {
      {"get", std::nullopt, "/api /api/* /apis /apis/* /healthz /livez /openapi /openapi/* /readyz /version /version/"}});
  roles.AddForGroup("system:basic-user", kAuthenticatedGroup, {
      {"create", "authorization.k8s.io", "selfsubjectaccessreviews selfsubjectrulesreviews"},
      {"create", "authentication.k8s.io", "selfsubjectreviews"}});
  roles.Add("system:auth-delegator", {
      {"create", "authentication.k8s.io", "tokenreviews"},
      {"create", "authorization.k8s.io", "subjectaccessreviews"}});
  roles.AddToAggregated("view", "system:aggregate-to-view:claim-templates", {
      {kReadVerbs, "resource.k8s.io", "resourceclaimtemplates"}});
  roles.AddAggregated("view", "edit", {
      {kReadVerbs, "", "bindings configmaps endpoints events limitranges namespaces namespaces/status "
                       "persistentvolumeclaims persistentvolumeclaims/status pods pods/log pods/status "
                       "replicationcontrollers replicationcontrollers/scale replicationcontrollers/status "
                       "resourcequotas resourcequotas/status serviceaccounts services services/status"},
      {kReadVerbs, "apps", "controllerrevisions daemonsets daemonsets/status deployments deployments/scale "
                           "deployments/status replicasets replicasets/scale replicasets/status statefulsets "
                           "statefulsets/scale statefulsets/status"},
      {kReadVerbs, "autoscaling", "horizontalpodautoscalers horizontalpodautoscalers/status"},
      {kReadVerbs, "batch", "cronjobs cronjobs/status jobs jobs/status"},
      {kReadVerbs, "discovery.k8s.io", "endpointslices"},
      {kReadVerbs, "metrics.k8s.io", "nodes pods"},
      {kReadVerbs, "networking.k8s.io", "ingresses ingresses/status networkpolicies"},
      {kReadVerbs, "policy", "poddisruptionbudgets poddisruptionbudgets/status"},
      {kReadVerbs, "resource.k8s.io", "resourceclaims resourceclaims/status"}});
  // An upgrade leaves the users' roles as they are, so a right that is new comes in a role that is new.
  roles.AddToAggregated("edit", "system:aggregate-to-edit:set-rollback", {
      {kWriteVerbs, "apps", "daemonsets/rollback statefulsets/rollback"}});
  roles.AddToAggregated("edit", "system:aggregate-to-edit:claim-templates", {
      {kWriteVerbs, "resource.k8s.io", "resourceclaimtemplates"}});
  roles.AddAggregated("edit", "admin", {
      {kEveryVerb, "", "pods/attach pods/exec pods/portforward secrets"},
      {kWriteVerbs, "", "configmaps events persistentvolumeclaims pods replicationcontrollers "
                        "replicationcontrollers/scale serviceaccounts services"},
      {"create", "", "pods/eviction serviceaccounts/token"},
      {"impersonate", "", "serviceaccounts"},
      {kWriteVerbs, "apps", "daemonsets deployments deployments/rollback deployments/scale replicasets "
                            "replicasets/scale statefulsets statefulsets/scale"},
      {kWriteVerbs, "autoscaling", "horizontalpodautoscalers"},
      {kWriteVerbs, "batch", "cronjobs jobs"},
      {kEveryVerb, "coordination.k8s.io", "leases"},
      {kWriteVerbs, "networking.k8s.io", "ingresses networkpolicies"},
      {kWriteVerbs, "policy", "poddisruptionbudgets"},
      {kWriteVerbs, "resource.k8s.io", "resourceclaims"}});
  roles.AddAggregated("admin", "", {
      {"create", "authorization.k8s.io", "localsubjectaccessreviews"},
      {kEveryVerb, kRbacGroup, "rolebindings roles"}});
}

void AddCertificateRoles(DefaultRoles& roles) {
  constexpr std::string_view kGroup = "certificates.k8s.io";
  for (const std::string_view part : {"nodeclient", "selfnodeclient"}) {
    roles.Add(fmt::format("system:{}:certificatesigningrequests:{}", kGroup, part), {
        {"create", kGroup, fmt::format("certificatesigningrequests/{}", part)}});
  }
  const std::string_view signers[] = {api::kClientSigner, api::kKubeletClientSigner, api::kKubeletServingSigner};
  for (const std::string_view signer : signers) {
    roles.Add(fmt::format("system:{}:{}-approver", kGroup, Cut(signer, '/').second), {
        {"approve", kGroup, "signers", signer}});
  }
  roles.AddForController("certificates", {
      {"delete get list watch", kGroup, "certificatesigningrequests"},
      {"update", kGroup, "certificatesigningrequests/approval certificatesigningrequests/status"},
      {"approve", kGroup, "signers", api::kKubeletClientSigner},
      {"sign", kGroup, "signers", fmt::to_string(fmt::join(signers, " "))},
      {"create", "authorization.k8s.io", "subjectaccessreviews"}, kRecordEvents});
}

void AddControllerRoles(DefaultRoles& roles) {
  roles.AddForController("deployment", {
      {"get list watch patch update", "apps", "deployments deployments/status"},
      {"create delete get list patch update watch", "apps", "controllerrevisions replicasets"},
      {kReadVerbs, "", "pods"}, kRecordEvents});
  roles.AddForController("replicaset", {
      {"get list watch patch update", "apps", "replicasets replicasets/status"},
      {"create delete get list patch update watch", "", "pods"}, kRecordEvents});
  roles.AddForController("replicationcontroller", {
      {"get list update watch", "", "replicationcontrollers replicationcontrollers/status"},
      {"create delete get list patch watch", "", "pods"}, kRecordEvents});
  roles.AddForController("job", {
      {"delete get list watch", "batch", "jobs"},
      {"update", "batch", "jobs/status"},
      {"create delete get list patch update watch", "", "pods"}, kRecordEvents});
  roles.AddForController("cronjob", {
      {kReadVerbs, "batch", "cronjobs"},
      {"update", "batch", "cronjobs/status"},
      {"create delete get list watch", "batch", "jobs"}, kRecordEvents});
  roles.AddForController("statefulset", {
      {"get list update watch", "apps", "statefulsets statefulsets/status"},
      {"create delete get list patch update watch", "apps", "controllerrevisions"},
      {"create delete get list patch update watch", "", "pods"},
      {"create get list patch watch", "", "persistentvolumeclaims"}, kRecordEvents});
  roles.AddForController("daemonset", {
      {"get list update watch", "apps", "daemonsets daemonsets/status"},
      {"create delete get list patch update watch", "apps", "controllerrevisions"},
      {"create delete get list patch watch", "", "pods"},
      {kReadVerbs, "", "nodes"}, kRecordEvents});
  roles.AddForController("endpoints", {
      {kReadVerbs, "", "nodes pods services"},
      {"create delete get list update watch", "", "endpoints"},
      {"create delete get list update watch", "discovery.k8s.io", "endpointslices"}});
  roles.AddForController("disruption", {
      {kReadVerbs, "policy", "poddisruptionbudgets"},
      {"update", "policy", "poddisruptionbudgets/status"},
      {kReadVerbs, "", "pods"},
      {"update", "", "pods/status"},
      {"get", "*", "*/scale"}, kRecordEvents});
  roles.AddForController("service-account", {
      {kReadVerbs, "", "namespaces"},
      {"create get list update watch", "", "serviceaccounts"},
      {"create", "", "serviceaccounts/token"},
      {"create delete get list update watch", "", "configmaps"},
      {"delete get list update watch", "", "secrets"}, kRecordEvents});
  roles.AddForController("autoscaler", {
      {kReadVerbs, "autoscaling", "horizontalpodautoscalers"},
      {"patch update", "autoscaling", "horizontalpodautoscalers/status"},
      {"get patch update", "*", "*/scale"},
      {"get list", "metrics.k8s.io", "pods"},
      {"get list", "custom.metrics.k8s.io", "*"},
      {"get list", "external.metrics.k8s.io", "*"},
      {kReadVerbs, "", "pods"}, kRecordEvents});
  roles.AddForController("garbage-collector", {{"delete get list patch update watch", "*", "*"}, kRecordEvents});
  roles.AddForController("namespace", {
      {"delete deletecollection get list watch", "*", "*"},
      {"patch update", "", "namespaces/finalize namespaces/status"}, kRecordEvents});
  roles.AddForController("scheduler", {
      {kReadVerbs, "", "namespaces nodes"},
      {"delete get list watch", "", "pods"},
      {"create", "", "bindings pods/binding"},
      {"patch update", "", "pods/status"},
      {"get list update watch", "", "persistentvolumeclaims persistentvolumes"},
      {kReadVerbs, "policy", "poddisruptionbudgets"},
      {kReadVerbs, "storage.k8s.io", "storageclasses"}, kRecordEvents});
  roles.AddForController("volumes", {
      {"create get list update watch", "", "persistentvolumeclaims"},
      {"create delete get list update watch", "", "persistentvolumes"},
      {"update", "", "persistentvolumeclaims/status persistentvolumes/status"},
      {kReadVerbs, "", "nodes pods"},
      {"get list update watch", "storage.k8s.io", "volumeattributesclasses"},
      {kReadVerbs, "storage.k8s.io", "storageclasses"}, kRecordEvents});
  roles.AddForController("node-lifecycle", {
      {"get list update watch", "", "nodes"},
      {"delete get list watch", "", "pods"},
      {"update", "", "nodes/status pods/status"},
      {kReadVerbs, "coordination.k8s.io", "leases"}, kRecordEvents});
  roles.AddForController("node", {
      {"create get list patch update watch", "", "nodes nodes/status"},
      {"delete get list watch", "", "pods"},
      {"patch update", "", "pods/status services/status"},
      {kReadVerbs, "", "configmaps secrets services"},
      {"update", "networking.k8s.io", "ingresses/status"},
      {"create get patch update", "coordination.k8s.io", "leases"}, kRecordEvents});
  roles.AddForController("validatingadmissionpolicy-status", {
      {"get list watch", "admissionregistration.k8s.io", "validatingadmissionpolicies"},
      {"get patch update", "admissionregistration.k8s.io", "validatingadmissionpolicies/status"}, kRecordEvents});
  roles.AddForController("service-cidr", {
      {"get list update watch", "networking.k8s.io", "servicecidrs servicecidrs/status"},
      {kReadVerbs, "", "services"}});
  roles.AddForController("ip-address", {
      {"create delete get list watch", "networking.k8s.io", "ipaddresses"},
      {kReadVerbs, "", "services"}});
  roles.AddForController("quota", {{"list watch", "*", "*"}, {"update", "", "resourcequotas/status"}});
  roles.AddForController("apiservice", {
      {"create delete get list watch", "apiregistration.k8s.io", "apiservices"},
      {"get", "apiregistration.k8s.io", "apiservices/discovery"},
      {"update", "apiregistration.k8s.io", "apiservices/status"},
      {kReadVerbs, "", "services"},
      {kReadVerbs, "discovery.k8s.io", "endpointslices"}});
  roles.AddForController("event-expiry", {{"delete get list watch", "", "events"}});
}
// clang-format on

}  // namespace

std::vector<std::pair<const api::Resource*, std::string>> DefaultAccessObjects() {
  DefaultRoles roles;
  AddUserRoles(roles);
  AddCertificateRoles(roles);
  AddControllerRoles(roles);
  return roles.Encoded();
}

}  // namespace skiff::apiserver
