#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "apiserver/request/access.h"
#include "base/persistent_map.h"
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

bool AggregatesRole(const rbac::v1::ClusterRole& role, const rbac::v1::ClusterRole& other);

// What roles and bindings allow, indexed by subject. A copy costs nothing. Its const calls are thread-safe.
class RbacPolicy {
 public:
  struct Grant {
    std::string namespace_name;  // Empty for all of them, and for the cluster.
    const PolicyRules* rules;
    std::string source;  // The binding, its role and its subject, in words.
  };

  RbacPolicy() = default;
  explicit RbacPolicy(const RbacObjects& objects) { Replace({}, objects); }
  RbacPolicy(const RbacPolicy& other) : state_(other.state_) {}
  RbacPolicy& operator=(const RbacPolicy& other);

  // An object that has changed is in both.
  void Replace(const RbacObjects& removed, RbacObjects added);

  bool Allows(const client::Identity& user, const AuthorizerAttributes& attributes) const;
  // The first grant that allows it. Null if none does.
  const Grant* Allowing(const client::Identity& user, const AuthorizerAttributes& attributes) const;
  std::vector<const Grant*> GrantsOf(const client::Identity& user, std::string_view namespace_name) const;
  // Null if there is no such role. `namespace_name` is that of the binding.
  const PolicyRules* RulesOf(const rbac::v1::RoleRef& role, std::string_view namespace_name) const;
  // One thing that the rules allow in the namespace and the user may not do, in words. Nothing if there is none.
  std::optional<std::string> NotHeld(const client::Identity& user, std::string_view namespace_name,
                                     const PolicyRules& rules) const;

 private:
  // One subject of a binding. Its role is looked up on use, so that a change to a role touches none of its bindings.
  struct Bound {
    std::string namespace_name;
    std::string role;  // A key of `rules`.
    std::string source;
  };
  // By subject, then by namespace, and then by binding.
  using Bindings = PersistentMap<PersistentMap<PersistentMap<Bound>>>;

  struct State {
    // By "NAMESPACE/NAME", where a ClusterRole's namespace is empty.
    PersistentMap<std::shared_ptr<const PolicyRules>> rules;
    PersistentMap<std::shared_ptr<const rbac::v1::ClusterRole>> cluster_roles;
    PersistentMap<std::shared_ptr<const rbac::v1::ClusterRole>> aggregating;  // Those of them that do.
    Bindings of_users;
    Bindings of_groups;
  };

  void ReplaceClusterRoles(const std::vector<rbac::v1::ClusterRole>& removed, std::vector<rbac::v1::ClusterRole> added);
  const PolicyRules* RulesAt(std::string_view key) const;
  void SetBound(const auto& binding, bool bound);
  const Bound* FindBound(const client::Identity& user, std::string_view namespace_name, auto wanted) const;
  const Bound* BoundAllowing(const client::Identity& user, const AuthorizerAttributes& attributes) const;
  const Grant* GrantFor(const Bound* bound) const;

  State state_;
  mutable std::mutex mutex_;
  mutable std::map<const Bound*, Grant> grants_;  // Those that have been handed out.
};

}  // namespace skiff::apiserver
