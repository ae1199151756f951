#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <utility>

#include "storage/testing/model_check.h"
#include "storage/testing/store_suite.h"

namespace skiff::storage {

INSTANTIATE_TEST_SUITE_P(Local, StoreSuite,
                         testing::Values(RigMaker{"Memory", MemoryRig}, RigMaker{"RocksDb", RocksDbRig}),
                         testing::PrintToStringParamName());

namespace {

TEST(MemoryBackendTest, AWriteLetsNoOtherFiberRun) {
  const std::unique_ptr<Store> store = MemoryRig().open({});
  bool other_ran = false;
  Loop loop;
  loop.Spawn([&] {
    loop.Spawn([&] { other_ran = true; });
    EXPECT_TRUE(store->Write({"a", 0, "1"}).ok());
    EXPECT_FALSE(other_ran);
  });
}

enum class Flaw { kStaleReads, kBlindWrites, kIgnoredGuards, kDroppedChange, kRepeatedChange, kSwappedChanges };

class FlawedCursor final : public Cursor {
 public:
  FlawedCursor(std::unique_ptr<Cursor> cursor, Flaw flaw) : cursor_(std::move(cursor)), flaw_(flaw) {}

  Result<std::vector<Event>> Next(Deadline deadline) override {
    std::vector<Event> changes = SKIFF_TRY(cursor_->Next(deadline));
    if (changes.empty()) return changes;
    if (flaw_ == Flaw::kDroppedChange) changes.erase(changes.begin());
    if (flaw_ == Flaw::kRepeatedChange) changes.push_back(changes.back());
    if (flaw_ == Flaw::kSwappedChanges) std::reverse(changes.begin(), changes.end());
    return changes;
  }
  Revision position() const override { return cursor_->position(); }
  void Cancel() override { cursor_->Cancel(); }

 private:
  const std::unique_ptr<Cursor> cursor_;
  const Flaw flaw_;
};

class FlawedStore final : public Store {
 public:
  FlawedStore(std::unique_ptr<Store> store, Flaw flaw) : store_(std::move(store)), flaw_(flaw) {}

  RecordPtr Get(std::string_view key) const override {
    if (flaw_ != Flaw::kStaleReads) return store_->Get(key);
    const Page past =
        store_->List({.prefix = std::string(key), .at = std::max<Revision>(1, revision() - 3)}).value_or({});
    return past.records.empty() ? nullptr : past.records.front();
  }

  Result<Event> Write(Mutation mutation) override {
    if (flaw_ == Flaw::kIgnoredGuards) mutation.guard.reset();
    const RecordPtr current = store_->Get(mutation.key);
    if (flaw_ == Flaw::kBlindWrites && current) mutation.expected = current->revision;
    return store_->Write(std::move(mutation));
  }

  // Swapping takes a batch of several, so such a watch first lets a backlog build up.
  std::unique_ptr<Cursor> Watch(std::string prefix, Revision after) override {
    if (flaw_ == Flaw::kSwappedChanges) store_->Watch("", 20)->Next(kNever).value();
    return std::make_unique<FlawedCursor>(store_->Watch(std::move(prefix), after), flaw_);
  }

  Revision revision() const override { return store_->revision(); }
  Result<> CatchUp() override { return store_->CatchUp(); }
  Result<Page> List(const Range& range) const override { return store_->List(range); }
  Revision oldest_revision() const override { return store_->oldest_revision(); }
  const std::atomic<Revision>& Track(std::string prefix) override { return store_->Track(std::move(prefix)); }
  Result<> Health() const override { return store_->Health(); }

 private:
  const std::unique_ptr<Store> store_;
  const Flaw flaw_;
};

TEST(ModelCheckTest, NamesThePromiseThatEachPlantedFlawBreaks) {
  const std::pair<Flaw, std::string> cases[] = {
      {Flaw::kStaleReads, "linearizable"},        {Flaw::kBlindWrites, "compare-and-swap"},
      {Flaw::kIgnoredGuards, "compare-and-swap"}, {Flaw::kDroppedChange, "no gap"},
      {Flaw::kRepeatedChange, "no repeat"},       {Flaw::kSwappedChanges, "ordered"}};
  for (const auto& [flaw, promise] : cases) {
    Rig rig = MemoryRig();
    rig.open = [open = rig.open, flaw = flaw](StoreOptions options) {
      return std::make_unique<FlawedStore>(open(std::move(options)), flaw);
    };
    EXPECT_THAT(CheckAgainstModel(RunWorkload(rig, 1)), testing::Contains(testing::Key(promise)));
  }
}

TEST(ModelCheckTest, CatchesAStoreThatForgetsOnRestart) {
  Rig rig = MemoryRig();
  rig.durable = true;
  EXPECT_THAT(CheckAgainstModel(RunWorkload(rig, 1)), testing::Contains(testing::Key("unique revisions")));
}

}  // namespace
}  // namespace skiff::storage
