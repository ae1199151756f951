#include "storage/rocksdb.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <filesystem>
#include <map>
#include <string>

#include "base/file.h"
#include "base/log.h"
#include "base/random.h"
#include "storage/testing/faulty_disk.h"

namespace skiff::storage {
namespace {

using testing::HasSubstr;

class RocksDbTest : public testing::Test {
 protected:
  RocksDbTest() { log::SetLevel("off").value(); }

  Result<std::unique_ptr<Store>> Open() {
    disk_ = std::make_shared<FaultyDisk>();
    return Store::Open(SKIFF_TRY(OpenRocksDb(folder_, disk_)), {});
  }

  // Leaves a table file from one run and a log from the next.
  void Populate() {
    std::filesystem::remove_all(folder_);
    Random random(1);
    for (int run = 0; run < 2; ++run) {
      const std::unique_ptr<Store> store = *Open();
      for (int i = 0; i < 20; ++i) store->Write({random.Uid(), 0, random.Suffix(200)}).value();
    }
  }

  std::map<std::string, std::string> Files() const {
    std::map<std::string, std::string> files;
    for (const auto& entry : std::filesystem::directory_iterator(folder_)) files[entry.path()] = *ReadFile(entry);
    return files;
  }

  // How many acknowledged writes are missing after several power cuts under concurrent writers.
  int WritesLostToPowerCuts(uint64_t seed, bool skip_log_syncs) {
    std::filesystem::remove_all(folder_);
    Random random(seed);
    std::vector<RecordPtr> acknowledged;
    for (int cut = 0; cut < 3; ++cut) {
      {
        const std::unique_ptr<Store> store = *Open();
        disk_->skips_log_syncs = skip_log_syncs;
        acknowledged.push_back(store->Write({random.Uid(), 0, ""})->after);
        disk_->LosePowerAfter(static_cast<int>(random.Below(30)));
        // Some seeds write enough for the cut to meet a flush.
        const std::string value(seed % 3 == 0 ? 100'000 : 100, 'x');
        Loop loop;
        for (int writer = 0; writer < 8; ++writer) {
          loop.Spawn([&] {
            while (true) {
              const Result<Event> change = store->Write({random.Uid(), 0, value});
              if (!change.ok()) break;
              acknowledged.push_back(change->after);
            }
          });
        }
      }
      disk_->DropUnsyncedData();
      std::filesystem::remove(folder_ / "ACKNOWLEDGED");  // It is never synced.
    }
    const std::unique_ptr<Store> store = *Open();
    return static_cast<int>(std::count_if(acknowledged.begin(), acknowledged.end(), [&](const RecordPtr& written) {
      const RecordPtr found = store->Get(written->key);
      return !found || found->revision != written->revision || found->value != written->value;
    }));
  }

  const TemporaryFolder parent_ = *TemporaryFolder::Create();
  const std::filesystem::path folder_ = parent_.path() / "store";
  std::shared_ptr<FaultyDisk> disk_;
};

TEST_F(RocksDbTest, LosingUnsyncedDataLosesNoAcknowledgedWrite) {
  for (uint64_t seed = 1; seed <= 6; ++seed) EXPECT_EQ(WritesLostToPowerCuts(seed, false), 0) << "seed " << seed;
}

TEST_F(RocksDbTest, PowerCutsCatchALogThatIsNotSynced) { EXPECT_GT(WritesLostToPowerCuts(1, true), 0); }

TEST_F(RocksDbTest, ConcurrentWritesShareSyncs) {
  // The commit thread stamps what it publishes, so a stamp that waits holds it up while writes gather.
  Signal all_submitted;
  const auto disk = std::make_shared<FaultyDisk>();
  const auto stamp = [&](std::string_view value, Revision revision) {
    if (revision == 2) all_submitted.Wait();
    return std::string(value);
  };
  const std::unique_ptr<Store> held = *Store::Open(*OpenRocksDb(folder_, disk), {.stamp = stamp});
  {
    Loop loop;
    for (int i = 0; i < 100; ++i) loop.Spawn([&, i] { held->Write({std::to_string(i), 0, ""}).value(); });
    loop.Spawn([&] { all_submitted.Notify(); });
  }
  EXPECT_LE(disk->syncs, 4);  // Two create the database.
}

TEST_F(RocksDbTest, ALogThatWasNeverClosedOpensWholeWhereverItsZerosBegin) {
  constexpr size_t kBlock = 32 << 10;  // RocksDB splits records at these, and pads the last bytes of each.
  const std::filesystem::path copy = parent_.path() / "copy";
  for (size_t size = kBlock - 96; size < kBlock - 48; size += 3) {
    std::filesystem::remove_all(folder_);
    std::filesystem::remove_all(copy);
    const std::unique_ptr<Store> store = *Open();
    store->Write({"key", 0, std::string(size, 'x')}).value();
    std::filesystem::copy(folder_, copy);
    for (const auto& [path, bytes] : Files()) EXPECT_TRUE(!path.ends_with(".log") || bytes.size() > 2 * kBlock);

    const std::unique_ptr<Store> recovered = *Store::Open(*OpenRocksDb(copy, std::make_shared<FaultyDisk>()), {});
    EXPECT_EQ(recovered->Get("key")->value.size(), size);
    EXPECT_TRUE(recovered->Write({"next", 0, "1"}).ok());
  }
}

TEST_F(RocksDbTest, AWriteNeedsRoomOnlyForItself) {
  std::unique_ptr<Store> store = *Open();
  disk_->room_for_log = 1000;
  EXPECT_TRUE(store->Write({"small", 0, "1"}).ok());
  EXPECT_FALSE(store->Write({"large", 0, std::string(1000, 'x')}).ok());
  store.reset();
  store = *Open();
  EXPECT_NE(store->Get("small"), nullptr);
  EXPECT_EQ(store->Get("large"), nullptr);
}

TEST_F(RocksDbTest, AFullDiskRefusesWritesAndKeepsServingReads) {
  std::unique_ptr<Store> store = *Open();
  const Revision kept = store->Write({"kept", 0, "1"})->revision;
  const std::unique_ptr<Cursor> cursor = store->Watch("", kept);
  disk_->full = true;
  const Result<Event> refused = store->Write({"refused", 0, std::string(1000, 'x')});
  ASSERT_TRUE(refused.Is(Reason::kServiceUnavailable));
  EXPECT_THAT(refused.error().message, testing::AllOf(HasSubstr("No space left"), HasSubstr(folder_.string())));
  EXPECT_EQ(store->Health().error().message, refused.error().message);
  EXPECT_EQ(store->List({})->records.size(), 1U);
  EXPECT_TRUE(cursor->Next(Deadline())->empty());

  disk_->full = false;
  EXPECT_FALSE(store->Write({"kept", kept, "2"}).ok());
}

TEST_F(RocksDbTest, ARestartOnAFullDiskServesReadsAndOneWithRoomRecovers) {
  std::unique_ptr<Store> store = *Open();
  store->Write({"kept", 0, "1"}).value();
  disk_->full = true;
  for (int run = 0; run < 2; ++run) {
    EXPECT_FALSE(store->Write({"refused", 0, "1"}).ok());
    store.reset();
    store = *Store::Open(*OpenRocksDb(folder_, disk_), {});
    EXPECT_EQ(store->Get("kept")->value, "1");
  }
  store.reset();
  store = *Open();
  EXPECT_EQ(store->Get("kept")->value, "1");
  EXPECT_TRUE(store->Write({"refused", 0, "1"}).ok());
}

TEST_F(RocksDbTest, DamageIsReportedAndTheFolderLeftAsItWas) {
  const std::map<std::string, std::function<void(const std::string&, std::string)>> damages = {
      {"removed", [](const std::string& path, const std::string&) { std::filesystem::remove(path); }},
      {"cut short", [](const std::string& path,
                       const std::string& bytes) { std::filesystem::resize_file(path, bytes.size() / 2 - 1); }},
      {"garbled", [](const std::string& path, std::string bytes) {
         bytes[bytes.size() / 2] ^= 0x55;
         WritePrivateFile(path, bytes, Durability::kUnsynced).value();
       }}};
  for (const std::string part : {"/FORMAT", "/CURRENT", "/MANIFEST-", ".sst", ".log"}) {
    for (const auto& [how, damage] : damages) {
      SCOPED_TRACE(part + ' ' + how);
      Populate();
      for (const auto& [path, bytes] : Files()) {
        if (path.find(part, folder_.string().size()) != std::string::npos) damage(path, bytes);
      }
      const auto before = Files();
      const Result<std::unique_ptr<Store>> store = Open();
      ASSERT_FALSE(store.ok());
      EXPECT_THAT(store.error().message, HasSubstr(folder_.string() + " is corrupt"));
      EXPECT_TRUE(Files() == before);
    }
  }
}

TEST_F(RocksDbTest, ANewerFormatIsRefusedByName) {
  Populate();
  WritePrivateFile(folder_ / "FORMAT", "2\n").value();
  EXPECT_THAT(Open().error().message, HasSubstr(folder_.string() + " is in format 2"));
}

TEST_F(RocksDbTest, ACreationThatACrashCutShortStartsAgain) {
  std::filesystem::create_directory(folder_);
  for (const char* name : {"CURRENT", "MANIFEST-000001", "000004.log"}) WritePrivateFile(folder_ / name, "").value();
  EXPECT_TRUE((*Open())->Write({"a", 0, "1"}).ok());
}

TEST_F(RocksDbTest, AFolderThatCannotBeMadeIsNamed) {
  EXPECT_THAT(OpenRocksDb(folder_ / "missing" / "store").error().message, HasSubstr("missing/store"));
}

TEST_F(RocksDbTest, HistoryDoesNotOutliveARestart) {
  Populate();
  const std::unique_ptr<Store> store = *Open();
  EXPECT_TRUE(store->Watch("", store->revision() - 1)->Next(Deadline()).Is(Reason::kExpired));
}

TEST_F(RocksDbTest, InAFolderWithoutAClockTheValuesTellTheTime) {
  const TemporaryFolder folder = *TemporaryFolder::Create();
  std::filesystem::copy("e2e/crash/format-1/store", folder.path() / "store");
  const Time start(std::chrono::hours(1));
  const auto time_on_opening = [&](Time written) {
    Clock clock(start);
    const auto store = *Store::Open(*OpenRocksDb(folder.path() / "store"),
                                    {.clock = &clock, .written_at = [&](std::string_view) { return written; }});
    store->SaveClock().value();
    return clock.Now();
  };
  EXPECT_EQ(time_on_opening(start + std::chrono::hours(1)), start + std::chrono::hours(1));
  EXPECT_EQ(time_on_opening(Time::max()), start + std::chrono::hours(1));
}

}  // namespace
}  // namespace skiff::storage
