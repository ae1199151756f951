#include "skiff/data_dir.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include "base/text.h"

namespace skiff {
namespace {

// Locked by the holder, and holds its process id.
constexpr char kLockFileName[] = "lock";

}  // namespace

Result<std::unique_ptr<DataDir>> DataDir::Lock(const std::string& path) {
  std::unique_ptr<DataDir> folder(new DataDir);
  std::error_code failure;
  if (path.empty()) {
    folder->temporary_.emplace(SKIFF_TRY(TemporaryFolder::Create()));
    folder->path_ = folder->temporary_->path();
  } else {
    folder->path_ = std::filesystem::absolute(path, failure);
    if (std::filesystem::create_directories(folder->path_, failure)) {
      std::filesystem::permissions(folder->path_, std::filesystem::perms::owner_all, failure);
    }
  }
  const std::string name = folder->path_.string();
  if (failure) return Fail(Reason::kInternalError, "cannot create the data folder {}: {}", name, failure.message());

  folder->lock_ = open((folder->path_ / kLockFileName).c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600);
  if (folder->lock_ < 0) return SystemError("cannot write to the data folder " + name);
  if (flock(folder->lock_, LOCK_EX | LOCK_NB) != 0) {
    const std::optional<pid_t> holder = Holder(folder->path_);
    return Fail(Reason::kConflict, "the data folder {} is in use by another skiff{}", name,
                holder ? fmt::format(" (process {})", *holder) : "");
  }
  // Padded, so that it overwrites any earlier id and needs no new space on a full disk.
  const std::string id = fmt::format("{:<10}\n", getpid());
  if (write(folder->lock_, id.data(), id.size()) < 0) return SystemError("cannot write to the data folder " + name);
  return folder;
}

DataDir::~DataDir() {
  if (lock_ >= 0) close(lock_);
}

std::optional<pid_t> DataDir::Holder(const std::filesystem::path& path) {
  const int lock = open((path / kLockFileName).c_str(), O_RDONLY | O_CLOEXEC);
  if (lock < 0) return std::nullopt;
  const bool held = flock(lock, LOCK_SH | LOCK_NB) != 0;
  close(lock);
  const std::optional<pid_t> id = ParseInteger<pid_t>(Trim(ReadFile(path / kLockFileName).value_or("")));
  return held && id > 0 ? id : std::nullopt;
}

}  // namespace skiff
