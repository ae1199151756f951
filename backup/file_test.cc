#include "backup/file.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "api/codec.h"
#include "backup/routes.h"
#include "base/random.h"
#include "net/tls/crypto.h"
#include "storage/memory.h"

namespace skiff {
namespace {

storage::RecordPtr BackedUp(std::string key, const std::string& api_version, const std::string& kind,
                            std::string_view json) {
  return std::make_shared<storage::Record>(
      storage::Record{std::move(key), *api::FromJsonText(api::TypeNamed(api_version, kind), json)});
}

std::vector<storage::RecordPtr> BackupSample() {
  return {
      BackedUp("configmaps/default/a", "v1", "ConfigMap",
               R"({"metadata":{"name":"a","namespace":"default"},"data":{"k":"v"}})"),
      BackedUp("widgets.example.com/w", "example.com/v1", "Widget", R"({"metadata":{"name":"w"},"spec":{"size":1}})")};
}

TEST(BackupFileTest, KeepsBuiltInAndCustomObjects) {
  const std::string file = EncodeBackup(BackupSample());
  EXPECT_EQ(EncodeBackup(*DecodeBackup(file)), file);
}

TEST(BackupFileTest, KeepsTheClockAndRefusesOneOutOfRange) {
  const storage::ClockMark clock{Time(std::chrono::hours(5)), std::chrono::hours(7)};
  EXPECT_EQ(ParseBackup(EncodeBackup(BackupSample(), clock))->clock, clock);
  for (const storage::ClockMark bad : {storage::ClockMark{Time::max()}, {Time(), Duration::max()}, {Time::min()}}) {
    EXPECT_THAT(ParseBackup(EncodeBackup(BackupSample(), bad)).error().message, testing::HasSubstr("out of range"));
  }
}

TEST(BackupFileTest, AnyCutOrChangedByteIsRefused) {
  const std::string file = EncodeBackup(BackupSample());
  for (size_t at = 0; at < file.size(); ++at) {
    std::string changed = file;
    changed[at] ^= 1;
    EXPECT_TRUE(DecodeBackup(changed).Is(Reason::kBadRequest)) << at;
    EXPECT_TRUE(DecodeBackup(file.substr(0, at)).Is(Reason::kBadRequest)) << at;
  }
  EXPECT_THAT(VerifyBackup("skiff backup 2\n").error().message, testing::HasSubstr("format 2"));
}

TEST(BackupFileTest, UnderARightChecksumOnlySoundObjectsPass) {
  const std::string file = EncodeBackup(BackupSample());
  Random random(1);
  int refused = 0;
  for (int trial = 0; trial < 2000; ++trial) {
    std::string body = file.substr(0, file.size() - 32);
    body[random.Below(body.size())] = static_cast<char>(random.Next());
    const auto records = DecodeBackup(body + net::Sha256(body));
    refused += !records.ok();
    if (records.ok()) {
      EXPECT_EQ(EncodeBackup(*DecodeBackup(EncodeBackup(*records))), EncodeBackup(*records)) << trial;
    }
  }
  EXPECT_GT(refused, 0);
  const storage::RecordPtr misplaced = BackedUp("nodes/a", "v1", "Node", R"({"metadata":{"name":"b"}})");
  EXPECT_THAT(DecodeBackup(EncodeBackup({misplaced})).error().message, testing::HasSubstr("nodes/a"));
  EXPECT_FALSE(DecodeBackup(EncodeBackup({})).ok());
}

TEST(BackupRoutesTest, RestoresOnlyAWholeUploadAndKeepsTheCredentials) {
  const auto store = *storage::Store::Open(storage::MemoryBackend(), {});
  store->Write({"secrets/kube-system/skiff-credentials", 0, "a secret"}).value();
  std::vector<storage::RecordPtr> restored;
  BackupRoutes routes(*store, [&](const std::vector<storage::RecordPtr>& records) {
    restored = records;
    return Result<>();
  });
  EXPECT_EQ(routes.Serve({.method = "GET", .path = kBackupPath})->body, EncodeBackup({}));

  const std::string file = EncodeBackup(BackupSample());
  const auto put = [&](size_t offset, size_t size) {
    return routes.Serve({.method = "PUT",
                         .path = kRestorePath,
                         .query = {{"offset", std::to_string(offset)}},
                         .body = file.substr(offset, size)});
  };
  const auto post = [&](const std::string& checksum) {
    return routes.Serve({.method = "POST", .path = kRestorePath, .query = {{"sha256", checksum}}});
  };
  EXPECT_TRUE(put(0, 20).ok() && put(30, 10).Is(Reason::kConflict) &&
              post(*VerifyBackup(file)).Is(Reason::kBadRequest));
  EXPECT_TRUE(put(0, file.size()).ok() && post("another's").Is(Reason::kConflict));
  EXPECT_TRUE(restored.empty());
  EXPECT_TRUE(put(0, 20).ok() && put(20, file.size()).ok() && post(*VerifyBackup(file)).ok());
  ASSERT_EQ(restored.size(), 3U);
  EXPECT_EQ(restored.back()->value, "a secret");
}

}  // namespace
}  // namespace skiff
