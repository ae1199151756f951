#include "storage/rocksdb.h"

#include <gtest/gtest.h>

#include "base/file.h"

namespace skiff::storage {
namespace {

TEST(RocksDbTest, KeepsAWriteAcrossARestart) {
  const TemporaryFolder folder = *TemporaryFolder::Create();
  const auto open = [&] { return *Store::Open(*OpenRocksDb(folder.path() / "store"), {}); };
  const Change change = *open()->Write({.key = "a", .value = "1"});
  EXPECT_EQ(open()->Get("a")->revision, change.revision);
}

}  // namespace
}  // namespace skiff::storage
