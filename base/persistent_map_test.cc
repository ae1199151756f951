#include "base/persistent_map.h"

#include <gmock/gmock.h>

#include <map>

#include "base/random.h"
#include "base/term_index.h"

namespace skiff {
namespace {

TEST(PersistentMapTest, EachCopyKeepsWhatItHeld) {
  Random random(1);
  std::vector<std::pair<PersistentMap<int>, std::map<std::string, int>>> versions(1);
  for (int step = 0; step < 500; ++step) {
    auto [map, model] = versions.back();
    const std::string key = std::to_string(random.Below(200));
    map.Erase(key);
    model.erase(key);
    if (random.Below(3) > 0) map.Set(key, model[key] = step);
    versions.emplace_back(map, model);
  }
  for (const auto& [map, model] : versions) {
    ASSERT_EQ(map.size(), model.size());
    std::vector<std::pair<std::string, int>> listed;
    for (const auto* entry : map.Entries("1")) listed.emplace_back(entry->first, *map.Find(entry->first));
    ASSERT_THAT(listed, ::testing::ElementsAreArray(model.lower_bound("1"), model.lower_bound("2")));
  }
}

TEST(TermIndexTest, OffersASubjectFewOfManyThatShareATerm) {
  using Required = std::vector<TermIndex<int>::Terms>;
  TermIndex<int> index;
  for (int i = 0; i < 1000; ++i) index.Set(std::to_string(i), Required{{"shared"}, {"own" + std::to_string(i)}}, i);
  index.Set("any", {}, -1);
  index.Erase("8");
  const auto offered = [&](const TermIndex<int>::Terms& terms) {
    std::vector<int> values;
    for (const int* value : index.Find(terms)) values.push_back(*value);
    return values;
  };
  EXPECT_THAT(offered({}), ::testing::ElementsAre(-1));
  EXPECT_THAT(offered({"shared", "own7", "own8"}), ::testing::ElementsAre(0, 7, -1));
}

}  // namespace
}  // namespace skiff
