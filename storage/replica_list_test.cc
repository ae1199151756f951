#include <gtest/gtest.h>

#include <atomic>
#include <map>
#include <thread>

#include "base/random.h"
#include "storage/replica.h"

namespace skiff::storage {
namespace {

// The seeded changes of one writer, which a reader can repeat to learn what the store held at any revision.
class ChangingKeys {
 public:
  Commit Next() {
    std::string key = fmt::format("{}/{}", random_.Below(8) == 0 ? 'b' : 'a', 10000 + random_.Below(4000));
    const bool removed = revisions.contains(key) && random_.Below(3) == 0;
    revisions[key] = ++revision;
    if (removed) revisions.erase(key);
    return {revision, std::move(key), removed ? std::nullopt : std::optional<std::string>("")};
  }

  Revision revision = kFirstRevision;
  std::map<std::string, Revision> revisions;

 private:
  Random random_{1};
};

class LongListTest : public ::testing::TestWithParam<size_t> {};

TEST_P(LongListTest, ShowsOneRevisionThoughWritesPassIt) {
  Replica replica({.history_bytes = GetParam()});
  ChangingKeys written;
  while (written.revision < 6000) replica.Publish({written.Next()});
  const std::jthread writer([&](const std::stop_token& stop) {
    while (!stop.stop_requested()) replica.Publish({written.Next()});
  });

  ChangingKeys expected;
  for (size_t round = 0; round < 30; ++round) {
    const Range range{"a/", round % 2 == 0 ? "" : "a/11000", round % 3 == 2 ? expected.revision : 0, round % 5 * 700};
    const Result<Page> page = replica.List(range);
    if (range.at != 0 && page.Is(Reason::kExpired)) continue;
    ASSERT_TRUE(page.ok()) << page.error().message;
    while (expected.revision < page->revision) expected.Next();
    auto next = expected.revisions.upper_bound(range.after_key);
    for (const RecordPtr& record : page->records) {
      ASSERT_EQ(std::pair(record->key, record->revision), std::pair(next->first, next->second)) << "round " << round;
      ++next;
    }
    EXPECT_EQ(page->remaining, static_cast<size_t>(std::distance(next, expected.revisions.lower_bound("b/"))));
    EXPECT_TRUE(page->remaining == 0 || page->records.size() == range.limit);
  }
}

INSTANTIATE_TEST_SUITE_P(HistoryBytes, LongListTest, ::testing::Values(0, 64 << 20));

}  // namespace
}  // namespace skiff::storage
