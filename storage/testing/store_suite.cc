#include "storage/testing/store_suite.h"

#include <gmock/gmock.h>

#include <set>
#include <thread>
#include <vector>

#include "storage/testing/model_check.h"

namespace skiff::storage {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

constexpr Deadline kAtOnce{};

std::vector<std::string> Entries(const Page& page) {
  std::vector<std::string> entries;
  for (const RecordPtr& record : page.records) entries.push_back(record->key + '=' + record->value);
  return entries;
}

std::vector<Revision> Drain(Cursor& cursor) {
  std::vector<Revision> revisions;
  for (auto changes = *cursor.Next(kAtOnce); !changes.empty(); changes = *cursor.Next(kAtOnce)) {
    for (const Event& change : changes) revisions.push_back(change.revision);
  }
  return revisions;
}

void RunAsFibers(size_t count, const std::function<void(size_t)>& body) {
  Loop loop;
  loop.Spawn([&] { ForEachConcurrently(count, count, body); });
}

TEST_P(StoreSuite, StartsEmptyAndHealthy) {
  EXPECT_GE(store_->revision(), 1);
  EXPECT_EQ(store_->Get("a"), nullptr);
  EXPECT_THAT(store_->List({})->records, IsEmpty());
  EXPECT_TRUE(store_->CatchUp().ok());
  EXPECT_TRUE(store_->Health().ok());
}

TEST_P(StoreSuite, AWriteReturnsWhatChanged) {
  const std::string binary("\0\xff", 2);
  const Event created = *store_->Write({.key = "a", .value = binary, .audit = Share("why")});
  EXPECT_EQ(created.before, nullptr);
  EXPECT_EQ(created.after->value, binary);
  EXPECT_EQ(*created.audit, "why");
  EXPECT_EQ(store_->revision(), created.revision);

  const Event emptied = *store_->Write({"a", created.revision, ""});
  EXPECT_GT(emptied.revision, created.revision);
  EXPECT_EQ(emptied.before, created.after);
  EXPECT_EQ(store_->Get("a")->value, "");

  const Event removed = *store_->Write({"a", emptied.revision});
  EXPECT_EQ(removed.key(), "a");
  EXPECT_EQ(removed.after, nullptr);
  EXPECT_EQ(store_->Get("a"), nullptr);
}

TEST_P(StoreSuite, ARefusedWriteChangesNothing) {
  const Revision first = Put("a", "1");
  const Revision second = Put("a", "2");
  for (const Revision expected : {Revision{0}, Revision{-1}, first, second - 1, second + 1, second + 1000}) {
    EXPECT_TRUE(store_->Write({"a", expected, "3"}).Is(Reason::kConflict)) << expected;
  }
  EXPECT_TRUE(store_->Write({"a", first}).Is(Reason::kConflict));
  EXPECT_TRUE(store_->Write({"b", first, "1"}).Is(Reason::kConflict));
  EXPECT_TRUE(store_->Write({"b", 0}).Is(Reason::kBadRequest));
  EXPECT_TRUE(store_->Write({"", 0, "1"}).Is(Reason::kBadRequest));
  EXPECT_THAT(Entries(*store_->List({})), ElementsAre("a=2"));
  EXPECT_EQ(store_->revision(), second);
}

TEST_P(StoreSuite, AGuardMindsWritesUnderItsPrefixButNotRemovals) {
  Put("s/old");
  const Guard guard{"s/", store_->revision()};
  Put("t/other");
  Remove("s/old");
  EXPECT_TRUE(store_->Write({.key = "s/a", .value = "", .guard = guard}).ok());
  EXPECT_TRUE(store_->Write({.key = "s/b", .value = "", .guard = guard}).Is(Reason::kConflict));
}

TEST_P(StoreSuite, OfRivalsExactlyOneWinsAndTheRestSeeIt) {
  const Guard guard{"s/", store_->revision()};
  std::set<Revision> winners;
  RunAsFibers(40, [&](size_t i) {
    const bool by_key = i % 2 == 0;
    const Result<Event> change =
        store_->Write(by_key ? Mutation{"a", 0, ""} : Mutation{fmt::format("s/{}", i), 0, "", nullptr, guard});
    if (change.ok()) winners.insert(change->revision);
    EXPECT_EQ(store_->List({.prefix = by_key ? "a" : "s/"})->records.size(), 1U);
  });
  ASSERT_EQ(winners.size(), 2U);
  EXPECT_EQ(store_->revision(), *winners.rbegin());  // Losers leave no revision that a watch would never show.
}

TEST_P(StoreSuite, ConcurrentWritesGetDistinctRevisionsThatAWatchResumesFrom) {
  std::set<Revision> revisions;
  RunAsFibers(300, [&](size_t i) { revisions.insert(Put(fmt::format("k{}", i))); });
  RunAsFibers(300, [&](size_t i) {
    const std::string key = fmt::format("k{}", i);
    revisions.insert(i % 3 == 0 ? Put(key) : Remove(key));
  });
  ASSERT_EQ(revisions.size(), 600U);
  for (auto next = revisions.begin(); next != revisions.end(); std::advance(next, 20)) {
    EXPECT_EQ(Drain(*store_->Watch("", *next)), std::vector(std::next(next), revisions.end()));
  }
}

TEST_P(StoreSuite, PagesShowOneRevision) {
  for (const char* key : {"o", "p/a", "p/b", "p/c", "p/e", "q"}) Put(key, "1");
  const Page first = *store_->List({.prefix = "p/", .limit = 1});
  EXPECT_THAT(Entries(first), ElementsAre("p/a=1"));
  EXPECT_EQ(first.remaining, 3U);

  Put("p/b", "2");
  Put("p/b", "3");
  Put("p/d", "2");
  Remove("p/e");
  const Page rest = *store_->List({.prefix = "p/", .after_key = "p/a", .at = first.revision});
  EXPECT_THAT(Entries(rest), ElementsAre("p/b=1", "p/c=1", "p/e=1"));
  EXPECT_EQ(rest.revision, first.revision);
  EXPECT_TRUE(store_->List({.at = store_->revision() + 1}).Is(Reason::kTimeout));
}

TEST_P(StoreSuite, ALimitCountsAcceptedRecords) {
  for (const char* key : {"a", "b", "c", "d", "e"}) Put(key, key);
  const Page page = *store_->List({.limit = 2, .accept = [](const Record& record) { return record.value != "b"; }});
  EXPECT_THAT(Entries(page), ElementsAre("a=a", "c=c"));
  EXPECT_EQ(page.remaining, 2U);
}

TEST_P(StoreSuite, EachWatchAndTrackerHearsOfItsOwnPrefix) {
  const std::vector<std::string> prefixes = {"", "p", "p/", "p/a/", "p/b/", "p/b/x", "p/b/xy", "q"};
  std::vector<std::unique_ptr<Cursor>> cursors;
  for (const std::string& prefix : prefixes) cursors.push_back(store_->Watch(prefix, store_->revision()));
  for (const std::string key : {"p/b/x", "p/a/z", "p/c", "a", "r"}) {
    std::vector<Revision> tracked;
    for (const std::string& prefix : prefixes) tracked.push_back(store_->Track(prefix));
    const Revision revision = Put(key);
    for (size_t i = 0; i < prefixes.size(); ++i) {
      const bool concerned = key.starts_with(prefixes[i]);
      EXPECT_EQ(Drain(*cursors[i]), std::vector<Revision>(concerned, revision)) << key << " under " << prefixes[i];
      EXPECT_EQ(store_->Track(prefixes[i]) > tracked[i], concerned) << key << " under " << prefixes[i];
      EXPECT_EQ(cursors[i]->position(), revision);
    }
  }
}

TEST_P(StoreSuite, AWatchMayStartInTheFuture) {
  const Revision first = Put("a");
  const Revision step = Put("a") - first;
  const auto cursor = store_->Watch("", store_->revision() + step);
  Put("a");
  const Revision next = Put("a");
  EXPECT_THAT(Drain(*cursor), ElementsAre(next));
}

TEST_P(StoreSuite, AWaitEndsWithAChangeADeadlineOrCancellation) {
  const auto cursor = store_->Watch("a", store_->revision());
  EXPECT_THAT(*cursor->Next(After(std::chrono::milliseconds(1))), IsEmpty());
  const std::jthread writer([this] { Put("a"); });
  EXPECT_EQ(cursor->Next(kNever)->size(), 1U);
  std::jthread canceller([&] { cursor->Cancel(); });
  EXPECT_TRUE(cursor->Next(kNever).Is(Reason::kServiceUnavailable));
}

TEST_P(StoreSuite, OnlyAWatcherThatLeftChangesUnreadExpires) {
  Reopen({.history_bytes = 8 << 10});
  const Revision start = Put("busy");
  const auto slow = store_->Watch("busy", start);
  const auto prompt = store_->Watch("busy", start);
  const auto idle = store_->Watch("quiet", start);
  for (const int size : {3000, 3000, 3000, 20'000, 3000}) {
    const Revision revision = Put("busy", std::string(size, 'x'));
    EXPECT_THAT(Drain(*prompt), ElementsAre(revision));
  }
  EXPECT_GT(store_->oldest_revision(), start);
  EXPECT_TRUE(slow->Next(kAtOnce).Is(Reason::kExpired));
  EXPECT_TRUE(store_->Watch("quiet", start)->Next(kAtOnce).Is(Reason::kExpired));
  EXPECT_TRUE(store_->List({.at = start}).Is(Reason::kExpired));
  EXPECT_TRUE(store_->Watch("", store_->oldest_revision())->Next(kAtOnce).ok());
  const Revision news = Put("quiet");
  EXPECT_THAT(Drain(*idle), ElementsAre(news));
}

TEST_P(StoreSuite, AWatcherThatNeverReadsKeepsNoRecordAlive) {
  Reopen({.history_bytes = 4 << 10});
  const auto stuck = store_->Watch("", store_->revision());
  const std::weak_ptr<const Record> first = store_->Write({"a", 0, "1"})->after;
  for (int i = 0; i < 4; ++i) Put("a", std::string(3000, 'x'));
  EXPECT_TRUE(first.expired());
}

TEST_P(StoreSuite, ALongBacklogComesInBatches) {
  const auto cursor = store_->Watch("", store_->revision());
  for (int i = 0; i < 6; ++i) Put("a", std::string(200'000, 'x'));
  const size_t first_batch = cursor->Next(kAtOnce)->size();
  EXPECT_LT(first_batch, 6U);
  EXPECT_EQ(Drain(*store_->Watch("", cursor->position())).size(), 6 - first_batch);
}

TEST_P(StoreSuite, ValuesAreStampedAndRevisionsRiseAcrossRestarts) {
  const StoreOptions options{
      .stamp = [](std::string_view value, Revision at) { return fmt::format("{}@{}", value, at); }};
  Reopen(options);
  const std::string stamped = fmt::format("a=1@{}", Put("a", "1"));
  Put("b");
  const Revision last = Remove("b");
  if (rig_.durable) Reopen(options);
  EXPECT_THAT(Entries(*store_->List({})), ElementsAre(stamped));
  EXPECT_EQ(store_->revision(), last);
  const auto cursor = store_->Watch("", last);
  const Revision next = Put("b");
  EXPECT_GT(next, last);
  EXPECT_THAT(Drain(*cursor), ElementsAre(next));
}

TEST_P(StoreSuite, PassesTheModelCheck) {
  for (uint64_t seed = 1; seed <= 4; ++seed) {
    EXPECT_THAT(CheckAgainstModel(RunWorkload(GetParam().make(), seed)), IsEmpty()) << "seed " << seed;
  }
}

}  // namespace
}  // namespace skiff::storage
