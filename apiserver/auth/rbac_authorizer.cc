#include "apiserver/auth/rbac_authorizer.h"

#include <mutex>

#include "api/status.h"
#include "api/wire.h"
#include "apiserver/registry/keys.h"
#include "apiserver/request/identities.h"
#include "net/tls/crypto.h"

namespace skiff::apiserver {
namespace {

std::vector<std::string> RbacPrefixes() {
  return {KeyPrefix(api::ResourceOf<rbac::v1::ClusterRole>()),
          KeyPrefix(api::ResourceOf<rbac::v1::ClusterRoleBinding>()), KeyPrefix(api::ResourceOf<rbac::v1::Role>()),
          KeyPrefix(api::ResourceOf<rbac::v1::RoleBinding>())};
}

void AddRbacObject(const storage::RecordPtr& record, RbacObjects& objects) {
  if (!record) return;
  const auto add = [&]<typename T>(std::vector<T>& list) {
    if (CollectionOf(record->key) == api::ResourceOf<T>().stored_as)
      api::Decode(api::WithoutManagedFields(record->value), list.emplace_back());
  };
  add(objects.cluster_roles);
  add(objects.cluster_bindings);
  add(objects.roles);
  add(objects.bindings);
}

void UpdateRbacPolicy(RbacPolicy& policy, std::span<const storage::Event> changes) {
  RbacObjects removed;
  RbacObjects added;
  for (const storage::Event& change : changes) {
    AddRbacObject(change.before, removed);
    AddRbacObject(change.after, added);
  }
  policy.Replace(removed, std::move(added));
}

// A test suite starts many clusters, and most with the same roles and bindings. So the last such policy is kept.
RbacPolicy FirstRbacPolicy(std::span<const storage::Event> creations) {
  struct Kept {
    std::mutex mutex;
    std::string digest;
    RbacPolicy policy;
  };
  static auto* const kept = new Kept;
  std::string contents;
  for (const storage::Event& creation : creations) {
    api::wire::AppendDelimited(contents, 1, creation.key());
    api::wire::AppendDelimited(contents, 2,
                               api::WithResourceVersion(api::WithIdentity(creation.after->value, "", {}), 0));
  }
  std::string digest = net::Sha256(contents);
  const std::lock_guard lock(kept->mutex);
  if (digest != kept->digest) {
    RbacPolicy policy;
    UpdateRbacPolicy(policy, creations);
    kept->policy = policy;
    kept->digest = std::move(digest);
  }
  return kept->policy;
}

IncrementalView<RbacPolicy>::Update RbacPolicyUpdater() {
  return [first = true](RbacPolicy& policy, std::span<const storage::Event> changes) mutable {
    if (!first) return UpdateRbacPolicy(policy, changes);
    policy = FirstRbacPolicy(changes);
    first = false;
  };
}

Error AccessRefusal(const client::Identity& user, const AuthorizerAttributes& attributes) {
  if (!attributes.path.empty()) {
    return Fail(Reason::kForbidden, "forbidden: User {:?} cannot {} path {:?}", user.name, attributes.verb,
                attributes.path);
  }
  std::string resource(attributes.resource);
  if (!attributes.subresource.empty()) resource.append("/").append(attributes.subresource);
  const std::string scope = attributes.namespace_name.empty()
                                ? "at the cluster scope"
                                : fmt::format("in the namespace {:?}", attributes.namespace_name);
  return api::Forbidden({std::string(attributes.group), "", std::string(attributes.resource)}, attributes.name,
                        fmt::format("User {:?} cannot {} resource {:?} in API group {:?} {}", user.name,
                                    attributes.verb, resource, attributes.group, scope));
}

}  // namespace

RbacAuthorizer::RbacAuthorizer(Registry& registry)
    : store_(registry.store()), policy_(store_, RbacPrefixes(), RbacPolicyUpdater()) {}

Result<> RbacAuthorizer::Authorize(const client::Identity& user, const AuthorizerAttributes& attributes) {
  if (IsAdministrator(user) || policy()->Allows(user, attributes)) return {};
  // The grant may have been written through another server a moment ago.
  SKIFF_TRY(store_.CatchUp());
  if (policy()->Allows(user, attributes)) return {};
  return AccessRefusal(user, attributes);
}

Result<client::Identity> RbacAuthorizer::Impersonate(const client::Identity& user, const client::Identity& wanted) {
  constexpr std::string_view kVerb = "impersonate";
  constexpr std::string_view kDetails = "authentication.k8s.io";
  const std::optional<ServiceAccountName> account = ServiceAccountName::OfUser(wanted.name);
  const AuthorizerAttributes to_be =
      account ? AuthorizerAttributes{kVerb, "", "serviceaccounts", "", account->namespace_name, account->name}
              : AuthorizerAttributes{kVerb, "", "users", "", "", wanted.name};
  SKIFF_TRY(Authorize(user, to_be));
  for (const std::string& group : wanted.groups) SKIFF_TRY(Authorize(user, {kVerb, "", "groups", "", "", group}));
  for (const auto& [key, value] : wanted.extra)
    SKIFF_TRY(Authorize(user, {kVerb, kDetails, "userextras", key, "", value}));
  if (!wanted.uid.empty()) SKIFF_TRY(Authorize(user, {kVerb, kDetails, "uids", "", "", wanted.uid}));

  client::Identity identity = wanted;
  if (account && identity.groups.empty()) identity.groups = account->Groups();
  constexpr std::string_view kStrangers = "system:unauthenticated";
  if (!Contains(identity.groups, kAuthenticatedGroup) && !Contains(identity.groups, kStrangers)) {
    identity.groups.emplace_back(identity.name == "system:anonymous" ? kStrangers : kAuthenticatedGroup);
  }
  return identity;
}

}  // namespace skiff::apiserver
