// The gRPC client against the gRPC front.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <optional>

#include "base/file.h"
#include "client/grpc/channel.h"
#include "client/grpc/connection.h"
#include "e2e/tests/testing/workloads.h"
#include "net/tls/certificates.h"
#include "proto/core/v1/config.pb.h"
#include "proto/rpc/sets_and_jobs.pb.h"
#include "proto/rpc/workloads.pb.h"

namespace skiff::e2e {
namespace {

using client::Verb;
using ::testing::HasSubstr;

class GrpcTest : public ::testing::Test {
 protected:
  static Options Served() {
    Options options = harness::Deterministic();
    options.serve = true;
    return options;
  }

  void Start(const Options& options) {
    cluster_.emplace(options);
    config_ = client::LoadKubeconfig(cluster_->kubeconfig()).value();
    connection_ = client::Connect(config_, "tester").value();
  }

  void SetUp() override { Start(Served()); }

  client::Client& remote() { return connection_->client(); }
  client::Typed<apps::v1::Deployment> deployments() { return {remote(), "default"}; }

  static std::vector<client::WatchEvent> Await(client::Watch& watch, size_t count) {
    std::vector<client::WatchEvent> events;
    while (events.size() < count) {
      for (client::WatchEvent& event : watch.Next(kNever).value()) events.push_back(std::move(event));
    }
    return events;
  }

