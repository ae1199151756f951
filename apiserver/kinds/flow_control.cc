// Flow schemas and priority levels.

#include <algorithm>
#include <cmath>

#include "apiserver/kinds/flow_control_defaults.h"
#include "apiserver/kinds/ruled_strategy.h"
#include "apiserver/kinds/strategies.h"
#include "base/text.h"

namespace skiff::apiserver {
namespace {

template <typename T>
void ValidateFixedConfiguration(const T& object, std::vector<T> (*defaults)(), const FieldPath& at) {
  const std::string& name = object.metadata().name();
  if (name != "exempt" && name != "catch-all") return;
  for (const T& fixed : defaults()) {
    if (fixed.metadata().name() == name && !SameMessage(fixed.spec(), object.spec()))
      at.Invalid(fmt::format("spec of '{}' must equal the fixed value", name));
  }
}

// A member that goes with one value of a union's discriminator, and with no other.
void ValidateUnionMember(bool set, bool chosen, std::string_view when, const FieldPath& at) {
  if (chosen && !set) at.Required(fmt::format("when {}", when));
  if (set && !chosen) at.Forbidden(fmt::format("may only be specified when {}", when));
}

void ValidateFlowSubject(const flowcontrol::v1::Subject& subject, const FieldPath& at) {
  const std::string& kind = subject.kind();
  if (kind != "User" && kind != "Group" && kind != "ServiceAccount") return;
  ValidateUnionMember(subject.has_user(), kind == "User", "`kind` is 'User'", at("user"));
  ValidateUnionMember(subject.has_group(), kind == "Group", "`kind` is 'Group'", at("group"));
  ValidateUnionMember(subject.has_service_account(), kind == "ServiceAccount", "`kind` is 'ServiceAccount'",
                      at("serviceAccount"));
  if (subject.service_account().name() != "*")
    at("serviceAccount.name").EmptyOr(subject.service_account().name(), api::CheckDnsSubdomain);
}

void ValidateFlowVerbs(const auto& rule, const FieldPath& at) {
  if (Contains(rule.verbs(), "*")) return;
  for (const std::string& verb : rule.verbs()) {
    at("verbs").OneOf(verb,
                      {"create", "delete", "deletecollection", "get", "list", "patch", "proxy", "update", "watch"});
  }
}

std::string_view CheckFlowUrl(std::string_view url) {
  if (!url.starts_with('/')) return "must start with a slash";
  if (Contains(url, ' ') || url.find("//") != std::string_view::npos) return "must not have a space or a double slash";
  if (url.ends_with("/*")) url.remove_suffix(1);
  return Contains(url, '*') ? "may have a wildcard only as its last segment" : "";
}

void ValidateFlowRules(const flowcontrol::v1::PolicyRulesWithSubjects& rules, const FieldPath& parent) {
  ForEachAt(rules.subjects(), parent, "subjects", ValidateFlowSubject);
  if (rules.resource_rules().empty() && rules.non_resource_rules().empty())
    parent.Required("must have `resourceRules` or `nonResourceRules`");
  ForEachAt(rules.resource_rules(), parent, "resourceRules", [](const auto& rule, const FieldPath& at) {
    ValidateFlowVerbs(rule, at);
    if (rule.namespaces().empty() && !rule.cluster_scope()) at("namespaces").Required("unless `clusterScope` is true");
    if (Contains(rule.namespaces(), "*")) return;
    ForEachAt(rule.namespaces(), at, "namespaces",
              [](const std::string& name, const FieldPath& here) { here.Satisfies(name, api::CheckDnsLabel); });
  });
  ForEachAt(rules.non_resource_rules(), parent, "nonResourceRules", [](const auto& rule, const FieldPath& at) {
    ValidateFlowVerbs(rule, at);
    if (Contains(rule.non_resource_urls(), "*")) return;
    ForEachAt(rule.non_resource_urls(), at, "nonResourceURLs",
              [](const std::string& url, const FieldPath& here) { here.Satisfies(url, CheckFlowUrl); });
  });
}

class FlowSchemaStrategy final : public Ruled<SpecStrategy<flowcontrol::v1::FlowSchema>> {
  void Check(const Object& schema, const FieldPath& root) const override {
    Ruled::Check(schema, root);
    if (schema.spec().matching_precedence() == 1 && schema.metadata().name() != "exempt")
      root("spec.matchingPrecedence").Invalid(1, "only the schema named 'exempt' may have matchingPrecedence 1");
    ForEachAt(schema.spec().rules(), root, "spec.rules", ValidateFlowRules);
    ValidateFixedConfiguration(schema, DefaultFlowSchemas, root("spec"));
  }
};

void ValidateLimitResponse(const flowcontrol::v1::LimitResponse& response, const FieldPath& at) {
  if (response.type() != "Queue" && response.type() != "Reject") return;
  ValidateUnionMember(response.has_queuing(), response.type() == "Queue", "`type` is 'Queue'", at("queuing"));
  const int32_t queues = response.queuing().queues();
  const int32_t hand = response.queuing().hand_size();
  // A flow's hand of queues is dealt from this many bits of its hash.
  constexpr double kHashBits = 60;
  if (hand > queues) {
    at("queuing.handSize").Invalid(hand, "may not be greater than `queues`");
  } else if (queues > 0 && std::log2(queues) * hand > kHashBits) {
    at("queuing.handSize").Invalid(hand, "is too large a hand to deal from so many queues");
  }
}

class PriorityLevelStrategy final : public Ruled<SpecStrategy<flowcontrol::v1::PriorityLevelConfiguration>> {
  void Check(const Object& level, const FieldPath& root) const override {
    Ruled::Check(level, root);
    const flowcontrol::v1::PriorityLevelConfigurationSpec& spec = level.spec();
    const FieldPath at = root("spec");
    const bool exempt = spec.type() == "Exempt";
    if (exempt != (level.metadata().name() == "exempt"))
      at("type").Invalid(spec.type(), "must be 'Exempt' if and only if the name is 'exempt'");
    if (exempt || spec.type() == "Limited") {
      ValidateUnionMember(spec.has_limited(), !exempt, "`type` is 'Limited'", at("limited"));
      if (!exempt && spec.has_exempt()) at("exempt").Forbidden("may only be specified when `type` is 'Exempt'");
    }
    ValidateLimitResponse(spec.limited().limit_response(), at("limited.limitResponse"));
    // The exempt level's shares are the administrator's to set.
    if (!exempt || level.metadata().name() != "exempt") ValidateFixedConfiguration(level, DefaultPriorityLevels, at);
  }
};

}  // namespace

StrategyPtr FlowControlStrategies(const api::Resource& resource) {
  return StrategyAmong<FlowSchemaStrategy, PriorityLevelStrategy>(resource);
}

}  // namespace skiff::apiserver
