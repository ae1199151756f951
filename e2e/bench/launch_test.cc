#include "e2e/bench/launch.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <unistd.h>

#include "e2e/bench/usage.h"

namespace skiff::bench {
namespace {

TEST(LaunchTest, AFailureQuotesWhatTheCommandPrinted) {
  EXPECT_THAT(Launch::Start({"sh", "-c", "echo no room; exit 1"}).error().message, testing::HasSubstr("no room"));
  EXPECT_THAT(Launch::Start({"/no/such/program"}).error().message, testing::HasSubstr("/no/such/program"));
}

TEST(LaunchTest, UsageCoversDescendantsLessThoseIgnored) {
  const auto launch = *Launch::Start({"sh", "-c", R"(mkdir "$0" && : > "$0/kubeconfig" && exec sleep 600)", "{dir}"});
  const Usage child = UsageOf({{getpid()}, {"bench_test"}});
  EXPECT_GT(child.cpu_seconds, 0);
  EXPECT_GT(UsageOf({{getpid()}}).cpu_seconds, child.cpu_seconds);
  EXPECT_EQ(UsageOf({{getpid()}, {"bench_test", "sh", "sleep"}}).cpu_seconds, 0);
  EXPECT_EQ(UsageOf({}).resident_mib, 0);
}

}  // namespace
}  // namespace skiff::bench
