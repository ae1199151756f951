#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <array>
#include <chrono>
#include <functional>
#include <set>
#include <tuple>

#include "e2e/bench/manifests.h"
#include "e2e/crash/testing/witness.h"

namespace skiff::crash {
namespace {

using bench::kDeployments;
using testing::IsEmpty;

// Three etcd members and two API servers, each server with a controller manager of its own.
class SharedEtcdTest : public testing::Test {
 protected:
  static constexpr size_t kReplicas = 8;

  std::vector<std::string> ServerFlags() const {
    std::vector<std::string> flags = EtcdFlags(etcd_);
    flags.emplace_back("--service-cluster-ip-range=10.96.0.0/26");
    return flags;
  }

  void StartManager(size_t index, const std::string& flag = "--leader-elect=true") {
    bench::Launch& server = servers_[index].launch();
    managers_[index] = *ChildProcess::Start(Skiff({"controller-manager", flag, "--kubeconfig", server.kubeconfig()}),
                                            server.data() / "manager.log");
  }

  // Pods take a moment to be ready, so that a rollout has a middle.
  void Deploy() {
    api::Json web = *api::ParseJson(bench::DeploymentManifest("web", kReplicas));
    web.at_pointer("/spec/template/metadata").as_object()["annotations"] = {{"sim.skiff/ready-after", "100ms"}};
    servers_[0].api().Send(bench::Creation(kDeployments, "default", api::JsonText(web))).value();
    AwaitImage(servers_[1], 1);
  }

  // Only a leader can have finished the last rollout, so the Lease names one.
  size_t Leader() {
    const api::Json lease = *Insist(
        servers_[0],
        {client::Verb::kGet, {"coordination.k8s.io", "v1", "leases"}, "kube-system", "skiff-controller-manager"});
    return api::TextAt(lease, "spec.holderIdentity").find(fmt::format("_{}_", managers_[0]->pid())) ==
           std::string::npos;
  }

  static void Await(Server& server, const std::function<bool(const api::Json&)>& holds) {
    const Deadline give_up_at = After(std::chrono::minutes(2));
    while (!holds(*Insist(server, {client::Verb::kGet, kDeployments, "default", "web"}))) {
      if (std::chrono::steady_clock::now() > give_up_at) Fatal("the rollout is stuck");
      SleepUntil(After(std::chrono::milliseconds(10)));
    }
  }

  static bool IsObserved(const api::Json& web) {
    return api::IntegerAt(web, "status.observedGeneration") == api::IntegerAt(web, "metadata.generation");
  }

  static void AwaitImage(Server& server, size_t version) {
    Await(server, [&](const api::Json& web) {
      const auto is_whole = [&](std::string_view count) { return api::IntegerAt(web, count) == kReplicas; };
      return IsObserved(web) && is_whole("status.replicas") && is_whole("status.updatedReplicas") &&
             is_whole("status.availableReplicas");
    });
    const api::Json web = *Insist(server, {client::Verb::kGet, kDeployments, "default", "web"});
    EXPECT_EQ(api::TextAt(api::ArrayAt(web, "spec.template.spec.containers").at(0), "image"),
              fmt::format("example.com/web:{}", version));
  }

  // `kill` strikes once the controllers have begun, and returns a server that still runs. `revive` follows the end.
  void RollOutAndBack(const std::function<Server&()>& kill, const std::function<void()>& revive) {
    const api::Json before = *Insist(servers_[0], {client::Verb::kGet, kDeployments, "default", "web"});
    const int64_t revision = std::stoll(
        std::string(before.at("metadata").at("annotations").at("deployment.kubernetes.io/revision").as_string()));
    client::Request undo = bench::Creation(kDeployments, "default",
                                           fmt::format(R"({{"name":"web","rollbackTo":{{"revision":{}}}}})", revision));
    undo.name = "web";
    undo.subresource = "rollback";
    for (const auto& [request, version] : {std::pair(bench::ImageChange("default", "web", 2), 2), std::pair(undo, 1)}) {
      // A rollback that is sent again after a lost reply finds its revision renumbered. The image tells if it worked.
      const Result<api::Json> reply = Insist(servers_[0], request);
      if (!reply.Is(Reason::kInvalid)) reply.value();
      Await(servers_[1], IsObserved);
      AwaitImage(kill(), version);
      revive();
    }
  }

  void Survive(int times, const std::function<Server&()>& kill, const std::function<void()>& revive) {
    StartManager(0);
    StartManager(1);
    Deploy();
    Witness witness({&servers_[0], &servers_[1]});
    for (int i = 0; i < times; ++i) RollOutAndBack(kill, revive);
    EXPECT_THAT(witness.Testify(), IsEmpty());
  }

