#include "storage/testing/store_suite.h"

#include <gmock/gmock.h>

#include <algorithm>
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

// Creates `key` if nothing lies under the prefix yet, and claims that.
Mutation FirstUnder(Store& store, const std::string& prefix, const std::string& key, size_t other_claims = 0) {
  Precondition none_yet{.claims = {prefix}};
  none_yet.check = [&store, prefix]() -> Result<> {
    if (store.List({.prefix = prefix})->records.empty()) return {};
    return Fail(Reason::kForbidden, "taken");
  };
  for (size_t i = 0; i < other_claims; ++i) none_yet.claims.push_back(fmt::format("{} {}", key, i));
  return {.key = prefix + key, .value = "", .preconditions = {none_yet}};
}

TEST_P(StoreSuite, OfWritesThatShareAClaimEachIsCheckedAfterTheLast) {
  const std::unique_ptr<Store> second = rig_.shared ? rig_.open({}) : nullptr;
  RunAsFibers(200, [&](size_t i) {
    Store& store = second && i % 2 == 1 ? *second : *store_;
    const Result<Event> written =
        store.Write(FirstUnder(store, fmt::format("{}/", i / 4), std::to_string(i), i % 3 == 0 ? 200 : 0));
    EXPECT_TRUE(written.ok() || written.Is(Reason::kForbidden)) << written.error().message;
  });
  store_->CatchUp().value();
  EXPECT_EQ(store_->List({})->records.size(), 50U);
}

TEST_P(StoreSuite, NothingCommitsAfterTheKeyThatItsPreconditionReadsHasGone) {
  const std::unique_ptr<Store> second = rig_.shared ? rig_.open({}) : nullptr;
  Store& writer = second ? *second : *store_;
  for (int round = 0; round < 10; ++round) {
    Put("parent");
    const Precondition parent_exists{
        [&] { return writer.Get("parent") ? Result<>() : Fail(Reason::kNotFound, "no parent"); }, "parent"};
    Revision removed_at = 0;
    Revision last_child = 0;
    RunAsFibers(21, [&](size_t i) {
      if (i == 10) {
        removed_at = Remove("parent");
        return;
      }
      for (int child = 0; child < 3; ++child) {
        const Result<Event> written = writer.Write(
            {.key = fmt::format("{}/{}/{}", round, i, child), .value = "", .preconditions = {parent_exists}});
        if (written.ok()) last_child = std::max(last_child, written->revision);
      }
    });
    EXPECT_LT(last_child, removed_at);
  }
}

TEST_P(StoreSuite, ARewriteIsOneStepForReadersAndWriters) {
  const std::unique_ptr<Store> second = rig_.shared ? rig_.open({}) : nullptr;
  Store& other = second ? *second : *store_;
  Put("k/0", "old");
  const Revision before = Put("gone");
  std::jthread rival([&](const std::stop_token& stop) {
    for (int i = 0; !stop.stop_requested(); ++i) {
      EXPECT_TRUE(other.Write({fmt::format("rival/{}", i), 0, ""}).ok());
      EXPECT_THAT(other.List({.prefix = "k/"})->records.size(), testing::AnyOf(1U, 350U));
    }
  });
  Revision planned_at = 0;
  const auto plan = [&] {
    planned_at = store_->revision();
    std::vector<Mutation> changes = {{"gone", before}, {"k/0", RevisionOf("k/0")}};
    for (int i = 0; i < 350; ++i) changes.push_back({fmt::format("k/{}", i), 0, std::string(i % 50 * 300, 'x')});
    return changes;
  };
  store_->Rewrite(plan, {}).value();
  rival = {};

  const std::vector<Revision> changes = Drain(*store_->Watch("k/", before));
  ASSERT_EQ(changes.size(), 351U);
  EXPECT_EQ(store_->rewritten_at(), changes.back());
  const Page rivals = *store_->List({.prefix = "rival/"});
  for (const RecordPtr& record : rivals.records) {
    EXPECT_TRUE(record->revision <= planned_at || record->revision > changes.back());
  }
  EXPECT_TRUE(other.Write({.key = "late", .value = "", .read_at = before}).Is(Reason::kConflict));
  EXPECT_TRUE(other.Write({.key = "late", .value = "", .read_at = changes.back()}).ok());
  if (rig_.durable) Reopen();
  EXPECT_EQ(store_->Get("gone"), nullptr);
  EXPECT_EQ(store_->List({.prefix = "k/"})->records.size(), 350U);
}

TEST_P(StoreSuite, TheClockIsKeptWithTheDataAndMovesNoRevision) {
  if (!rig_.durable) GTEST_SKIP();
  using std::chrono::hours;
  const Time start = std::chrono::ceil<hours>(Clock().Now());
  const auto time_after_restart = [&](Clock&& clock) {
    Reopen({.clock = &clock, .written_at = [](std::string_view) { return Time::max(); }});
    store_.reset();
    return clock.Now();
  };
  Clock manual(start);
  Reopen({.clock = &manual});
  manual.AdvanceTo(start + hours(1));
  const Revision last = Put("a");
  EXPECT_EQ(time_after_restart(Clock(start)), start + hours(1));

  Clock running;
  Reopen({.clock = &running});
  running.AdvanceTo(start + hours(3));
  store_->SaveClock().value();
  EXPECT_EQ(store_->revision(), last);
  const Time reached = running.Now() - std::chrono::seconds(1);
  EXPECT_GT(time_after_restart(Clock()), reached);
  EXPECT_GT(time_after_restart(Clock(start)), reached);

  Reopen();
  store_->Rewrite([] { return std::vector<Mutation>(); }, {start + hours(9)}).value();
  EXPECT_EQ(time_after_restart(Clock(start)), start + hours(9));
}

TEST_P(StoreSuite, PassesTheModelCheck) {
  for (uint64_t seed = 1; seed <= 4; ++seed) {
    EXPECT_THAT(CheckAgainstModel(RunWorkload(GetParam().make(), seed)), IsEmpty()) << "seed " << seed;
  }
}

}  // namespace
}  // namespace skiff::storage
