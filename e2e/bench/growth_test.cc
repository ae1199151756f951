#include "e2e/bench/growth.h"

#include <gmock/gmock.h>

#include <filesystem>

#include "base/platform.h"

namespace skiff::bench {
namespace {

// At a tiny size: this checks that each work runs to its end and finds its job done, and nothing about speed.
TEST(GrowthTest, EachWorkDoesItsJob) {
  const std::filesystem::path program = platform::ThisProgram()->parent_path() / "../bin/skiff";
  Bench bench({.command = {program, "up", "--data-dir={dir}", "--port=0", "--grpc-port=0", "--storage=memory",
                           "--clock=manual"}});
  Loop().Spawn([&] {
    for (const GrowthWork& work : GrowthWorks()) {
      ASSERT_TRUE(bench.LaunchAnew([] { return Result<>(); }).ok());
      Trial trial(bench, 3, /*cpu_ceiling=*/1e9);
      work.run(trial);
      const Result<Usage> usage = trial.Finish();
      EXPECT_TRUE(usage.ok()) << work.name << ": " << usage.error().message;
    }
    bench.Release();
  });
}

TEST(GrowthTest, ARowMarksWhatExceeds) {
  const Growth growth{"create", 100, {20e-6, 0.004}, {40e-6, 0.005}};
  EXPECT_TRUE(growth.exceeds());
  EXPECT_EQ(GrowthRow(growth), "| create | 100 | 20.0 | 40.0 | **2.00** ! | 4.1 | 5.1 | 1.25 |\n");
}

}  // namespace
}  // namespace skiff::bench