  storage::EtcdCluster etcd_{3};
  std::array<Server, 2> servers_ = {Server("apiserver", ServerFlags()), Server("apiserver", ServerFlags())};
  std::array<std::unique_ptr<ChildProcess>, 2> managers_;
};

TEST_F(SharedEtcdTest, SurvivesTheLossOfEachEtcdMember) {
  size_t victim = 0;
  const auto kill = [&]() -> Server& {
    etcd_.member(++victim % 3).Stop(SIGKILL);
    return servers_[0];
  };
  Survive(2, kill, [&] { etcd_.Restart(victim % 3); });
}

TEST_F(SharedEtcdTest, SurvivesTheLossOfTheLeadersApiServer) {
  size_t victim = 0;
  const auto kill = [&]() -> Server& {
    servers_[victim = Leader()].launch().process().Stop(SIGKILL);
    return servers_[1 - victim];
  };
  Survive(1, kill, [&] { servers_[victim].launch().Restart(SIGKILL).value(); });
}

TEST_F(SharedEtcdTest, SurvivesTheLossOfTheLeader) {
  size_t victim = 0;
  const auto kill = [&]() -> Server& {
    managers_[victim = Leader()].reset();
    return servers_[0];
  };
  Survive(1, kill, [&] { StartManager(victim); });
}

TEST_F(SharedEtcdTest, TwoManagersActiveAtOnceConverge) {
  StartManager(0, "--leader-elect=false");
  StartManager(1, "--leader-elect=false");
  Deploy();
  RollOutAndBack([&]() -> Server& { return servers_[0]; }, [] {});
  Await(servers_[0],
        [&](const api::Json&) { return Listed(servers_[1], bench::kPods, "metadata.uid").size() == kReplicas; });
  EXPECT_EQ(Listed(servers_[0], {"apps", "v1", "replicasets"}, "metadata.uid").size(), 2U);
}

TEST_F(SharedEtcdTest, AWriteThroughOneServerIsReadThroughTheOtherWithTheSameCredentials) {
  client::Kubeconfig first = *client::LoadKubeconfig(servers_[0].launch().kubeconfig());
  first.server = client::LoadKubeconfig(servers_[1].launch().kubeconfig())->server;
  const auto second = *bench::HttpsDriver::Connect(first);
  for (int i = 0; i < 50; ++i) {
    const api::Json created = *servers_[0].api().Fetch(ConfigMapCreation(std::to_string(i)));
    EXPECT_EQ(*second->Fetch({client::Verb::kGet, kConfigMaps, "default", std::to_string(i)}), created);
  }
}

// Forty of the range's sixty-odd addresses are drawn at once, and every node port is asked for through both servers.
TEST_F(SharedEtcdTest, AddressesAndNodePortsStayUnique) {
  std::multiset<std::string> addresses;
  std::multiset<size_t> ports;
  Loop().Spawn([&] {
    ForEachConcurrently(80, 16, [&](size_t i) {
      const std::string service = fmt::format(
          R"({{"metadata":{{"name":"s{}"}},"spec":{{"type":"NodePort","ports":[{{"port":80,"nodePort":{}}}]}}}})", i,
          30000 + i / 2);
      const Result<api::Json> created =
          servers_[i % 2].api().Fetch(bench::Creation(bench::kServices, "default", service));
      if (created.Is(Reason::kInvalid)) return;
      ASSERT_TRUE(created.ok()) << created.error().message;
      addresses.emplace(api::TextAt(*created, "spec.clusterIP"));
      ports.insert(i / 2);
    });
  });
  EXPECT_EQ(ports.size(), 40U);
  EXPECT_EQ(std::set(ports.begin(), ports.end()).size(), 40U);
  EXPECT_EQ(std::set(addresses.begin(), addresses.end()).size(), 40U);
}

TEST(WitnessTest, CatchesServersThatShareNoStore) {
  Server first("apiserver", {"--storage=memory"});
  Server second("apiserver", {"--storage=memory"});
  EXPECT_THAT(Witness({&first, &second}).Testify(), testing::Contains("an acknowledged write is lost"));
}

TEST(EtcdQuotaTest, AServerStartsOverItAndDeletes) {
  const storage::EtcdCluster etcd(1, {"--quota-backend-bytes=4000000"});
  Server first("apiserver", EtcdFlags(etcd));
  Result<> created;
  for (int i = 0; created.ok(); ++i) created = first.api().Send(ConfigMapCreation(std::to_string(i), 500'000));
  EXPECT_TRUE(created.Is(Reason::kServiceUnavailable));
  while (first.api().Send(ConfigMapCreation("small")).ok()) {  // etcd may raise its alarm a moment after it refuses.
    std::ignore = first.api().Send({client::Verb::kDelete, kConfigMaps, "default", "small"});
  }

  Server second("up", EtcdFlags(etcd));
  second.api().Send({client::Verb::kDeleteCollection, kConfigMaps, "default"}).value();
  EXPECT_TRUE(Listed(first, kConfigMaps, "metadata.uid").empty());
}

}  // namespace
}  // namespace skiff::crash
