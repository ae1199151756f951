// Endpoints, ServiceAccounts and ReplicationControllers, in a whole cluster.

#include "client/kubeconfig.h"
#include "controllers/endpoints/controller.h"
#include "controllers/manager.h"
#include "e2e/tests/testing/budgets.h"
#include "e2e/tests/testing/matchers.h"
#include "e2e/tests/testing/workloads.h"
#include "proto/authentication/v1/authentication.pb.h"
#include "proto/core/v1/config.pb.h"
#include "proto/core/v1/namespace.pb.h"
#include "proto/core/v1/replication_controller.pb.h"
#include "proto/core/v1/service.pb.h"
#include "proto/discovery/v1/endpoint_slice.pb.h"

namespace skiff::e2e {
namespace {

constexpr char kWebService[] =
    "{apiVersion: v1, kind: Service, metadata: {name: web}, spec: {selector: {app: web}, ports: [{port: 80}]}}";

TEST(EndpointsInClusterTest, FollowAServicesPodsRestAndGoWithIt) {
  harness::Cluster cluster;
  const auto slices = cluster.Objects<discovery::v1::EndpointSlice>();
  const auto endpoints = cluster.Objects<core::v1::Endpoints>();
  cluster.Apply(kWebService).value();
  ApplyReplicas(cluster, "Deployment", "web", 120);
  cluster.controls().Settle().value();
  SetImage(cluster, "web", "app:2").value();
  cluster.controls().Settle().value();
  const discovery::v1::EndpointSlice first = slices.List()->at(0);
  EXPECT_EQ(first.endpoints_size() + slices.List()->at(1).endpoints_size(), 120);
  EXPECT_EQ(endpoints.Get("web")->subsets(0).addresses_size(), 120);
  EXPECT_TRUE(Ok(cluster.pods().Get(first.endpoints(0).target_ref().name())));

  cluster.RestartControllers();
  EXPECT_THAT(cluster.controls().Step("endpoints")->actions(), IsEmpty());
  cluster.Objects<core::v1::Service>().Delete("web").value();
  cluster.controls().Settle().value();
  EXPECT_THAT(slices.List().value(), IsEmpty());
  EXPECT_THAT(endpoints.List().value(), IsEmpty());
}

TEST(EndpointsInClusterTest, ANodeCanKeepTheSlicesAloneWhereTheControllerIsOff) {
  Options options = harness::Deterministic();
  options.controllers = "*,-endpoints";
  harness::Cluster cluster(options);
  cluster.Apply(kWebService).value();
  ApplyReplicas(cluster, "Deployment", "web", 2);
  cluster.controls().Settle().value();
  Loop().Spawn([&] {
    Clock clock;
    const auto manager =
        controllers::Manager::StartOnThisLoop(cluster.client(), clock, {controllers::EndpointSliceDescriptor()});
    EXPECT_TRUE(Ok(manager->Settle(After(10s))));
  });
  EXPECT_EQ(cluster.Objects<discovery::v1::EndpointSlice>().List()->at(0).endpoints_size(), 2);
  EXPECT_THAT(cluster.Objects<core::v1::Endpoints>().List().value(), IsEmpty());
}

TEST(EndpointsInClusterTest, TheServersAddressAndAuthorityArePublishedAndPutBack) {
  Options options = harness::Deterministic();
  options.serve = true;
  harness::Cluster cluster(options);
  const client::Kubeconfig config = client::LoadKubeconfig(cluster.kubeconfig()).value();
  const auto slices = cluster.Objects<discovery::v1::EndpointSlice>();
  const auto maps = cluster.Objects<core::v1::ConfigMap>();
  slices.Delete("kubernetes").value();
  maps.Patch("kube-root-ca.crt", R"({"data": {"ca.crt": "another"}, "immutable": true})").value();
  cluster.controls().Settle().value();
  const discovery::v1::EndpointSlice slice = slices.Get("kubernetes").value();
  EXPECT_EQ(fmt::format("https://{}:{}", slice.endpoints(0).addresses(0), slice.ports(0).port()), config.server);
  EXPECT_EQ(maps.Get("kube-root-ca.crt")->data().at("ca.crt"), config.ca_pem);
}

class TokenSecretTest : public ::testing::Test {
 protected:
  TokenSecretTest() {
    cluster_.Apply("{apiVersion: v1, kind: Namespace, metadata: {name: shop}}").value();
    cluster_
        .Apply(
            "{apiVersion: v1, kind: ServiceAccount, metadata: {name: robot, namespace: shop}, secrets: [{name: key}]}")
        .value();
    cluster_
        .Apply(R"({apiVersion: v1, kind: Secret, type: kubernetes.io/service-account-token,
                   metadata: {name: key, namespace: shop, annotations: {kubernetes.io/service-account.name: robot}}})")
        .value();
    cluster_.controls().Advance(24h * 3650).value();
    review_.mutable_spec()->set_token(secrets_.Get("key")->data().at("token"));
  }

