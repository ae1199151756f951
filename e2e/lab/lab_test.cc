#include <gtest/gtest.h>

#include <set>

#include "base/file.h"
#include "e2e/lab/record.h"

namespace skiff::lab {
namespace {

TEST(Choices, WalksEveryInterleavingOnce) {
  std::vector<std::string> orders;
  Choices choices;
  do {
    std::string order;
    for (int a = 2, b = 3; a + b > 0;) {
      const bool takes_a = b == 0 || (a > 0 && choices.Choose(2) == 0);
      order += takes_a ? 'a' : 'b';
      --(takes_a ? a : b);
    }
    orders.push_back(order);
  } while (choices.NextPath());
  EXPECT_EQ(orders.front(), "aabbb");
  EXPECT_EQ(orders.size(), 10U);
  EXPECT_EQ(std::set(orders.begin(), orders.end()).size(), 10U);
}

TEST(Choices, NothingBranchesOffAnAbandonedRun) {
  std::vector<std::string> paths;
  Choices choices;
  do {
    const size_t first = choices.Choose(2);
    if (first == 0) choices.Abandon();
    paths.push_back(fmt::format("{}{}", first, choices.Choose(2)));
  } while (choices.NextPath());
  EXPECT_EQ(paths, (std::vector<std::string>{"00", "10", "11"}));
}

TEST(SteppedController, MakesOneWriteAStepAndLosesItsPlanInACrash) {
  Options options = harness::Deterministic();
  options.controllers = "*,-deployment";
  harness::Cluster cluster(options);
  cluster.Apply(Manifest().Text("Deployment")).value();
  const auto observed = [&] { return cluster.deployments().Get("web")->status().observed_generation(); };
  std::optional<SteppedController> controller(std::in_place, cluster, "deployment", true);
  ASSERT_TRUE(controller->Step());
  EXPECT_TRUE(cluster.replica_sets().List()->empty());
  ASSERT_TRUE(controller->Step());
  EXPECT_EQ(cluster.replica_sets().List()->size(), 1U);
  EXPECT_TRUE(controller->holding());

  controller.emplace(cluster, "deployment", true);
  EXPECT_EQ(observed(), 0);
  while (controller->Step()) cluster.controls().Settle().value();
  EXPECT_EQ(observed(), 1);
}

// Otherwise a table that lost its markers would go stale unnoticed.
TEST(Lab, APageThatLacksASectionIsNamed) {
  const TemporaryFolder checkout = TemporaryFolder::Create().value();
  std::filesystem::create_directory(checkout.path() / "docs");
  WritePrivateFile(checkout.path() / "docs/lab.md", "<!-- lab:summary -->\n<!-- /lab -->\n").value();
  const auto files = Recordings(checkout.path(), {}, {});
  ASSERT_FALSE(files.ok());
  EXPECT_TRUE(files.error().message.ends_with("docs/lab.md has no section lab:without-fixes")) << files.error().message;
}

TEST(Lab, TheRecordedMatrixIsWhatIsObserved) {
  const auto files =
      Recordings(".", ObserveAll(Scenarios(), Designs(), true), ObserveAll(Scenarios(), Designs(), false));
  ASSERT_TRUE(files.ok()) << files.error().message;
  for (const RecordedFile& file : *files) {
    EXPECT_TRUE(ReadFile(file.path).value_or("") == file.text)
        << file.path << " is out of date: run skiff-lab --record .";
  }
}

}  // namespace
}  // namespace skiff::lab
