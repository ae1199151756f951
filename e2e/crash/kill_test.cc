#include <gtest/gtest.h>

#include <algorithm>
#include <map>
#include <string>

#include "base/random.h"
#include "e2e/crash/testing/processes.h"

namespace skiff::crash {
namespace {

// Kills the server again and again under eight writers, and counts the acknowledged writes that it no longer has.
size_t WritesLostToKills(const std::string& storage, uint64_t seed, int kills) {
  Server server("up", {"--storage=" + storage});
  Random random(seed);
  std::map<std::string, std::string> acknowledged;
  for (int kill = 0; kill < kills; ++kill) {
    const size_t kill_after = acknowledged.size() + 1 + random.Below(100);
    Signal due;
    Loop loop;
    TaskGroup writers;
    for (int writer = 0; writer < 8; ++writer) {
      writers.Spawn(loop, [&] {
        while (true) {
          const std::string name = random.Uid();
          const Result<api::Json> created = server.api().Fetch(ConfigMapCreation(name, random.Below(3000)));
          if (!created.ok()) break;
          acknowledged[name] = api::TextAt(*created, "metadata.resourceVersion");
          if (acknowledged.size() == kill_after) due.Notify();
        }
      });
    }
    EXPECT_TRUE(due.Wait(After(bench::kPatience)));
    server.launch().process().Stop(SIGKILL);
    writers.Join();
    server.launch().Restart(SIGKILL).value();
  }
  const std::map<std::string, std::string> kept = Listed(server, kConfigMaps, "metadata.resourceVersion");
  return std::count_if(acknowledged.begin(), acknowledged.end(), [&](const auto& write) {
    return !kept.contains(write.first) || kept.at(write.first) != write.second;
  });
}

TEST(KillTest, LosesNoAcknowledgedWrite) { EXPECT_EQ(WritesLostToKills("rocksdb", 1, 12), 0U); }

TEST(KillTest, CatchesAStoreThatKeepsNothing) { EXPECT_GT(WritesLostToKills("memory", 1, 1), 0U); }

}  // namespace
}  // namespace skiff::crash
