#include "apiserver/kinds/flow_control_defaults.h"

#include <initializer_list>
#include <string_view>

#include "base/text.h"

namespace skiff::apiserver {
namespace {

// Lists are separated by spaces. A rule with `urls` is for them, and any other for resources in every namespace.
struct FlowRuleSketch {
  std::string_view verbs;
  std::string_view group;
  std::string_view resources;
  bool cluster_scope = false;
  std::string_view urls;
};

void NameDefaultConfiguration(meta::v1::ObjectMeta& metadata, std::string_view name) {
  *metadata.mutable_name() = name;
  metadata.set_generation(1);
  (*metadata.mutable_annotations())["apf.kubernetes.io/autoupdate-spec"] = "true";
}

void AddFlowRule(const FlowRuleSketch& sketch, flowcontrol::v1::PolicyRulesWithSubjects& rules) {
  const auto fill = [](std::string_view words, google::protobuf::RepeatedPtrField<std::string>* list) {
    for (const std::string_view word : Split(words, ' ')) *list->Add() = word;
  };
  if (!sketch.urls.empty()) {
    flowcontrol::v1::NonResourcePolicyRule& rule = *rules.add_non_resource_rules();
    fill(sketch.verbs, rule.mutable_verbs());
    fill(sketch.urls, rule.mutable_non_resource_urls());
    return;
  }
  flowcontrol::v1::ResourcePolicyRule& rule = *rules.add_resource_rules();
  fill(sketch.verbs, rule.mutable_verbs());
  *rule.add_api_groups() = sketch.group;
  fill(sketch.resources, rule.mutable_resources());
  rule.set_cluster_scope(sketch.cluster_scope);
  rule.add_namespaces("*");
}

// "User=NAME", "Group=NAME", or "ServiceAccount=NAMESPACE" for all of those there.
void AddFlowSubject(std::string_view sketch, flowcontrol::v1::PolicyRulesWithSubjects& rules) {
  const auto [kind, name] = Cut(sketch, '=');
  flowcontrol::v1::Subject& subject = *rules.add_subjects();
  *subject.mutable_kind() = kind;
  if (kind == "User") {
    *subject.mutable_user()->mutable_name() = name;
  } else if (kind == "Group") {
    *subject.mutable_group()->mutable_name() = name;
  } else {
    *subject.mutable_service_account()->mutable_namespace_() = name;
    subject.mutable_service_account()->set_name("*");
  }
}

flowcontrol::v1::FlowSchema DefaultFlow(std::string_view name, std::string_view level, int32_t precedence,
                                        std::string_view distinguisher, std::string_view subjects,
                                        std::initializer_list<FlowRuleSketch> sketches = {
                                            {"*", "*", "*", true}, {.verbs = "*", .urls = "*"}}) {
  flowcontrol::v1::FlowSchema schema;
  NameDefaultConfiguration(*schema.mutable_metadata(), name);
  flowcontrol::v1::FlowSchemaSpec& spec = *schema.mutable_spec();
  *spec.mutable_priority_level_configuration()->mutable_name() = level;
  spec.set_matching_precedence(precedence);
  if (!distinguisher.empty()) *spec.mutable_distinguisher_method()->mutable_type() = distinguisher;
  flowcontrol::v1::PolicyRulesWithSubjects& rules = *spec.add_rules();
  for (const std::string_view subject : Split(subjects, ' ')) AddFlowSubject(subject, rules);
  for (const FlowRuleSketch& sketch : sketches) AddFlowRule(sketch, rules);
  return schema;
}

// One without queues rejects what it has no room for.
flowcontrol::v1::PriorityLevelConfiguration LimitedLevel(std::string_view name, int32_t shares, int32_t lendable,
                                                         int32_t queues, int32_t hand_size = 6) {
  flowcontrol::v1::PriorityLevelConfiguration level;
  NameDefaultConfiguration(*level.mutable_metadata(), name);
  level.mutable_spec()->set_type("Limited");
  flowcontrol::v1::LimitedPriorityLevelConfiguration& limited = *level.mutable_spec()->mutable_limited();
  limited.set_nominal_concurrency_shares(shares);
  limited.set_lendable_percent(lendable);
  limited.mutable_limit_response()->set_type(queues == 0 ? "Reject" : "Queue");
  if (queues == 0) return level;
  flowcontrol::v1::QueuingConfiguration& queuing = *limited.mutable_limit_response()->mutable_queuing();
  queuing.set_queues(queues);
  queuing.set_hand_size(hand_size);
  queuing.set_queue_length_limit(50);
  return level;
}

flowcontrol::v1::PriorityLevelConfiguration ExemptLevel() {
  flowcontrol::v1::PriorityLevelConfiguration level;
  NameDefaultConfiguration(*level.mutable_metadata(), "exempt");
  level.mutable_spec()->set_type("Exempt");
  level.mutable_spec()->mutable_exempt()->set_nominal_concurrency_shares(0);
  level.mutable_spec()->mutable_exempt()->set_lendable_percent(0);
  return level;
}

}  // namespace

std::vector<flowcontrol::v1::FlowSchema> DefaultFlowSchemas() {
  constexpr std::string_view kEveryone = "Group=system:unauthenticated Group=system:authenticated";
  return {
      DefaultFlow("exempt", "exempt", 1, "", "Group=system:masters"),
      DefaultFlow("probes", "exempt", 2, "", kEveryone, {{.verbs = "get", .urls = "/healthz /readyz /livez"}}),
      DefaultFlow("system-leader-election", "leader-election", 100, "ByUser",
                  "User=system:kube-controller-manager User=system:kube-scheduler ServiceAccount=kube-system",
                  {{"get create update", "coordination.k8s.io", "leases"}}),
      DefaultFlow("system-node-high", "node-high", 400, "ByUser", "Group=system:nodes",
                  {{"*", "", "nodes nodes/status", true}, {"*", "coordination.k8s.io", "leases"}}),
      DefaultFlow("system-nodes", "system", 500, "ByUser", "Group=system:nodes"),
      DefaultFlow("kube-controller-manager", "workload-high", 800, "ByNamespace",
                  "User=system:kube-controller-manager"),
      DefaultFlow("kube-scheduler", "workload-high", 800, "ByNamespace", "User=system:kube-scheduler"),
      DefaultFlow("kube-system-service-accounts", "workload-high", 900, "ByNamespace", "ServiceAccount=kube-system"),
      DefaultFlow("service-accounts", "workload-low", 9000, "ByUser", "Group=system:serviceaccounts"),
      DefaultFlow("global-default", "global-default", 9900, "ByUser", kEveryone),
      DefaultFlow("catch-all", "catch-all", 10000, "ByUser", kEveryone),
  };
}

std::vector<flowcontrol::v1::PriorityLevelConfiguration> DefaultPriorityLevels() {
  return {
      ExemptLevel(),
      LimitedLevel("leader-election", 10, 0, 16, 4),
      LimitedLevel("node-high", 40, 25, 64),
      LimitedLevel("system", 30, 33, 64),
      LimitedLevel("workload-high", 40, 50, 128),
      LimitedLevel("workload-low", 100, 90, 128),
      LimitedLevel("global-default", 20, 50, 128),
      LimitedLevel("catch-all", 5, 0, 0),
  };
}

}  // namespace skiff::apiserver
