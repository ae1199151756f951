#include <fcntl.h>
#include <malloc.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>

#include "base/file.h"
#include "base/file_descriptor.h"
#include "base/platform.h"
#include "base/text.h"

namespace skiff::platform {
namespace {

// The kernel's struct sched_attr, which glibc does not declare.
struct SchedulingAttributes {
  uint32_t size = sizeof(SchedulingAttributes);
  uint32_t policy = SCHED_OTHER;
  uint64_t flags = 0;
  int32_t nice = 0;
  uint32_t priority = 0;
  uint64_t slice_nanoseconds = 0;
  uint64_t deadline = 0;
  uint64_t period = 0;
};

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

}  // namespace

Result<std::filesystem::path> ThisProgram() {
  std::error_code failure;
  std::filesystem::path program = std::filesystem::canonical("/proc/self/exe", failure);
  if (failure) return Fail(Reason::kInternalError, "cannot find this program's own file: {}", failure.message());
  return program;
}

int64_t ResidentBytes() {
  const std::string pages = ReadFile("/proc/self/statm").value_or("");
  return ParseInteger(Cut(Cut(pages, ' ').second, ' ').first).value_or(0) * sysconf(_SC_PAGESIZE);
}

size_t AllocatedBytes() {
#if __GLIBC_PREREQ(2, 33)
  const auto heap = mallinfo2();
#else
  const auto heap = mallinfo();
#endif
  return heap.uordblks + heap.hblkhd;
}

// From Linux 6.12, a thread that wakes takes the processor from one with a longer slice. SCHED_IDLE would yield more
// surely, but on a busy machine it starves while it holds locks that everybody needs.
void GiveWayToOtherThreads() {
  constexpr int kNicer = 5;
  constexpr int kNicest = 19;
  SchedulingAttributes attributes{.nice = std::min(getpriority(PRIO_PROCESS, 0) + kNicer, kNicest),
                                  .slice_nanoseconds = 20'000'000};
  syscall(SYS_sched_setattr, 0, &attributes, 0);  // Where this is refused, the thread merely competes as an equal.
}

siginfo_t WaitForSignal(const sigset_t& signals) {
  siginfo_t info{};
  while (sigwaitinfo(&signals, &info) < 0) {
  }
  return info;
}

bool AnyThreadRunnable(pid_t process) {
  std::error_code gone;
  for (std::filesystem::directory_iterator thread(fmt::format("/proc/{}/task", process), gone), end; thread != end;
       thread.increment(gone)) {
    const std::string stat = ReadFile(thread->path() / "stat").value_or("");  // "12 (name) R ..."
    const std::string_view after_name = std::string_view(stat).substr(stat.rfind(')') + 1);
    if (after_name.starts_with(" R") || after_name.starts_with(" D")) return true;
    const std::string children = ReadFile(thread->path() / "children").value_or("");
    for (const std::string_view word : Split(Trim(children), ' ')) {
      if (const std::optional<pid_t> child = ParseInteger<pid_t>(word); child && AnyThreadRunnable(*child)) return true;
    }
  }
  return false;
}

// A pidfd cannot come to mean another process between the check and the signal; Linux has them since 5.3.
Result<bool> TerminateIfLocking(pid_t process, const std::filesystem::path& file) {
  constexpr long kPidfdOpen = 434;  // On x86-64 and arm64 alike. Older headers lack both.
  constexpr long kPidfdSendSignal = 424;
  const FileDescriptor handle(static_cast<int>(syscall(kPidfdOpen, process, 0)));
  if (!HasExclusiveLock(process, file)) return false;
  const long sent =
      handle.is_open() ? syscall(kPidfdSendSignal, handle.number(), SIGTERM, nullptr, 0) : kill(process, SIGTERM);
  if (sent != 0) return SystemError(fmt::format("cannot stop process {}", process));
  return true;
}

void DieWithParentThread() { prctl(PR_SET_PDEATHSIG, SIGKILL); }

// glibc has closefrom only from 2.34, and Linux has close_range only from 5.9.
void CloseDescriptorsFrom(int first) {
  constexpr long kCloseRange = 436;  // On x86-64 and arm64 alike.
  if (syscall(kCloseRange, first, ~0U, 0) == 0) return;
  for (int descriptor = first, end = getdtablesize(); descriptor < end; ++descriptor) close(descriptor);
}

int OpenPipe(int (&ends)[2]) { return pipe2(ends, O_CLOEXEC); }

int OpenSocketPair(int (&ends)[2]) { return socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends); }

int OpenNonblockingSocket(int family, int type) { return socket(family, type | SOCK_NONBLOCK | SOCK_CLOEXEC, 0); }

int AcceptNonblockingSocket(int listener) { return accept4(listener, nullptr, nullptr, SOCK_NONBLOCK | SOCK_CLOEXEC); }

void SetAcknowledgementTimeout(int socket, std::chrono::milliseconds timeout) {
  const auto milliseconds = static_cast<unsigned>(timeout.count());
  setsockopt(socket, IPPROTO_TCP, TCP_USER_TIMEOUT, &milliseconds, sizeof milliseconds);
}

}  // namespace skiff::platform
