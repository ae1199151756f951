#include "skiff/stopped_cluster.h"

#include <fcntl.h>
#include <sys/file.h>

#include <cerrno>

#include "base/fiber.h"
#include "base/platform.h"
#include "client/data_dir_state.h"

namespace skiff {
namespace {

// A cluster writes its id just after it has taken the lock.
constexpr auto kPatienceForId = std::chrono::seconds(1);
constexpr auto kPatienceForStop = std::chrono::minutes(1);

// The id in the file may be stale, or from another PID namespace.
Result<pid_t> TerminateHolder(const std::filesystem::path& data_dir) {
  const pid_t id = client::LastHolderOf(data_dir).value_or(0);
  if (SKIFF_TRY(platform::TerminateIfLocking(id, data_dir / client::kLockFileName))) return id;
  return Fail(Reason::kConflict, "{} is held by a process of another user or container: stop it there",
              data_dir.string());
}

}  // namespace

Result<StoppedCluster> StoppedCluster::Stop(const std::filesystem::path& data_dir) {
  FileDescriptor lock(open((data_dir / client::kLockFileName).c_str(), O_RDONLY | O_CLOEXEC));
  if (!lock.is_open() && errno != ENOENT) return SystemError("cannot read the data folder " + data_dir.string());
  const Deadline began = After({});
  std::optional<pid_t> signalled;
  while (lock.is_open() && flock(lock.number(), LOCK_SH | LOCK_NB) != 0) {
    const auto waited = After({}) - began;
    if (!signalled) {
      const Result<pid_t> holder = TerminateHolder(data_dir);
      if (holder.ok() || waited > kPatienceForId) signalled = SKIFF_TRY(holder);
    } else if (waited > kPatienceForStop) {
      return Fail(Reason::kTimeout, "process {} has not stopped after a minute", *signalled);
    }
    SleepUntil(After(std::chrono::milliseconds(5)));
  }
  std::error_code ignored;
  if (client::IsDataDir(data_dir)) std::filesystem::remove(data_dir / client::kKubeconfigFileName, ignored);
  return StoppedCluster(std::move(lock), signalled.has_value());
}

}  // namespace skiff
