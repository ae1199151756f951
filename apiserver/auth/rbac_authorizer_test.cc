#include "apiserver/auth/rbac_authorizer.h"

#include <gtest/gtest.h>

#include "api/codec.h"
#include "apiserver/registry/keys.h"
#include "storage/memory.h"

namespace skiff::apiserver {
namespace {

// A cluster in which one user has one verb.
class OneGrant {
 public:
  OneGrant(std::string_view user, std::string_view verb) {
    Put<rbac::v1::ClusterRoleBinding>(
        fmt::format("roleRef: {{kind: ClusterRole, name: only}}, subjects: [{{kind: User, name: {}}}]", user));
    Grant(verb);
  }

  void Grant(std::string_view verb) {
    Put<rbac::v1::ClusterRole>(fmt::format("rules: [{{verbs: [{}], apiGroups: ['*'], resources: ['*']}}]", verb));
  }

  bool Allows(const std::string& user, std::string_view verb) {
    return authorizer_.Authorize({user}, {verb, "", "pods"}).ok();
  }

 private:
  template <typename T>
  void Put(std::string_view fields) {
    const api::Resource& resource = api::ResourceOf<T>();
    const std::string key = KeyOf(resource, "", "only");
    const storage::RecordPtr before = store_->Get(key);
    const std::string text = fmt::format("{{metadata: {{name: only}}, {}}}", fields);
    store_->Write({key, before ? before->revision : 0, api::FromYamlText(resource.type, text).value()}).value();
  }

  const std::unique_ptr<storage::Store> store_ = storage::Store::Open(storage::MemoryBackend(), {}).value();
  Clock clock_;
  Random random_{1};
  Registry registry_{*store_, clock_, random_, {}};
  RbacAuthorizer authorizer_{registry_};
};

TEST(RbacAuthorizerTest, ClustersOfOneProcessDoNotShareGrants) {
  OneGrant first("ada", "get");
  OneGrant twin("ada", "get");
  ASSERT_TRUE(first.Allows("ada", "get"));
  ASSERT_TRUE(twin.Allows("ada", "get"));
  first.Grant("delete");
  EXPECT_FALSE(first.Allows("ada", "get"));
  EXPECT_FALSE(twin.Allows("ada", "delete"));
  EXPECT_FALSE(OneGrant("ada", "get").Allows("ada", "delete"));
  EXPECT_FALSE(OneGrant("ada", "list").Allows("ada", "get"));
  EXPECT_FALSE(OneGrant("bob", "list").Allows("ada", "list"));
}

}  // namespace
}  // namespace skiff::apiserver
