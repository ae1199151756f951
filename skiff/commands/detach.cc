#include "skiff/commands/detach.h"

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstring>

#include "base/file_descriptor.h"
#include "base/platform.h"
#include "skiff/commands/command.h"

namespace skiff {
namespace {

// A pipe that stayed open would keep a shell's $(...), make or a CI job waiting.
void CloseInheritedDescriptors(int except) {
  for (int number = STDERR_FILENO + 1, end = getdtablesize(); number < end; ++number) {
    if (number != except) close(number);
  }
}

Result<> LetGoOfCaller(FileDescriptor report) {
  std::fflush(stdout);
  const FileDescriptor nothing(open("/dev/null", O_RDWR | O_CLOEXEC));
  if (dup2(nothing.number(), STDIN_FILENO) < 0 || dup2(nothing.number(), STDOUT_FILENO) < 0 || chdir("/") != 0)
    return SystemError("cannot detach");
  if (write(report.number(), "", 1) != 1) return Fail(Reason::kServiceUnavailable, "the start was interrupted");
  return {};
}

int AwaitRelease(pid_t child, const FileDescriptor& report) {
  char released = 0;
  if (TEMP_FAILURE_RETRY(read(report.number(), &released, 1)) == 1) return 0;
  int status = 0;
  TEMP_FAILURE_RETRY(waitpid(child, &status, 0));
  if (WIFEXITED(status)) return WEXITSTATUS(status);
  return ExitStatusOf(
      Fail(Reason::kInternalError, "the cluster ended before it served: {}", strsignal(WTERMSIG(status))));
}

}  // namespace

int RunDetached(const std::function<int(const ReleaseCaller&)>& serve) {
  // If one of the standard three is closed, the next file would take its number, and be replaced.
  for (int number = STDIN_FILENO; number <= STDERR_FILENO; ++number) {
    if (fcntl(number, F_GETFD) < 0) open("/dev/null", O_RDWR);
  }
  int ends[2];
  if (platform::OpenPipe(ends) != 0) return ExitStatusOf(SystemError("cannot detach"));
  FileDescriptor reading(ends[0]);
  FileDescriptor writing(ends[1]);
  std::signal(SIGCHLD, SIG_DFL);  // If it came in ignored, the child's status would be lost.
  const pid_t child = fork();
  if (child < 0) return ExitStatusOf(SystemError("cannot detach"));
  if (child > 0) {
    writing = FileDescriptor();
    return AwaitRelease(child, reading);
  }
  reading = FileDescriptor();
  CloseInheritedDescriptors(writing.number());
  setsid();
  return serve([&writing] { return LetGoOfCaller(std::move(writing)); });
}

}  // namespace skiff
