#include "e2e/bench/works.h"

#include <gtest/gtest.h>

#include <filesystem>

#include "e2e/bench/fairness.h"

namespace skiff::bench {
namespace {

// At a tiny size: this checks that each work runs to its end and reports, and nothing about speed.
void ExpectEachReports(std::span<const Work> works, bool grpc) {
  const std::filesystem::path program = std::filesystem::read_symlink("/proc/self/exe").parent_path() / "../bin/skiff";
  Bench bench({.command = {program, "up", "--data-dir={dir}", "--port=0", "--grpc-port=0"},
               .grpc = grpc,
               .size = 0.002,
               .connections = 2,
               .launches = 1});
  Loop().Spawn([&] {
    for (const Work& work : works) {
      const size_t before = bench.figures().size();
      const Result<> done = work.run(bench);
      ASSERT_TRUE(done.ok()) << work.name << ": " << done.error().message;
      ASSERT_GT(bench.figures().size(), before) << work.name;
      EXPECT_GT(bench.figures()[before].value, 0) << work.name;
    }
    bench.Release();
  });
}

TEST(WorksTest, RunOverHttps) { ExpectEachReports(ComparedWorks(), false); }
TEST(WorksTest, RunOverGrpc) { ExpectEachReports(ComparedWorks(), true); }
TEST(WorksTest, RunOnSkiffAlone) { ExpectEachReports(SkiffWorks(), false); }
TEST(WorksTest, RunUnderFloods) { ExpectEachReports(FairnessWorks(), false); }

}  // namespace
}  // namespace skiff::bench
