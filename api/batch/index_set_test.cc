#include "api/batch/index_set.h"

#include <gtest/gtest.h>

#include <set>

#include "base/random.h"

namespace skiff::api {
namespace {

TEST(IndexSetTest, IsStrictWithRequestsAndLenientWithWhatIsStored) {
  EXPECT_EQ(IndexSet::Parse("0,2,3,4,6-7", 8)->Text(), "0,2-4,6,7");
  EXPECT_EQ(IndexSet::Parse("0-2147483646", INT32_MAX)->size(), INT32_MAX);
  for (const char* text : {"8", "1,1", "2,1", "1-3,3", "3-3", "3-1", "-1", "1-", "1,,2", "a", "1-2-3"})
    EXPECT_FALSE(IndexSet::Parse(text, 8).ok()) << text;
  EXPECT_EQ(IndexSet::Read("x,5-2147483647,1,9", 8).Text(), "1,5-7");
}

TEST(IndexSetTest, AgreesWithAPlainSet) {
  constexpr int32_t kCompletions = 30;
  for (uint64_t seed = 1; seed <= 100; ++seed) {
    Random random(seed);
    IndexSet sets[2];
    std::set<int32_t> models[2];
    for (uint64_t left = random.Below(80); left > 0; --left) {
      const auto index = static_cast<int32_t>(random.Below(kCompletions));
      sets[left % 2].Add(index);
      models[left % 2].insert(index);
      const auto removed = static_cast<int32_t>(random.Below(2 * uint64_t{kCompletions}));
      sets[left % 2].Remove(removed);
      models[left % 2].erase(removed);
    }
    const IndexSet read = IndexSet::Parse(sets[0].Text(), kCompletions).value();
    int32_t shared = 0;
    for (int32_t index = 0; index <= kCompletions; ++index) {
      ASSERT_EQ(read.Has(index), models[0].contains(index)) << seed;
      ASSERT_FALSE(models[0].contains(read.FirstAbsentFrom(index))) << seed;
      shared += models[0].contains(index) && models[1].contains(index);
    }
    ASSERT_EQ(sets[0].size(), std::ssize(models[0])) << seed;
    ASSERT_EQ(sets[0].CountShared(sets[1]), shared) << seed;
  }
}

}  // namespace
}  // namespace skiff::api
