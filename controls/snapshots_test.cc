#include "controls/snapshots.h"

#include <gmock/gmock.h>

#include "storage/memory.h"

namespace skiff {
namespace {

using testing::HasSubstr;

class SnapshotsTest : public testing::Test {
 protected:
  void Put(const std::string& key, size_t bytes) {
    const storage::RecordPtr held = store_->Get(key);
    store_->Write({key, held ? held->revision : 0, std::string(bytes, 'x')}).value();
  }

  const std::unique_ptr<storage::Store> store_ = *storage::Store::Open(storage::MemoryBackend(), {});
};

TEST_F(SnapshotsTest, ShareWhatIsUnchanged) {
  for (int i = 0; i < 3000; ++i) Put(fmt::format("k{}", i), 100);
  Snapshots snapshots({.bytes = 1 << 20});  // Less than 25 lists of pointers to all objects.
  std::vector<Records> states;
  for (int i = 0; i < 100; ++i) {
    Put(fmt::format("k{}", i * 37), 100);
    snapshots.Save(std::to_string(i), *store_).value();
    states.push_back(store_->List({})->records);
  }
  for (int i = 0; i < 100; ++i) {
    EXPECT_TRUE(*snapshots.Find(std::to_string(i)) == states[i]);
    snapshots.Delete(std::to_string(i)).value();
  }
}

TEST_F(SnapshotsTest, AreRefusedPastTheirLimitsUntilOneIsDeleted) {
  Snapshots snapshots({.count = 3, .bytes = 15'000});
  Put("a", 10'000);
  const storage::RecordPtr first = store_->Get("a");
  for (const char* name : {"1", "2", "3"}) snapshots.Save(name, *store_).value();
  EXPECT_THAT(snapshots.Save("4", *store_).error().message, HasSubstr("the limit is 3 snapshots"));
  Put("a", 10'000);
  snapshots.Save("2", *store_).value();
  Put("a", 10'000);
  EXPECT_THAT(snapshots.Save("3", *store_).error().message, HasSubstr("no longer holds"));
  EXPECT_EQ(*snapshots.Find("3"), Records{first});
  snapshots.Delete("1").value();
  EXPECT_TRUE(snapshots.Save("3", *store_).ok());
}

}  // namespace
}  // namespace skiff