  std::string Bearer() {
    return cluster_.Objects<authentication::v1::TokenReview>().Create(review_)->status().user().username();
  }

  harness::Cluster cluster_;
  client::Typed<core::v1::Secret> secrets_ = cluster_.Objects<core::v1::Secret>("shop");
  client::Typed<core::v1::ServiceAccount> accounts_ = cluster_.Objects<core::v1::ServiceAccount>("shop");
  authentication::v1::TokenReview review_;
};

TEST_F(TokenSecretTest, TheTokenLastsForYearsButNoLongerThanItsSecret) {
  EXPECT_EQ(Bearer(), "system:serviceaccount:shop:robot");
  secrets_.Delete("key").value();
  cluster_.controls().Settle().value();
  EXPECT_EQ(Bearer(), "");
  EXPECT_THAT(accounts_.Get("robot")->secrets(), IsEmpty());
}

TEST_F(TokenSecretTest, TheSecretDoesNotPassToANewAccountOfTheSameName) {
  accounts_.Delete("robot").value();
  cluster_.Apply("{apiVersion: v1, kind: ServiceAccount, metadata: {name: robot, namespace: shop}}").value();
  cluster_.controls().Settle().value();
  EXPECT_THAT(secrets_.List().value(), IsEmpty());
}

TEST_F(TokenSecretTest, NothingIsPutBackIntoANamespaceThatIsBeingDeleted) {
  EXPECT_THAT(cluster_.Objects<core::v1::ConfigMap>("shop").List().value(), SizeIs(1));
  cluster_.Objects<core::v1::Namespace>().Delete("shop").value();
  cluster_.controls().Settle().value();
  EXPECT_TRUE(cluster_.Objects<core::v1::Namespace>().Get("shop").Is(Reason::kNotFound));
  EXPECT_THAT(cluster_.Objects<core::v1::ConfigMap>("shop").List().value(), IsEmpty());
  EXPECT_THAT(accounts_.List().value(), IsEmpty());
}

TEST(ReplicationControllerTest, KeepsItsPodsAndReleasesThemWhenItsSelectorChanges) {
  harness::Cluster cluster;
  const auto controllers = cluster.Objects<core::v1::ReplicationController>();
  ApplyReplicas(cluster, "ReplicationController", "web", 1);
  controllers.Scale("web", 3).value();
  cluster.controls().Settle().value();
  EXPECT_EQ(controllers.Get("web")->status().available_replicas(), 3);

  controllers.Patch("web", R"({"spec": {"selector": {"v": "2"}, "template": {"metadata": {"labels": {"v": "2"}}}}})")
      .value();
  cluster.controls().Settle().value();
  EXPECT_THAT(cluster.pods().List("v=2").value(), SizeIs(3));
  EXPECT_THAT(cluster.pods().List("!v")->at(2).metadata().owner_references(), IsEmpty());
}

}  // namespace
}  // namespace skiff::e2e
