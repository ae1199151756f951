#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "apiserver/request/access.h"
#include "proto/rbac/v1/rbac.pb.h"

namespace skiff::apiserver {

using PolicyRules = google::protobuf::RepeatedPtrField<rbac::v1::PolicyRule>;

struct RbacObjects {
  std::vector<rbac::v1::ClusterRole> cluster_roles;
  std::vector<rbac::v1::ClusterRoleBinding> cluster_bindings;
  std::vector<rbac::v1::Role> roles;
  std::vector<rbac::v1::RoleBinding> bindings;
};

// The role's own rules; or, if it aggregates, those of the roles that it selects, directly or through others.
PolicyRules EffectiveRules(const rbac::v1::ClusterRole& role, const std::vector<rbac::v1::ClusterRole>& all);

// What roles and bindings allow, indexed by subject. Immutable.
class RbacPolicy {
 public:
  struct Grant {
    std::string namespace_name;  // Empty for all of them, and for the cluster.
    const PolicyRules* rules;
    std::string source;  // The binding, its role and its subject, in words.
  };

  explicit RbacPolicy(const RbacObjects& objects);
  RbacPolicy(RbacPolicy&&) = default;

  // The first grant that allows it. Null if none does.
  const Grant* Allowing(const client::Identity& user, const AuthorizerAttributes& attributes) const;
  std::vector<const Grant*> GrantsOf(const client::Identity& user, std::string_view namespace_name) const;
  // Null if there is no such role. `namespace_name` is that of the binding.
  const PolicyRules* RulesOf(const rbac::v1::RoleRef& role, std::string_view namespace_name) const;
  // One thing that the rules allow in the namespace and the user may not do, in words. Nothing if there is none.
  std::optional<std::string> NotHeld(const client::Identity& user, std::string_view namespace_name,
                                     const PolicyRules& rules) const;

 private:
  using Grants = std::unordered_map<std::string, std::vector<Grant>>;

  void Bind(const auto& binding, std::string_view kind);
  const Grant* FindGrant(const client::Identity& user, std::string_view namespace_name, auto wanted) const;

  std::map<std::string, PolicyRules> rules_;  // By "NAMESPACE/NAME", where a ClusterRole's namespace is empty.
  Grants of_users_;
  Grants of_groups_;
};

}  // namespace skiff::apiserver
