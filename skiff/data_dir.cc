#include "skiff/data_dir.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include "base/fiber.h"
#include "client/data_dir_state.h"

namespace skiff {
namespace {

// Whoever asks if the folder is held shares its lock for a moment, and so does `skiff down` while it cleans up.
constexpr auto kPatienceForSharers = std::chrono::seconds(30);

// The descriptor of the lock.
Result<int> CreateAndLockDataDir(const std::filesystem::path& path) {
  const std::string name = path.string();
  for (const Deadline give_up = After(kPatienceForSharers);; SleepUntil(After(std::chrono::milliseconds(2)))) {
    std::error_code failure;
    if (std::filesystem::create_directories(path, failure)) {
      std::filesystem::permissions(path, std::filesystem::perms::owner_all, failure);
    }
    if (failure) return Fail(Reason::kInternalError, "cannot create the data folder {}: {}", name, failure.message());
    const int lock = open((path / client::kLockFileName).c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    if (lock < 0) return SystemError("cannot write to the data folder " + name);
    if (flock(lock, LOCK_EX | LOCK_NB) == 0) return lock;
    close(lock);
    if (!client::IsDataDirHeld(path) && After({}) < give_up) continue;
    const std::optional<pid_t> holder = DataDir::Holder(path);
    return Fail(Reason::kConflict, "the data folder {} is in use by another skiff{}", name,
                holder ? fmt::format(" (process {})", *holder) : "");
  }
}

}  // namespace

Result<std::unique_ptr<DataDir>> DataDir::Lock(const std::string& path) {
  std::unique_ptr<DataDir> folder(new DataDir);
  std::error_code ignored;
  if (path.empty()) folder->temporary_.emplace(SKIFF_TRY(TemporaryFolder::Create()));
  folder->path_ = std::filesystem::absolute(path.empty() ? folder->temporary_->path().string() : path, ignored);
  folder->lock_ = SKIFF_TRY(CreateAndLockDataDir(folder->path_));
  std::filesystem::remove(folder->kubeconfig(), ignored);  // Its presence says that the holder serves.
  const std::string id = client::LockFileText(getpid());
  if (write(folder->lock_, id.data(), id.size()) < 0)
    return SystemError("cannot write to the data folder " + folder->path_.string());
  return folder;
}

DataDir::~DataDir() {
  if (lock_ >= 0) close(lock_);
}

std::optional<pid_t> DataDir::Holder(const std::filesystem::path& path) {
  return client::IsDataDirHeld(path) ? client::LastHolderOf(path) : std::nullopt;
}

}  // namespace skiff
