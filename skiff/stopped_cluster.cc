#include "skiff/stopped_cluster.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>

#include "base/fiber.h"
#include "base/file.h"
#include "client/data_dir_state.h"

namespace skiff {
namespace {

// A cluster writes its id just after it has taken the lock.
constexpr auto kPatienceForId = std::chrono::seconds(1);
constexpr auto kPatienceForStop = std::chrono::minutes(1);

bool HasExclusiveLock(pid_t process, const std::filesystem::path& file) {
  const std::filesystem::path folder = fmt::format("/proc/{}", process);
  std::error_code failure;
  for (std::filesystem::directory_iterator each(folder / "fd", failure), end; each != end; each.increment(failure)) {
    if (!std::filesystem::equivalent(each->path(), file, failure)) continue;
    if (ReadFile(folder / "fdinfo" / each->path().filename()).value_or("").find(" WRITE ") != std::string::npos)
      return true;
  }
  return false;
}

// The id in the file may be stale, or from another PID namespace. A pidfd cannot come to mean another process between
// the check and the signal; Linux has them since 5.3.
Result<pid_t> TerminateHolder(const std::filesystem::path& data_dir) {
  constexpr long kPidfdOpen = 434;  // On x86-64 and arm64 alike. Older headers lack both.
  constexpr long kPidfdSendSignal = 424;
  const pid_t id = client::LastHolderOf(data_dir).value_or(0);
  const FileDescriptor process(static_cast<int>(syscall(kPidfdOpen, id, 0)));
  if (!HasExclusiveLock(id, data_dir / client::kLockFileName)) {
    return Fail(Reason::kConflict, "{} is held by a process of another user or container: stop it there",
                data_dir.string());
  }
  if ((process.is_open() ? syscall(kPidfdSendSignal, process.number(), SIGTERM, nullptr, 0) : kill(id, SIGTERM)) == 0)
    return id;
  return SystemError(fmt::format("cannot stop process {}", id));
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