  std::optional<harness::Cluster> cluster_;
  client::Kubeconfig config_;
  std::unique_ptr<client::Connection> connection_;
};

TEST_F(GrpcTest, GivesTheBytesThatTheInProcessClientDoes) {
  EXPECT_EQ(deployments().Create(DeploymentOf("web", 3))->metadata().managed_fields(0).manager(), "tester");
  ASSERT_TRUE(Ok(connection_->controls().Settle()));
  client::Request page = cluster_->pods().About(Verb::kList);
  page.list.limit = 2;
  const client::Response near = cluster_->client().Do(page).value();
  const client::Response far = remote().Do(page).value();
  ASSERT_EQ(far.items.size(), 2U);
  EXPECT_EQ(*far.items[1], *near.items[1]);
  EXPECT_EQ(std::tie(far.revision, far.continue_token, far.remaining_items, far.type.prototype),
            std::tie(near.revision, near.continue_token, near.remaining_items, near.type.prototype));
}

TEST_F(GrpcTest, CarriesWarningsReasonsAndCauses) {
  client::Request request = deployments().Carrying(Verb::kCreate, "", "", DeploymentOf("web", -1));
  EXPECT_EQ(remote().Do(request).error().details.causes.at(0).field, "spec.replicas");

  request = {Verb::kCreate, {"", "v1", "configmaps"}, "default"};
  request.format = client::BodyFormat::kYaml;
  request.body = "{metadata: {name: a}, colour: red}";
  request.reason = "to see → it arrive";
  const client::Response response = remote().Do(request).value();
  EXPECT_EQ(response.code, 201);
  EXPECT_THAT(response.warnings, ::testing::ElementsAre(HasSubstr("colour")));
  EXPECT_EQ(connection_->controls().History({})->items().rbegin()->reason(), request.reason);

  request.body.assign(4 << 20, ' ');
  EXPECT_TRUE(remote().Do(request).Is(Reason::kRequestEntityTooLarge));
}

TEST_F(GrpcTest, DiscoveryIsTheServersOwn) {
  const std::vector<api::Resource> far = remote().Discover().value();
  const std::vector<api::Resource> near = cluster_->client().Discover().value();
  ASSERT_EQ(far.size(), near.size());
  for (size_t i = 0; i < far.size(); ++i) {
    EXPECT_EQ(std::tie(far[i].id, far[i].type.prototype, far[i].stored_as, far[i].short_names, far[i].namespaced),
              std::tie(near[i].id, near[i].type.prototype, near[i].stored_as, near[i].short_names, near[i].namespaced));
    EXPECT_EQ(far[i].has_status(), near[i].has_status());
  }
}

TEST_F(GrpcTest, AWatchOutlastsDeadlinesAndEndsWhenCancelled) {
  client::Request request{Verb::kWatch, client::kEverything};
  request.list.resource_version = std::to_string(remote().Do(deployments().About(Verb::kList))->revision);
  const auto watch = remote().OpenWatch(request).value();
  EXPECT_TRUE(watch->Next(After({})).value().empty());
  ASSERT_TRUE(Ok(deployments().Create(DeploymentOf("web", 1))));
  ASSERT_TRUE(Ok(deployments().Delete("web")));
  const std::vector<client::WatchEvent> events = Await(*watch, 2);
  EXPECT_EQ(events[0].stored_as, "deployments.apps");
  EXPECT_EQ(events[1].type, client::EventType::kDeleted);
  EXPECT_LT(events[0].revision, events[1].revision);
  watch->Cancel();
  EXPECT_TRUE(watch->Next(kNever).Is(Reason::kServiceUnavailable));
}

TEST_F(GrpcTest, AWatcherThatDoesNotReadIsLeftBehind) {
  Options options = Served();
  options.history_bytes = 1 << 20;
  Start(options);
  const client::Typed<core::v1::ConfigMap> maps = cluster_->Objects<core::v1::ConfigMap>();
  const auto watch = remote().OpenWatch(maps.About(Verb::kWatch)).value();
  core::v1::ConfigMap map;
  map.mutable_metadata()->set_name("large");
  ASSERT_TRUE(Ok(maps.Create(map)));
  for (int i = 0; i < 400; ++i) {
    (*map.mutable_binary_data())["bytes"].assign(200 << 10, static_cast<char>(i));
    ASSERT_TRUE(Ok(maps.Update(map)));
  }
  Result<std::vector<client::WatchEvent>> events = watch->Next(kNever);
  while (events.ok()) events = watch->Next(kNever);
  EXPECT_TRUE(events.Is(Reason::kExpired)) << events.error().message;
}

TEST_F(GrpcTest, StoppingEndsStreamsAndLaterCallsNameTheAddress) {
  const auto watch = remote().OpenWatch(deployments().About(Verb::kWatch)).value();
  cluster_.reset();
  EXPECT_TRUE(watch->Next(kNever).Is(Reason::kServiceUnavailable));
  EXPECT_THAT(deployments().Get("web").error().message, HasSubstr(config_.grpc_address));
}

TEST_F(GrpcTest, ChecksWhoIsCalling) {
  client::Request request = deployments().About(Verb::kList);
  request.impersonate.name = "zoë";
  EXPECT_THAT(remote().Do(request).error().message, HasSubstr("User \"zoë\" cannot list"));
  EXPECT_TRUE(remote().OpenWatch(request).Is(Reason::kForbidden));

  config_.as_user = "zoë";
  EXPECT_TRUE(client::Connect(config_, "tester").value()->controls().Settle().Is(Reason::kForbidden));
  config_.token = "wrong";
  EXPECT_TRUE(client::Connect(config_, "tester").value()->client().Discover().Is(Reason::kUnauthorized));
}

TEST_F(GrpcTest, AClientCertificateNamesItsUser) {
  const net::KeyPair authority = net::CreateAuthority("clients").value();
  const TemporaryFolder folder = TemporaryFolder::Create().value();
  Options options = Served();
  options.client_ca_file = folder.path() / "ca.crt";
  WritePrivateFile(options.client_ca_file, authority.certificate, Durability::kUnsynced).value();
  Start(options);
  const auto list_as = [&](const net::KeyPair& issuer, const std::string& group) {
    const net::KeyPair pair = net::IssueClientCertificate(issuer, "ann", {group}).value();
    const client::Kubeconfig config{"", config_.grpc_address, config_.ca_pem, "", pair.certificate, pair.key};
    return client::Connect(config, "tester").value()->client().Do(deployments().About(Verb::kList));
  };
  EXPECT_TRUE(Ok(list_as(authority, "system:masters")));
  EXPECT_THAT(list_as(authority, "guests").error().message, HasSubstr("User \"ann\" cannot list"));
  EXPECT_FALSE(list_as(net::CreateAuthority("clients").value(), "system:masters").ok());
}

TEST_F(GrpcTest, EveryControlArrives) {
  client::Controls& controls = connection_->controls();
  ASSERT_TRUE(Ok(controls.SaveSnapshot("empty")));
  ASSERT_TRUE(Ok(controls.Pause("deployment")));
  ASSERT_TRUE(Ok(deployments().Create(DeploymentOf("web", 1))));
  EXPECT_EQ(controls.Step("deployment")->actions(0).resource(), "replicasets");
  ASSERT_TRUE(Ok(controls.Resume("deployment")));

  const Time start = cluster_->clock().Now();
  ASSERT_TRUE(Ok(controls.Advance(std::chrono::minutes(90))));
  EXPECT_EQ(cluster_->clock().Now() - start, std::chrono::minutes(90));

  v1::Fault fault;
  fault.set_effect("error");
  ASSERT_TRUE(Ok(controls.AddFault(fault)));
  EXPECT_TRUE(deployments().Get("web").Is(Reason::kInternalError));
  ASSERT_TRUE(Ok(controls.ClearFaults()));
  ASSERT_TRUE(Ok(controls.RestoreSnapshot("empty")));
  EXPECT_TRUE(deployments().Get("web").Is(Reason::kNotFound));
  ASSERT_TRUE(Ok(controls.DeleteSnapshot("empty")));
  EXPECT_TRUE(controls.State()->snapshots().empty());
}

TEST_F(GrpcTest, TheWorkloadServicesSpeakInTheirOwnMessages) {
  const auto channel = rpc::Channel::Open(config_, "tester").value();
  const auto events = channel->Start("Deployments/Watch", v1::WatchRequest(), {});
  v1::DeploymentRequest create;
  *create.mutable_object() = DeploymentOf("web", 1);
  apps::v1::Deployment created;
  ASSERT_TRUE(Ok(channel->Call("Deployments/Create", create, created, {})));
  EXPECT_EQ(created.metadata().namespace_(), "default");
  v1::DeploymentEvent event;
  ASSERT_TRUE(Ok(events->Read(event, kNever)));
  EXPECT_EQ(std::pair(event.type(), event.object().metadata().uid()), std::pair(v1::ADDED, created.metadata().uid()));

  v1::ScaleRequest resize;
  resize.set_name("web");
  autoscaling::v1::Scale scale;
  EXPECT_TRUE(channel->Call("Deployments/Scale", resize, scale, {}).Is(Reason::kBadRequest));
  resize.set_replicas(2);
  ASSERT_TRUE(Ok(channel->Call("Deployments/Scale", resize, scale, {})));
  resize.set_resource_version(created.metadata().resource_version());
  EXPECT_TRUE(channel->Call("Deployments/Scale", resize, scale, {}).Is(Reason::kConflict));

  ASSERT_TRUE(Ok(cluster_->controls().Settle()));
  v1::PodList pods;
  ASSERT_TRUE(Ok(channel->Call("Pods/List", v1::ListRequest(), pods, {})));
  EXPECT_EQ(pods.items_size(), 2);
  EXPECT_TRUE(channel->Call("Pods/Scale", resize, scale, {}).Is(Reason::kNotImplemented));
}

TEST_F(GrpcTest, SetsAndJobsHaveServicesToo) {
  const auto channel = rpc::Channel::Open(config_, "tester").value();
  const apps::v1::Deployment model = DeploymentOf("db", 1);
  v1::StatefulSetRequest write;
  *write.mutable_object()->mutable_metadata() = model.metadata();
  *write.mutable_object()->mutable_spec()->mutable_selector() = model.spec().selector();
  apps::v1::StatefulSet set;
  for (const auto& [method, image] : {std::pair("StatefulSets/Create", "app:1"), {"StatefulSets/Update", "app:2"}}) {
    *write.mutable_object()->mutable_spec()->mutable_template_() = DeploymentOf("db", 1, image).spec().template_();
    ASSERT_TRUE(Ok(channel->Call(method, write, set, {})));
    ASSERT_TRUE(Ok(cluster_->controls().Settle()));
  }
  v1::StatefulSetRollbackRequest undo;
  undo.mutable_rollback()->set_name("db");
  undo.mutable_rollback()->set_request_id("once");
  for (int attempt = 0; attempt < 2; ++attempt) {
    ASSERT_TRUE(Ok(channel->Call("StatefulSets/Rollback", undo, set, {})));
    EXPECT_EQ(set.spec().template_().spec().containers(0).image(), "app:1");
  }
  v1::ScaleRequest resize;
  resize.set_name("db");
  resize.set_replicas(2);
  autoscaling::v1::Scale scale;
  ASSERT_TRUE(Ok(channel->Call("StatefulSets/Scale", resize, scale, {})));
  EXPECT_EQ(cluster_->stateful_sets().Get("db")->spec().replicas(), 2);

  v1::GetRequest get;
  get.set_name("db");
  batch::v1::Job job;
  apps::v1::DaemonSet daemons;
  EXPECT_THAT(channel->Call("Jobs/Get", get, job, {}).error().message, HasSubstr("jobs.batch"));
  EXPECT_THAT(channel->Call("DaemonSets/Get", get, daemons, {}).error().message, HasSubstr("daemonsets.apps"));
}

}  // namespace
}  // namespace skiff::e2e
