#include "apiserver/auth/policy.h"

#include <algorithm>
#include <set>
#include <utility>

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

std::string RoleKey(std::string_view namespace_name, std::string_view name) {
  return fmt::format("{}/{}", namespace_name, name);
}

std::string RoleKey(const rbac::v1::RoleRef& role, std::string_view namespace_name) {
  return RoleKey(role.kind() == "Role" ? namespace_name : "", role.name());
}

PolicyRules AggregatedRules(const rbac::v1::ClusterRole& role, const std::vector<const rbac::v1::ClusterRole*>& all) {
  PolicyRules rules;
  std::set<std::string> seen;
  std::vector<const rbac::v1::ClusterRole*> reached = {&role};
  std::set<const rbac::v1::ClusterRole*> visited = {&role};
  for (size_t next = 0; next < reached.size(); ++next) {
    const rbac::v1::ClusterRole& current = *reached[next];
    if (!current.has_aggregation_rule()) {
      for (const rbac::v1::PolicyRule& rule : current.rules()) {
        if (seen.insert(rule.SerializeAsString()).second) *rules.Add() = rule;
      }
      continue;
    }
    for (const rbac::v1::ClusterRole* other : all) {
      if (AggregatesRole(current, *other) && visited.insert(other).second) reached.push_back(other);
    }
  }
  return rules;
}

}  // namespace

bool AggregatesRole(const rbac::v1::ClusterRole& role, const rbac::v1::ClusterRole& other) {
  return std::ranges::any_of(role.aggregation_rule().cluster_role_selectors(), [&](const auto& written) {
    const Result<api::LabelSelector> selector = api::LabelSelector::From(written);
    return selector.ok() && selector->Matches(other.metadata().labels());
  });
}

PolicyRules EffectiveRules(const rbac::v1::ClusterRole& role, const std::vector<rbac::v1::ClusterRole>& all) {
  if (!role.has_aggregation_rule()) return role.rules();
  std::vector<const rbac::v1::ClusterRole*> each;
  each.reserve(all.size());
  for (const rbac::v1::ClusterRole& other : all) each.push_back(&other);
  return AggregatedRules(role, each);
}

RbacPolicy& RbacPolicy::operator=(const RbacPolicy& other) {
  if (this == &other) return *this;
  grants_.clear();
  state_ = other.state_;
  return *this;
}

const PolicyRules* RbacPolicy::RulesAt(std::string_view key) const {
  const auto* found = state_.rules.Find(key);
  return found != nullptr ? found->get() : nullptr;
}

void RbacPolicy::SetBound(const auto& binding, bool bound) {
  const std::string& namespace_name = binding.metadata().namespace_();
  const std::string& name = binding.metadata().name();
  const rbac::v1::RoleRef& role = binding.role_ref();
  for (const rbac::v1::Subject& subject : binding.subjects()) {
    std::string holder = subject.name();
    if (subject.kind() == "ServiceAccount") {
      holder = ServiceAccountName{subject.namespace_().empty() ? namespace_name : subject.namespace_(), subject.name()}
                   .User();
    }
    const auto edit = [&](PersistentMap<Bound>& by_name) {
      if (!bound) return by_name.Erase(name);
      by_name.Set(name, {namespace_name, RoleKey(role, namespace_name),
                         fmt::format("{} {:?} of {} {:?} to {} {:?}", binding.GetDescriptor()->name(), name,
                                     role.kind(), role.name(), subject.kind(), subject.name())});
    };
    Bindings& bindings = subject.kind() == "Group" ? state_.of_groups : state_.of_users;
    bindings.Update(holder, [&](auto& by_namespace) { by_namespace.Update(namespace_name, edit); });
  }
}

// Aggregates anew only if a role that takes part has changed.
void RbacPolicy::ReplaceClusterRoles(const std::vector<rbac::v1::ClusterRole>& removed,
                                     std::vector<rbac::v1::ClusterRole> added) {
  const auto takes_part = [this](const rbac::v1::ClusterRole& role) {
    return role.has_aggregation_rule() ||
           state_.aggregating.FindIf([&](const auto& entry) { return AggregatesRole(*entry.second, role); }) != nullptr;
  };
  const bool stale = std::ranges::any_of(removed, takes_part) || std::ranges::any_of(added, takes_part);
  for (const rbac::v1::ClusterRole& role : removed) {
    state_.rules.Erase(RoleKey("", role.metadata().name()));
    state_.cluster_roles.Erase(role.metadata().name());
    state_.aggregating.Erase(role.metadata().name());
  }
  for (rbac::v1::ClusterRole& each : added) {
    const auto role = std::make_shared<const rbac::v1::ClusterRole>(std::move(each));
    const std::string& name = role->metadata().name();
    state_.rules.Set(RoleKey("", name), {role, &role->rules()});
    state_.cluster_roles.Set(name, role);
    if (role->has_aggregation_rule()) state_.aggregating.Set(name, role);
  }
  if (!stale) return;
  std::vector<const rbac::v1::ClusterRole*> all;
  for (const auto* entry : state_.cluster_roles.Entries()) {
    if (takes_part(*entry->second)) all.push_back(entry->second.get());
  }
  for (const auto* entry : state_.aggregating.Entries()) {
    state_.rules.Set(RoleKey("", entry->first), std::make_shared<PolicyRules>(AggregatedRules(*entry->second, all)));
  }
}

