#pragma once

#include <memory>
#include <vector>

#include "api/codec.h"
#include "apiserver/auth/policy.h"
#include "apiserver/registry/cached_view.h"
#include "apiserver/registry/incremental_view.h"
#include "apiserver/registry/registry.h"

namespace skiff::apiserver {

// Decides by the stored roles and bindings, each of which is in force when its write returns. Members of
// system:masters may do anything, whatever is stored. Thread-safe.
class RbacAuthorizer final : public Authorizer {
 public:
  explicit RbacAuthorizer(Registry& registry);

  Result<> Authorize(const client::Identity& user, const AuthorizerAttributes& attributes) override;
  Result<client::Identity> Impersonate(const client::Identity& user, const client::Identity& wanted) override;

  std::shared_ptr<const RbacPolicy> policy() { return policy_.Get(); }

 private:
  storage::Store& store_;
  IncrementalView<RbacPolicy> policy_;
};

template <typename T>
std::vector<T> DecodeAllStored(const Registry& registry) {
  std::vector<T> objects;
  for (const Bytes& bytes : registry.ReadAll(api::ResourceOf<T>())) api::Decode(*bytes, objects.emplace_back());
  return objects;
}

}  // namespace skiff::apiserver
