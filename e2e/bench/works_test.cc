#include "e2e/bench/works.h"

#include <absl/cleanup/cleanup.h>
#include <gtest/gtest.h>

#include <filesystem>

#include "base/platform.h"
#include "e2e/bench/fairness.h"

namespace skiff::bench {
namespace {

// At a tiny size: this checks that each work runs to its end and reports, and nothing about speed.
void ExpectEachReports(std::span<const Work> works, BenchOptions options = {}) {
  const std::filesystem::path program = platform::ThisProgram()->parent_path() / "../bin/skiff";
  options.command = {program, "up", "--data-dir={dir}", "--port=0", "--grpc-port=0"};
  if (options.stand_in_node) options.command.emplace_back("--controllers=*,-node");
  options.size = 0.002;
  options.connections = 2;
  options.launches = 1;
  Bench bench(options);
  Loop().Spawn([&] {
    const absl::Cleanup release = [&] { bench.Release(); };
    for (const Work& work : works) {
      const size_t before = bench.figures().size();
      const Result<> done = work.run(bench);
      ASSERT_TRUE(done.ok()) << work.name << ": " << done.error().message;
      ASSERT_GT(bench.figures().size(), before) << work.name;
      EXPECT_GT(bench.figures()[before].value, 0) << work.name;
    }
  });
}

TEST(WorksTest, RunOverHttps) { ExpectEachReports(ComparedWorks()); }
TEST(WorksTest, RunOverGrpc) { ExpectEachReports(ComparedWorks(), {.grpc = true}); }
TEST(WorksTest, RunOverHttp2WithAStandInNode) {
  ExpectEachReports(ComparedWorks(), {.protobuf = true, .stand_in_node = true});
}
TEST(WorksTest, RunOnSkiffAlone) { ExpectEachReports(SkiffWorks()); }
TEST(WorksTest, RunUnderFloods) { ExpectEachReports(FairnessWorks()); }

}  // namespace
}  // namespace skiff::bench