void RbacPolicy::Replace(const RbacObjects& removed, RbacObjects added) {
  grants_.clear();
  ReplaceClusterRoles(removed.cluster_roles, std::move(added.cluster_roles));
  const auto key_of = [](const rbac::v1::Role& role) {
    return RoleKey(role.metadata().namespace_(), role.metadata().name());
  };
  for (const auto& role : removed.roles) state_.rules.Erase(key_of(role));
  for (const auto& role : added.roles) state_.rules.Set(key_of(role), std::make_shared<PolicyRules>(role.rules()));
  for (const RbacObjects* objects : {&removed, &std::as_const(added)}) {
    for (const auto& binding : objects->cluster_bindings) SetBound(binding, objects == &added);
    for (const auto& binding : objects->bindings) SetBound(binding, objects == &added);
  }
}

// Passes over bindings whose roles do not exist.
const RbacPolicy::Bound* RbacPolicy::FindBound(const client::Identity& user, std::string_view namespace_name,
                                               auto wanted) const {
  const auto search_in = [&](const PersistentMap<Bound>* by_name) -> const Bound* {
    if (by_name == nullptr) return nullptr;
    const auto* found = by_name->FindIf([&](const auto& entry) {
      const PolicyRules* rules = RulesAt(entry.second.role);
      return rules != nullptr && wanted(entry.second, *rules);
    });
    return found != nullptr ? &found->second : nullptr;
  };
  const auto search = [&](const Bindings& bindings, const std::string& subject) -> const Bound* {
    const auto* by_namespace = bindings.Find(subject);
    if (by_namespace == nullptr) return nullptr;
    const Bound* everywhere = search_in(by_namespace->Find(""));
    return everywhere != nullptr || namespace_name.empty() ? everywhere : search_in(by_namespace->Find(namespace_name));
  };
  if (const Bound* bound = search(state_.of_users, user.name)) return bound;
  for (const std::string& group : user.groups) {
    if (const Bound* bound = search(state_.of_groups, group)) return bound;
  }
  return nullptr;
}

const RbacPolicy::Bound* RbacPolicy::BoundAllowing(const client::Identity& user,
                                                   const AuthorizerAttributes& attributes) const {
  return FindBound(user, attributes.namespace_name, [&](const Bound&, const PolicyRules& rules) {
    return std::ranges::any_of(rules, [&](const rbac::v1::PolicyRule& rule) { return RuleAllows(rule, attributes); });
  });
}

const RbacPolicy::Grant* RbacPolicy::GrantFor(const Bound* bound) const {
  if (bound == nullptr) return nullptr;
  const std::lock_guard lock(mutex_);
  return &grants_.try_emplace(bound, Grant{bound->namespace_name, RulesAt(bound->role), bound->source}).first->second;
}

bool RbacPolicy::Allows(const client::Identity& user, const AuthorizerAttributes& attributes) const {
  return BoundAllowing(user, attributes) != nullptr;
}

const RbacPolicy::Grant* RbacPolicy::Allowing(const client::Identity& user,
                                              const AuthorizerAttributes& attributes) const {
  return GrantFor(BoundAllowing(user, attributes));
}

std::vector<const RbacPolicy::Grant*> RbacPolicy::GrantsOf(const client::Identity& user,
                                                           std::string_view namespace_name) const {
  std::vector<const Grant*> grants;
  FindBound(user, namespace_name, [&](const Bound& bound, const PolicyRules&) {
    grants.push_back(GrantFor(&bound));
    return false;
  });
  return grants;
}

const PolicyRules* RbacPolicy::RulesOf(const rbac::v1::RoleRef& role, std::string_view namespace_name) const {
  return RulesAt(RoleKey(role, namespace_name));
}

std::optional<std::string> RbacPolicy::NotHeld(const client::Identity& user, std::string_view namespace_name,
                                               const PolicyRules& rules) const {
  constexpr double kMaxIntents = 100'000;
  double count = 0;
  for (const rbac::v1::PolicyRule& rule : rules) {
    count += CountIntents(rule);
    if (count > kMaxIntents) return fmt::format("more than {} permissions, which are too many to check", kMaxIntents);
    for (const AuthorizerAttributes& attributes : IntentsOf(rule, namespace_name)) {
      if (Allows(user, attributes)) continue;
      if (!attributes.path.empty()) return fmt::format("{} on the path {:?}", attributes.verb, attributes.path);
      return fmt::format("{} on {}{}{} in API group {:?}", attributes.verb, attributes.resource,
                         attributes.subresource.empty() ? "" : "/", attributes.subresource, attributes.group);
    }
  }
  return std::nullopt;
}

}  // namespace skiff::apiserver
