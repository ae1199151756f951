#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <filesystem>
#include <set>

#include "base/clock.h"
#include "e2e/bench/manifests.h"
#include "e2e/crash/testing/processes.h"

namespace skiff::crash {
namespace {

using testing::HasSubstr;

class BackupTest : public testing::Test {
 protected:
  static Finished Run(const std::string& command, Server& server, const std::string& file) {
    return RunSkiff({command, "--kubeconfig", server.launch().kubeconfig(), file});
  }

  void Move(Server& from, Server& to) {
    ASSERT_EQ(Run("backup", from, file_).status, 0);
    const Finished restored = Run("restore", to, file_);
    ASSERT_EQ(restored.status, 0) << restored.output;
    for (const api::ResourceId& resource : {kConfigMaps, bench::kDeployments, bench::kPods}) {
      EXPECT_EQ(Listed(to, resource, "metadata.uid"), Listed(from, resource, "metadata.uid"));
    }
    EXPECT_TRUE(Listed(to, kConfigMaps, "data.text") == Listed(from, kConfigMaps, "data.text"));
  }

  const TemporaryFolder folder_ = *TemporaryFolder::Create();
  const std::string file_ = folder_.path() / "cluster.backup";
};

TEST_F(BackupTest, MovesAClusterLargerThanOneRequestToEtcdAndBack) {
  const storage::EtcdCluster etcd(1);
  Server local("up");
  for (int i = 0; i < 5; ++i) local.api().Send(ConfigMapCreation(std::to_string(i), 900'000)).value();
  local.api().Send(bench::Creation(bench::kDeployments, "default", bench::DeploymentManifest("web", 3))).value();
  local.api().AwaitRollouts("default", 1).value();

  Server shared("up", EtcdFlags(etcd));
  shared.api().Send(ConfigMapCreation("not-in-the-backup")).value();
  Move(local, shared);
  shared.launch().Restart(SIGTERM).value();  // It must still have its own credentials.
  shared.api().Send(bench::ImageChange("default", "web", 2)).value();
  shared.api().AwaitRollouts("default", 1).value();
  shared.api().Control("POST", "settle").value();
  Move(shared, local);
}

TEST_F(BackupTest, ABadFileIsNamedAndChangesNothing) {
  Server server("up");
  ASSERT_EQ(Run("backup", server, file_).status, 0);
  server.api().Send(ConfigMapCreation("kept")).value();
  const std::string whole = *ReadFile(file_);
  for (const std::string& bad : {std::string(), std::string("kind: List"), whole.substr(0, whole.size() / 2)}) {
    WritePrivateFile(file_, bad).value();
    const Finished refused = Run("restore", server, file_);
    EXPECT_EQ(refused.status, 1);
    EXPECT_THAT(refused.output, HasSubstr(file_));
  }
  std::filesystem::resize_file(file_, (size_t{1} << 30) + 1);
  EXPECT_THAT(Run("restore", server, file_).output, HasSubstr("a file of up to 1024 MiB"));
  EXPECT_TRUE(Listed(server, kConfigMaps, "metadata.uid").contains("kept"));

  WritePrivateFile(file_, whole).value();
  server.launch().process().Stop(SIGTERM);
  EXPECT_EQ(Run("backup", server, file_).status, 1);
  EXPECT_EQ(*ReadFile(file_), whole);
}

// Each kill comes a little later than the last, until one comes too late.
TEST_F(BackupTest, AKillInMidRestoreLeavesTheOldObjectsOrTheNew) {
  const storage::EtcdCluster etcd(1);
  const auto fill = [](Server& server, std::string_view stem) {
    Loop().Spawn([&] {
      ForEachConcurrently(
          600, 32, [&](size_t i) { server.api().Send(ConfigMapCreation(fmt::format("{}{}", stem, i), 3000)).value(); });
    });
    return Listed(server, kConfigMaps, "metadata.uid");
  };
  Server source("apiserver", {"--storage=memory"});
  const auto wanted = fill(source, "new");
  ASSERT_EQ(Run("backup", source, file_).status, 0);
  for (const std::vector<std::string>& flags : {std::vector<std::string>(), EtcdFlags(etcd)}) {
    Server server("apiserver", flags);
    const auto old = fill(server, "old");
    auto held = old;
    for (std::chrono::milliseconds delay(20); held == old; delay = delay * 5 / 4) {
      const auto restoring = *ChildProcess::Start(
          Skiff({"restore", "--kubeconfig", server.launch().kubeconfig(), file_}), folder_.path() / "log");
      SleepUntil(After(delay));
      restoring->Stop(SIGKILL);
      server.launch().Restart(SIGKILL).value();
      held = Listed(server, kConfigMaps, "metadata.uid");
    }
    EXPECT_TRUE(held == wanted) << held.size() << " objects";
  }
}

// As the server would stamp a new object.
std::string TimeOn(Server& server) {
  const api::Json created =
      *server.api().Fetch(bench::Creation(kConfigMaps, "default", R"({"metadata":{"generateName":"time"}})"));
  return std::string(api::TextAt(created, "metadata.creationTimestamp"));
}

TEST_F(BackupTest, AnAdvancedClockOutlastsAKillAndAMove) {
  for (const std::string mode : {"--clock=manual", "--clock=real"}) {
    const std::string goal = FormatTime(Clock().Now() + std::chrono::hours(23));
    Server local("up", {mode});
    local.api().Control("POST", "clock/advance", R"({"by":"24h"})").value();
    local.launch().Restart(SIGKILL).value();
    ASSERT_EQ(Run("backup", local, file_).status, 0);
    EXPECT_GT(TimeOn(local), goal) << mode;

    const storage::EtcdCluster etcd(1);
    std::vector<std::string> flags = EtcdFlags(etcd);
    flags.push_back(mode);
    Server first("up", flags);
    Server second("apiserver", EtcdFlags(etcd));
    ASSERT_EQ(Run("restore", first, file_).status, 0);
    EXPECT_GT(TimeOn(second), goal) << mode;
    first.launch().Restart(SIGKILL).value();
    EXPECT_GT(TimeOn(first), goal) << mode;
  }
}

// Version 0.1.0 stored no clock. This backup was made on one that stood in 2030.
TEST_F(BackupTest, DataWithoutAClockMovesItOnToItsLatestWrite) {
  Server server("apiserver");
  ASSERT_EQ(Run("restore", server, "e2e/crash/format-1/workloads.backup").status, 0);
  EXPECT_GE(TimeOn(server), "2030");

  const auto manager = *ChildProcess::Start(Skiff({"controller-manager", "--kubeconfig", server.launch().kubeconfig()}),
                                            folder_.path() / "log");
  server.api().Send(bench::NamespaceCreation("later")).value();
  server.api().Send(bench::Creation(bench::kDeployments, "later", bench::DeploymentManifest("web", 1))).value();
  server.api().AwaitRollouts("later", 1).value();
  EXPECT_GE(Listed(server, bench::kPods, "status.startTime", "later").begin()->second, "2030");
}

// Every later release must pass these two. The files in format-1 are never to be made again.
class FormatOneTest : public BackupTest {
 protected:
  static void ExpectItsObjects(Server& server) {
    EXPECT_EQ(Listed(server, kConfigMaps, "data.colour").at("settings"), "blue");
    EXPECT_EQ(Listed(server, {"example.com", "v1", "widgets"}, "spec.size").at("first"), "large");
    EXPECT_EQ(Listed(server, {"storage.k8s.io", "v1", "storageclasses"}, "provisioner", "").at("standard"),
              "node.skiff/volumes");
    EXPECT_EQ(Listed(server, {"scheduling.k8s.io", "v1", "priorityclasses"}, "metadata.uid", "").size(), 2U);
    EXPECT_TRUE(Listed(server, {"rbac.authorization.k8s.io", "v1", "clusterroles"}, "metadata.uid", "")
                    .contains("system:controller:job-controller"));
    const auto pods = Listed(server, bench::kPods, "metadata.uid");
    EXPECT_EQ(pods.size(), 2U);
    server.api().Control("POST", "settle").value();
    EXPECT_EQ(Listed(server, bench::kPods, "metadata.uid"), pods);

    client::Request undo = bench::Creation(bench::kDeployments, "default", R"({"name":"web"})");
    undo.name = "web";
    undo.subresource = "rollback";
    EXPECT_THAT(api::JsonText(*server.api().Fetch(undo)), HasSubstr(R"("image":"web:1")"));
    server.api().AwaitRollouts("default", 1).value();
  }

  const std::filesystem::path stored_ = "e2e/crash/format-1";
  Server server_{"up"};
};

TEST_F(FormatOneTest, AFolderOpens) {
  server_.launch().process().Stop(SIGTERM);
  std::filesystem::remove_all(server_.launch().data() / "store");
  std::filesystem::copy(stored_ / "store", server_.launch().data() / "store");
  server_.launch().Restart(SIGTERM).value();
  ExpectItsObjects(server_);
}

TEST_F(FormatOneTest, ABackupIsRestored) {
  ASSERT_EQ(Run("restore", server_, stored_ / "backup").status, 0);
  ExpectItsObjects(server_);
}

// When these were stored no controller ran them, and much went unchecked: the Job "unchecked" has policies and labels
// that are refused now, the CronJob "nowhere" has no real time zone, and several statuses were written by hand.
TEST_F(BackupTest, WorkloadsThatWereOnlyStoredStartToRun) {
  Server server("up", {"--clock", "manual", "--seed", "2"});
  ASSERT_EQ(Run("restore", server, "e2e/crash/format-1/workloads.backup").status, 0);
  server.api().Control("POST", "clock/advance", R"({"by":"1h"})").value();

  const auto roles = Listed(server, {"rbac.authorization.k8s.io", "v1", "clusterroles"}, "metadata.uid", "");
  EXPECT_TRUE(roles.contains("system:aggregate-to-edit:set-rollback"));
  std::multiset<std::string> pods;
  for (const auto& [name, phase] : Listed(server, bench::kPods, "status.phase"))
    pods.insert(name.substr(0, name.find('-')) + " " + phase);
  EXPECT_THAT(pods, testing::ElementsAre("agent Running", "db Running", "db Running", "half Succeeded",
                                         "plain Succeeded", "report Succeeded"));
  const auto jobs = Listed(server, {"batch", "v1", "jobs"}, "status.completionTime");
  EXPECT_THAT(jobs.at("half-done"), testing::StartsWith("2030"));
  EXPECT_FALSE(jobs.contains("unchecked")) << "it has finished, and its time to live is over";
  EXPECT_THAT(Listed(server, {"apps", "v1", "statefulsets"}, "status.currentRevision").at("db"),
              testing::StartsWith("db-"));
}

}  // namespace
}  // namespace skiff::crash
