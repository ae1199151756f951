#include "apiserver/auth/policy.h"

#include <algorithm>
#include <set>

#include "api/selector/selector.h"
#include "apiserver/request/identities.h"
#include "base/text.h"

namespace skiff::apiserver {
namespace {

using RuleWords = google::protobuf::RepeatedPtrField<std::string>;

bool RuleLists(const RuleWords& words, std::string_view wanted) {
  return std::ranges::any_of(words, [&](std::string_view word) { return word == wanted || word == "*"; });
}

bool RuleAllows(const rbac::v1::PolicyRule& rule, const AuthorizerAttributes& attributes) {
  if (!RuleLists(rule.verbs(), attributes.verb)) return false;
  if (!attributes.path.empty()) {
    return std::ranges::any_of(rule.non_resource_urls(), [&](std::string_view url) {
      return url == attributes.path ||
             (url.ends_with('*') && attributes.path.starts_with(url.substr(0, url.size() - 1)));
    });
  }
  const auto names_resource = [&](std::string_view word) {
    if (word == "*") return true;
    if (attributes.subresource.empty()) return word == attributes.resource;
    const auto [resource, subresource] = Cut(word, '/');
    return subresource == attributes.subresource && (resource == attributes.resource || resource == "*");
  };
  return RuleLists(rule.api_groups(), attributes.group) && std::ranges::any_of(rule.resources(), names_resource) &&
         (rule.resource_names().empty() ||
          (!attributes.name.empty() && Contains(rule.resource_names(), attributes.name)));
}

// Every single thing that the rule allows. A wildcard stays as it is, so that only another wildcard covers it.
std::vector<AuthorizerAttributes> IntentsOf(const rbac::v1::PolicyRule& rule, std::string_view namespace_name) {
  std::vector<AuthorizerAttributes> intents;
  for (const std::string& verb : rule.verbs()) {
    for (const std::string& url : rule.non_resource_urls())
      intents.push_back({.verb = verb, .namespace_name = namespace_name, .path = url});
    for (const std::string& group : rule.api_groups()) {
      for (const std::string& word : rule.resources()) {
        const auto [resource, subresource] = Cut(word, '/');
        if (rule.resource_names().empty()) intents.push_back({verb, group, resource, subresource, namespace_name});
        for (const std::string& name : rule.resource_names())
          intents.push_back({verb, group, resource, subresource, namespace_name, name});
      }
    }
  }
  return intents;
}

double CountIntents(const rbac::v1::PolicyRule& rule) {
  const double objects = 1.0 * rule.api_groups_size() * rule.resources_size() * std::max(rule.resource_names_size(), 1);
  return rule.verbs_size() * (objects + rule.non_resource_urls_size());
}

bool AggregatesRole(const rbac::v1::ClusterRole& role, const rbac::v1::ClusterRole& other) {
  return std::ranges::any_of(role.aggregation_rule().cluster_role_selectors(), [&](const auto& written) {
    const Result<api::LabelSelector> selector = api::LabelSelector::From(written);
    return selector.ok() && selector->Matches(other.metadata().labels());
  });
}

}  // namespace

PolicyRules EffectiveRules(const rbac::v1::ClusterRole& role, const std::vector<rbac::v1::ClusterRole>& all) {
  if (!role.has_aggregation_rule()) return role.rules();
  PolicyRules rules;
  std::set<std::string> seen;
  std::vector<const rbac::v1::ClusterRole*> reached = {&role};
  for (size_t next = 0; next < reached.size(); ++next) {
    const rbac::v1::ClusterRole& current = *reached[next];
    if (!current.has_aggregation_rule()) {
      for (const rbac::v1::PolicyRule& rule : current.rules()) {
        if (seen.insert(rule.SerializeAsString()).second) *rules.Add() = rule;
      }
      continue;
    }
    for (const rbac::v1::ClusterRole& other : all) {
      if (!Contains(reached, &other) && AggregatesRole(current, other)) reached.push_back(&other);
    }
  }
  return rules;
}

void RbacPolicy::Bind(const auto& binding, std::string_view kind) {
  const std::string& namespace_name = binding.metadata().namespace_();
  const PolicyRules* rules = RulesOf(binding.role_ref(), namespace_name);
  if (rules == nullptr) return;
  for (const rbac::v1::Subject& subject : binding.subjects()) {
    std::string name = subject.name();
    if (subject.kind() == "ServiceAccount") {
      name = ServiceAccountName{subject.namespace_().empty() ? namespace_name : subject.namespace_(), subject.name()}
                 .User();
    }
    std::string source =
        fmt::format("{} {:?} of {} {:?} to {} {:?}", kind, binding.metadata().name(), binding.role_ref().kind(),
                    binding.role_ref().name(), subject.kind(), subject.name());
    (subject.kind() == "Group" ? of_groups_ : of_users_)[name].push_back({namespace_name, rules, std::move(source)});
  }
}

RbacPolicy::RbacPolicy(const RbacObjects& objects) {
  for (const auto& role : objects.cluster_roles)
    rules_['/' + role.metadata().name()] = EffectiveRules(role, objects.cluster_roles);
  for (const auto& role : objects.roles)
    rules_[role.metadata().namespace_() + '/' + role.metadata().name()] = role.rules();
  for (const auto& binding : objects.cluster_bindings) Bind(binding, "ClusterRoleBinding");
  for (const auto& binding : objects.bindings) Bind(binding, "RoleBinding");
}

const RbacPolicy::Grant* RbacPolicy::FindGrant(const client::Identity& user, std::string_view namespace_name,
                                               auto wanted) const {
  const auto search = [&](const Grants& grants, const std::string& subject) -> const Grant* {
    const auto found = grants.find(subject);
    if (found == grants.end()) return nullptr;
    for (const Grant& grant : found->second) {
      if ((grant.namespace_name.empty() || grant.namespace_name == namespace_name) && wanted(grant)) return &grant;
    }
    return nullptr;
  };
  if (const Grant* grant = search(of_users_, user.name)) return grant;
  for (const std::string& group : user.groups) {
    if (const Grant* grant = search(of_groups_, group)) return grant;
  }
  return nullptr;
}

const RbacPolicy::Grant* RbacPolicy::Allowing(const client::Identity& user,
                                              const AuthorizerAttributes& attributes) const {
  return FindGrant(user, attributes.namespace_name, [&](const Grant& grant) {
    return std::ranges::any_of(*grant.rules,
                               [&](const rbac::v1::PolicyRule& rule) { return RuleAllows(rule, attributes); });
  });
}

std::vector<const RbacPolicy::Grant*> RbacPolicy::GrantsOf(const client::Identity& user,
                                                           std::string_view namespace_name) const {
  std::vector<const Grant*> grants;
  FindGrant(user, namespace_name, [&](const Grant& grant) {
    grants.push_back(&grant);
    return false;
  });
  return grants;
}

const PolicyRules* RbacPolicy::RulesOf(const rbac::v1::RoleRef& role, std::string_view namespace_name) const {
  const auto found = rules_.find(fmt::format("{}/{}", role.kind() == "Role" ? namespace_name : "", role.name()));
  return found == rules_.end() ? nullptr : &found->second;
}

std::optional<std::string> RbacPolicy::NotHeld(const client::Identity& user, std::string_view namespace_name,
                                               const PolicyRules& rules) const {
  constexpr double kMaxIntents = 100'000;
  double count = 0;
  for (const rbac::v1::PolicyRule& rule : rules) {
    count += CountIntents(rule);
    if (count > kMaxIntents) return fmt::format("more than {} permissions, which are too many to check", kMaxIntents);
    for (const AuthorizerAttributes& attributes : IntentsOf(rule, namespace_name)) {
      if (Allowing(user, attributes) != nullptr) continue;
      if (!attributes.path.empty()) return fmt::format("{} on the path {:?}", attributes.verb, attributes.path);
      return fmt::format("{} on {}{}{} in API group {:?}", attributes.verb, attributes.resource,
                         attributes.subresource.empty() ? "" : "/", attributes.subresource, attributes.group);
    }
  }
  return std::nullopt;
}

}  // namespace skiff::apiserver
