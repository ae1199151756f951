#include "e2e/bench/figures.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

namespace skiff::bench {
namespace {

TEST(FiguresTest, APercentileIsOneOfTheSamples) {
  EXPECT_EQ(Percentile({5, 1, 4, 2, 3}, 0.5), 3);
  EXPECT_EQ(Percentile({5, 1, 4, 2, 3}, 0.99), 5);
  EXPECT_EQ(Percentile({7}, 0), 7);
}

TEST(FiguresTest, SurviveBeingSaved) {
  const Figures figures = {{"Get \"a\"", "rate", 1234.5, "/s"}, {"Idle", "memory", 20, "MiB", 17}};
  EXPECT_EQ(*FiguresFromJson(FiguresToJson(figures)), figures);
  for (const char* text : {"", "[]", "{}", R"({"figures":[{"value":"1"}]})"}) EXPECT_FALSE(FiguresFromJson(text).ok());
}

TEST(FiguresTest, ARatioAboveOneAlwaysMeansBetter) {
  const Figures baseline = {
      {"a", "rate", 100, "/s"}, {"a", "CPU", 30, "us"}, {"a", "idle", 1, "ms"}, {"b", "rate", 1, "/s"}};
  const Figures candidate = {{"a", "CPU", 1.5, "us", 20}, {"a", "rate", 1250, "/s", 25}, {"a", "idle", 0, "ms"}};
  EXPECT_EQ(RatioTable(baseline, candidate),
            "| Work | Measure | Baseline | Candidate | Times better | Target            |\n"
            "| ---- | ------- | -------- | --------- | ------------ | ----------------- |\n"
            "| a    | rate    | 100 /s   | 1250 /s   | 12.5         | 25, missed by 50% |\n"
            "| a    | CPU     | 30.0 us  | 1.50 us   | 20.0         | 20                |\n"
            "| a    | idle    | 1.00 ms  | 0 ms      | -            |                   |\n");
}

}  // namespace
}  // namespace skiff::bench
