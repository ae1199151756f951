#include <gmock/gmock.h>

#include <filesystem>
#include <string>

#include "containers/testing/fake_engine.h"
#include "e2e/bench/manifests.h"
#include "e2e/crash/testing/processes.h"

namespace skiff::crash {
namespace {

// The exit status and the output.
std::string Down(const std::filesystem::path& data) {
  const Finished finished = RunSkiff({"down", "--data-dir", data});
  return fmt::format("{} {}", finished.status, finished.output);
}

TEST(Down, StopsARunningClusterAndKeepsItsData) {
  Server server("up");
  server.api().Fetch(ConfigMapCreation("kept")).value();
  EXPECT_EQ(Down(server.launch().data()), "0 Stopped the cluster\n");
  EXPECT_EQ(server.launch().process().Wait(), 0);
  EXPECT_EQ(Down(server.launch().data()), "0 The cluster was not running\n");
  server.launch().Restart(SIGTERM).value();
  EXPECT_TRUE(Listed(server, kConfigMaps, "metadata.uid").contains("kept"));
}

TEST(Down, RemovesTheContainersOfARunningOrAKilledCluster) {
  for (const bool killed : {false, true}) {
    containers::FakeEngine engine(containers::RealTimer());
    Server server("up", {"--node=containers", "--container-host", engine.options().container_host});
    constexpr char kPod[] =
        R"({"metadata": {"name": "web"}, "spec": {"containers": [{"name": "app", "image": "app:1"}]}})";
    server.api().Fetch(bench::Creation({"", "v1", "pods"}, "default", kPod)).value();
    ASSERT_EQ(engine.Until("start app"), "start sandbox, start app");
    if (killed) server.launch().process().Stop(SIGKILL);
    EXPECT_EQ(
        Down(server.launch().data()),
        fmt::format("0 {}; containers removed: 3\n", killed ? "The cluster was not running" : "Stopped the cluster"));
    EXPECT_THAT(engine.Containers(), ::testing::IsEmpty());
    EXPECT_TRUE(std::filesystem::is_empty(server.launch().data() / "pods"));
  }
}

TEST(Down, LeavesAloneAFolderThatIsNoCluster) {
  const TemporaryFolder folder = TemporaryFolder::Create().value();
  EXPECT_EQ(Down(folder.path()), "0 The cluster was not running\n");
  const std::filesystem::path missing = folder.path() / "missing";
  EXPECT_EQ(Down(missing), fmt::format("1 skiff: there is no data folder {}\n", missing.string()));
  EXPECT_TRUE(std::filesystem::is_empty(folder.path()));
}

}  // namespace
}  // namespace skiff::crash
