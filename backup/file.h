#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "storage/store.h"

// A backup is the line "skiff backup FORMAT", then for each object its key and its bytes as the protobuf fields 1 and
// 2, then perhaps the clock's mark as field 3, and last the SHA-256 of all that went before. It is the same whichever
// storage it came from.
namespace skiff {

// Larger files are refused, since a restore holds all of one in memory.
inline constexpr size_t kMaxBackupBytes = size_t{1} << 30;

struct Backup {
  std::vector<storage::RecordPtr> records;  // They have no revisions.
  storage::ClockMark clock;                 // If the file has none, the time of the latest write to an object.
};

std::string EncodeBackup(const std::vector<storage::RecordPtr>& records,
                         std::optional<storage::ClockMark> clock = std::nullopt);
// The same, appended to `out`, which `drain` may empty between objects. Gives up if that returns false.
void AppendBackup(std::string& out, const std::vector<storage::RecordPtr>& records,
                  std::optional<storage::ClockMark> clock, const std::function<bool()>& drain);

// The checksum, in hexadecimal. kBadRequest unless the bytes are a whole backup in a format that this release reads.
Result<std::string> VerifyBackup(std::string_view file);

// Checks each object as well, so that the records are fit to store.
Result<Backup> ParseBackup(std::string_view file);
// Its records alone.
Result<std::vector<storage::RecordPtr>> DecodeBackup(std::string_view file);

}  // namespace skiff
