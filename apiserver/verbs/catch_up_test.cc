#include <gtest/gtest.h>

#include <utility>

#include "apiserver/testing/served_kinds.h"
#include "storage/backend.h"

namespace skiff::apiserver {
namespace {

// As on etcd, what another server has written arrives only when it is waited for.
class LaggingBackend final : public storage::Backend {
 public:
  Result<> Start(storage::Replica& replica) override { return memory_->Start(replica); }
  Result<storage::Event> Write(storage::Mutation mutation) override { return memory_->Write(std::move(mutation)); }
  Result<> CatchUp() override {
    ++round_trips;
    for (storage::Mutation& mutation : std::exchange(unseen, {})) SKIFF_TRY(Write(std::move(mutation)));
    return {};
  }

  std::vector<storage::Mutation> unseen;
  int round_trips = 0;

 private:
  const std::unique_ptr<storage::Backend> memory_ = storage::MemoryBackend();
};

class CatchUpTest : public testing::Test {
 protected:
  CatchUpTest() {
    apiserver::SetUp(registry_, {"admin-token", "signing-key", "10.96.0.0/16"});
    Bootstrap(registry_, "10.96.0.0/16").value();
  }

  Result<client::Response> Create(client::Identity user, api::ResourceId resource, std::string yaml) {
    Call call{std::move(user), {client::Verb::kCreate, std::move(resource), "default"}};
    call.request.format = client::BodyFormat::kYaml;
    call.request.body = std::move(yaml);
    return registry_.Serve(call);
  }

  Clock clock_;
  Random random_{1};
  LaggingBackend* const backend_ = new LaggingBackend();  // The store owns it.
  const std::unique_ptr<storage::Store> store_ =
      *storage::Store::Open(std::unique_ptr<storage::Backend>(backend_), {.stamp = api::WithResourceVersion});
  Registry registry_{*store_, clock_, random_, {.shared_store = true}};
};

TEST_F(CatchUpTest, ABindingRevokedElsewhereNoLongerWorks) {
  const client::Response binding = *Create(ApiServerIdentity(), {"rbac.authorization.k8s.io", "v1", "rolebindings"},
                                           "{metadata: {name: b}, roleRef: {kind: ClusterRole, name: edit}, "
                                           "subjects: [{kind: User, name: ann}]}");
  Call list{{"ann"}, {client::Verb::kList, {"", "v1", "secrets"}, "default"}};
  backend_->round_trips = 0;
  Call again = list;
  EXPECT_TRUE(registry_.Serve(list).ok());
  EXPECT_EQ(backend_->round_trips, 1);
  backend_->unseen = {{"rolebindings.rbac.authorization.k8s.io/default/b", binding.revision}};
  again.request.list.resource_version = "0";
  EXPECT_TRUE(registry_.Serve(again).Is(Reason::kForbidden));
}

TEST_F(CatchUpTest, ACreationMeetsTheAdmissionThatWasSetUpElsewhere) {
  const std::string key = "limitranges/default/small";
  Create(ApiServerIdentity(), {"", "v1", "limitranges"},
         "{metadata: {name: small}, spec: {limits: [{type: Container, max: {cpu: 1}}]}}")
      .value();
  const storage::RecordPtr range = store_->Get(key);
  store_->Write({key, range->revision}).value();
  backend_->unseen = {{key, 0, range->value}};
  EXPECT_TRUE(Create(ApiServerIdentity(), {"", "v1", "pods"},
                     "{metadata: {name: a}, spec: {containers: [{name: a, image: a, resources: {limits: {cpu: 2}}}]}}")
                  .Is(Reason::kForbidden));
}

}  // namespace
}  // namespace skiff::apiserver
