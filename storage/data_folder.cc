#include "storage/data_folder.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <string>
#include <system_error>
#include <vector>

#include "base/file.h"
#include "base/text.h"

namespace skiff::storage {
namespace {

constexpr std::string_view kFormatFile = "FORMAT";
constexpr std::string_view kAcknowledgedFile = "ACKNOWLEDGED";

Result<std::vector<std::filesystem::path>> FilesIn(const std::filesystem::path& folder) {
  std::vector<std::filesystem::path> files;
  std::error_code failure;
  for (std::filesystem::directory_iterator next(folder, failure), end; !failure && next != end;
       next.increment(failure)) {
    files.push_back(next->path());
  }
  if (failure) return Fail(Reason::kInternalError, "cannot list {}: {}", folder.string(), failure.message());
  return files;
}

// Whether a file may be one that a crash left behind while the store was being created, before its first write.
bool IsScaffolding(const std::filesystem::path& file) {
  const std::string name = file.filename();
  std::error_code unreadable;
  if (name.ends_with(".log")) return std::filesystem::file_size(file, unreadable) == 0;
  return name == "CURRENT" || name == "IDENTITY" || name == "LOCK" || name.starts_with("MANIFEST-") ||
         name.starts_with(kFormatFile) || name.ends_with(".dbtmp");
}

Result<> SyncPath(const std::filesystem::path& path) {
  const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  Result<> outcome;
  if (descriptor < 0 || fsync(descriptor) != 0) outcome = SystemError("cannot sync " + path.string());
  if (descriptor >= 0) close(descriptor);
  return outcome;
}

}  // namespace

Result<> CheckFormat(std::string_view place, std::string_view stated) {
  const std::optional<int64_t> version = ParseInteger(Trim(stated));
  if (!version || *version < 1) {
    return Fail(Reason::kInternalError, "{} is corrupt and was left as it is: \"{}\" is not a format version", place,
                Printable(stated.substr(0, 20)));
  }
  if (*version > kFormatVersion) {
    return Fail(Reason::kInternalError, "{} is in format {}, but this skiff reads only up to format {}: upgrade skiff",
                place, *version, kFormatVersion);
  }
  return {};
}

DataFolder::~DataFolder() {
  if (acknowledged_file_ >= 0) close(acknowledged_file_);
}

Result<bool> DataFolder::Inspect() const {
  if (mkdir(path_.c_str(), 0700) == 0) return false;
  if (errno != EEXIST || access(path_.c_str(), R_OK | W_OK | X_OK) != 0) {
    return SystemError("cannot use " + path_.string());
  }

  const std::vector<std::filesystem::path> files = SKIFF_TRY(FilesIn(path_));
  const Result<std::string> format = ReadFile(path_ / kFormatFile);
  if (!format.ok() && !format.Is(Reason::kNotFound)) return format.error();
  if (format.ok()) {
    SKIFF_TRY(CheckFormat(path_.string(), *format));
    // A killed process may have left writes in the log that it never synced, and readers are about to see them.
    for (const std::filesystem::path& file : files) {
      if (file.extension() == ".log") SKIFF_TRY(SyncPath(file));
    }
    return true;
  }

  for (const std::filesystem::path& file : files) {
    if (!IsScaffolding(file)) return Corrupt(fmt::format("it has {} but no {}", file.filename().string(), kFormatFile));
  }
  for (const std::filesystem::path& file : files) unlink(file.c_str());
  return false;
}

Result<> DataFolder::Seal() const {
  SKIFF_TRY(WritePrivateFile(path_ / kFormatFile, fmt::format("{}\n", kFormatVersion)));
  SKIFF_TRY(SyncPath(path_));
  return SyncPath(path_ / "..");
}

Result<> DataFolder::CheckComplete(Revision recovered) const {
  const Revision acknowledged = ParseInteger(Trim(ReadFile(path_ / kAcknowledgedFile).value_or(""))).value_or(0);
  if (acknowledged <= recovered) return {};
  return Corrupt(fmt::format("revision {} was acknowledged, but its data ends at {} (remove {} to accept the loss)",
                             acknowledged, recovered, (path_ / kAcknowledgedFile).string()));
}

// Neither synced nor checked: a number that lags only weakens the test, and it can never be ahead.
void DataFolder::RecordAcknowledged(Revision revision) {
  if (acknowledged_file_ < 0) {
    acknowledged_file_ = open((path_ / kAcknowledgedFile).c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
  }
  const std::string line = fmt::format("{:19}\n", revision);
  [[maybe_unused]] const ssize_t written = pwrite(acknowledged_file_, line.data(), line.size(), 0);
}

Error DataFolder::Corrupt(std::string_view why) const {
  return Fail(Reason::kInternalError, "{} is corrupt and was left as it is: {}", path_.string(), Printable(why));
}

}  // namespace skiff::storage
