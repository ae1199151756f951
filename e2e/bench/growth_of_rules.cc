// N objects that bear on other requests. After each is made comes a request that it is in force for.

#include "e2e/bench/growth.h"
#include "e2e/bench/growth_manifests.h"

namespace skiff::bench {
namespace {

constexpr char kRbacVersion[] = "rbac.authorization.k8s.io/v1";
constexpr char kReaderRules[] = R"(,"rules":[{"verbs":["list"],"apiGroups":[""],"resources":["secrets"]}])";
constexpr char kSmallPodSpec[] = R"(,"spec":{"schedulerName":"none","containers":[{"name":"a","image":"a"}]})";

std::string ClusterPath(std::string_view api_version, std::string_view resource) {
  return fmt::format("/apis/{}/{}", api_version, resource);
}

std::string AdmissionPath(std::string_view resource) {
  return ClusterPath("admissionregistration.k8s.io/v1", resource);
}

std::string BindingOf(std::string_view kind, std::string_view role, std::string_view user) {
  return Named("b#", "",
               fmt::format(R"(,"roleRef":{{"kind":"{}","name":"{}"}},"subjects":[{{"kind":"User","name":"{}"}}])", kind,
                           role, user));
}

std::string RulesFor(std::string_view resource) {
  return fmt::format(R"([{{"operations":["CREATE"],"apiGroups":[""],"apiVersions":["v1"],"resources":["{}"]}}])",
                     resource);
}

// No request matches it, so it is never called.
std::string WebhookConfiguration(std::string_view resource, std::string_view more = "") {
  return Named(
      "w#", "",
      fmt::format(R"(,"webhooks":[{{"name":"w#.example.com","sideEffects":"None","admissionReviewVersions":["v1"],
"clientConfig":{{"service":{{"namespace":"default","name":"absent"}}}},"rules":{}{}}}])",
                  RulesFor(resource), more));
}

std::string PolicyOn(std::string_view name, std::string_view resource) {
  return Named(
      name, "",
      fmt::format(R"(,"spec":{{"matchConstraints":{{"resourceRules":{}}},"validations":[{{"expression":"1 < 2"}}]}})",
                  RulesFor(resource)));
}

std::string PolicyBinding(std::string_view policy) {
  return Named("b#", "",
               fmt::format(R"(,"spec":{{"policyName":"{}","validationActions":["Deny"],
"matchResources":{{"objectSelector":{{"matchLabels":{{"tenant":"t#"}}}}}}}})",
                           policy));
}

GrowthWork InTurn(std::string_view name, size_t items, std::vector<net::HttpRequest> requests,
                  std::vector<net::HttpRequest> first = {}) {
  return {name, items, [requests = std::move(requests), first = std::move(first)](Trial& trial) {
            trial.Repeat(1, first);
            trial.Start();
            trial.Each(requests);
          }};
}

}  // namespace

std::vector<GrowthWork> RuleGrowthWorks() {
  const net::HttpRequest secret = Post(Core("secrets"), Named("s#", R"(,"labels":{"tenant":"t#"})"));
  const net::HttpRequest pod = Post(Core("pods"), Named("p#", "", kSmallPodSpec));
  const net::HttpRequest new_namespace = Post(kNamespacesPath, Named("n#"));
  const std::string home = std::string(kNamespacesPath) + "/n#/";
  return {
      InTurn(
          "roles", 100,
          {Post(Grouped(kRbacVersion, "roles"), Named("r#", "", kReaderRules)),
           Post(Grouped(kRbacVersion, "rolebindings"), BindingOf("Role", "r#", "u#")), As("u#", Get(Core("secrets")))}),
      InTurn("cluster-roles", 100,
             {Post(ClusterPath(kRbacVersion, "clusterroles"), Named("r#", "", kReaderRules)),
              Post(ClusterPath(kRbacVersion, "clusterrolebindings"), BindingOf("ClusterRole", "r#", "u#")),
              As("u#", Get(Core("secrets")))}),
      InTurn("bindings-of-one-user", 100,
             {new_namespace,
              Post(ClusterPath(kRbacVersion, "namespaces/n#/rolebindings"), BindingOf("ClusterRole", "edit", "ada")),
              As("ada", Get(home + "secrets"))}),
      InTurn("definitions", 100,
             {Post(kDefinitionsPath, WidgetDefinition(kAnySchema, "#")),
              Post("/apis/example.com/v1/widget#s", Filled(Widget("w"), "Widget", "Widget#")), Settling()}),
      InTurn("validating-webhooks", 100,
             {Post(AdmissionPath("validatingwebhookconfigurations"), WebhookConfiguration("others#")), secret}),
      InTurn("mutating-webhooks", 100,
             {Post(AdmissionPath("mutatingwebhookconfigurations"),
                   WebhookConfiguration("secrets", R"(,"namespaceSelector":{"matchLabels":{"tenant":"t#"}})")),
              secret}),
      InTurn("policies", 100,
             {Post(AdmissionPath("validatingadmissionpolicies"), PolicyOn("p#", "others#")),
              Post(AdmissionPath("validatingadmissionpolicybindings"), PolicyBinding("p#")), secret}),
      InTurn("policy-bindings", 100,
             {Post(AdmissionPath("validatingadmissionpolicybindings"), PolicyBinding("p")), secret},
             {Post(AdmissionPath("validatingadmissionpolicies"), PolicyOn("p", "secrets"))}),
      InTurn("priority-classes", 100,
             {Post(ClusterPath("scheduling.k8s.io/v1", "priorityclasses"), Named("c#", "", R"(,"value":#)")), pod}),
      InTurn("storage-classes", 100,
             {Post(ClusterPath("storage.k8s.io/v1", "storageclasses"), Named("c#", "", R"(,"provisioner":"a.io/a")")),
              Post(Core("persistentvolumeclaims"),
                   Named("c#", "",
                         R"(,"spec":{"accessModes":["ReadWriteOnce"],"resources":{"requests":{"storage":"1Gi"}}})"))}),
      InTurn(
          "limit-ranges", 100,
          {new_namespace,
           Post(home + "limitranges", Named("r", "", R"(,"spec":{"limits":[{"type":"Container","max":{"cpu":"1"}}]})")),
           Post(home + "pods", Named("p", "", kSmallPodSpec))}),
  };
}

}  // namespace skiff::bench
