#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "storage/store.h"

// A backup is the line "skiff backup FORMAT", then for each object its key and its bytes as the protobuf fields 1 and
// 2, and last the SHA-256 of all that went before. It is the same whichever storage it came from.
namespace skiff {

// Larger files are refused, since a restore holds all of one in memory.
inline constexpr size_t kMaxBackupBytes = size_t{1} << 30;

std::string EncodeBackup(const std::vector<storage::RecordPtr>& records);

// The checksum, in hexadecimal. kBadRequest unless the bytes are a whole backup in a format that this release reads.
Result<std::string> VerifyBackup(std::string_view file);

// Checks each object as well, so that the records are fit to store. They have no revisions.
Result<std::vector<storage::RecordPtr>> DecodeBackup(std::string_view file);

}  // namespace skiff
