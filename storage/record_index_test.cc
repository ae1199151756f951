#include <gmock/gmock.h>

#include "storage/testing/store_suite.h"

namespace skiff::storage {
namespace {

// A thousand records, whose values are their terms. Every hundredth is "rare".
class IndexedStoreTest : public ::testing::Test {
 protected:
  IndexedStoreTest() {
    for (int i = 1000; i < 2000; ++i) Set(i, i % 100 == 0 ? "rare" : "common");
  }

  void Set(int number, std::optional<std::string> value) {
    const std::string key = fmt::format("a/{}", number);
    const RecordPtr stored = store_->Get(key);
    ASSERT_TRUE(store_->Write({key, stored ? stored->revision : 0, std::move(value)}).ok());
  }

  static IndexQuery Having(std::string term) {
    return {"value", [](const Record& record) { return std::vector{record.value}; }, {std::move(term)}};
  }

  // In pages of two, all at the revision of the first.
  int CountByPages(const std::string& value, const std::function<void()>& between_pages = [] {}) {
    const auto accept = [&](const Record& record) {
      ++visited_;
      return record.value == value;
    };
    Range range{.prefix = "a/", .limit = 2, .accept = accept, .queries = {Having(value)}};
    for (int count = 0;; between_pages()) {
      const Page page = store_->List(range).value();
      count += static_cast<int>(page.records.size());
      if (page.remaining == 0) return count;
      range.after_key = page.records.back()->key;
      range.at = page.revision;
    }
  }

  const std::unique_ptr<Store> store_ = MemoryRig().open({});
  int visited_ = 0;
};

TEST_F(IndexedStoreTest, AListVisitsOnlyWhatItsQueryFinds) {
  EXPECT_EQ(CountByPages("rare"), 10);
  Set(1001, "rare");
  Set(1100, "common");
  Set(1200, std::nullopt);
  EXPECT_EQ(CountByPages("rare"), 9);
  EXPECT_EQ(visited_, 19);
}

TEST_F(IndexedStoreTest, PagesOfAPastRevisionVisitEachRecordAboutOnce) {
  int last = 2000;
  EXPECT_EQ(CountByPages("common", [&] { Set(--last, std::nullopt); }), 990);
  EXPECT_LT(visited_, 1100);
}

TEST_F(IndexedStoreTest, AWatcherWakesOnlyForWhatHasOrHadItsTerm) {
  const std::unique_ptr<Cursor> cursor = store_->WatchWhere("a/", store_->revision(), {Having("rare")});
  const auto delivered = [&](int number, std::optional<std::string> value) {
    Set(number, std::move(value));
    return cursor->Next(Deadline())->size();
  };
  EXPECT_EQ(delivered(1001, "other"), 0U);
  EXPECT_EQ(cursor->position(), store_->revision());
  EXPECT_EQ(delivered(1001, "rare"), 1U);
  EXPECT_EQ(delivered(1001, "common"), 1U);
  EXPECT_EQ(delivered(1001, std::nullopt), 0U);
  EXPECT_EQ(delivered(1100, std::nullopt), 1U);
}

}  // namespace
}  // namespace skiff::storage
