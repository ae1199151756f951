#include "base/child_process.h"

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>

#include "base/platform.h"

namespace skiff {

Result<std::unique_ptr<ChildProcess>> ChildProcess::Start(const std::vector<std::string>& command,
                                                          const std::filesystem::path& output) {
  if (command.empty()) return Fail(Reason::kBadRequest, "the command is empty");
  std::vector<char*> arguments;
  for (const std::string& word : command) arguments.push_back(const_cast<char*>(word.c_str()));
  arguments.push_back(nullptr);

  int report[2];  // Closes without a word if the program starts.
  if (platform::OpenPipe(report) != 0) return SystemError("cannot run " + command[0]);
  const pid_t pid = fork();
  if (pid == 0) {
    platform::DieWithParentThread();
    const int file = open(output.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
    if (dup2(file, STDOUT_FILENO) >= 0 && dup2(file, STDERR_FILENO) >= 0) execvp(arguments[0], arguments.data());
    _exit(write(report[1], &errno, sizeof errno) < 0 ? 126 : 127);
  }
  int failure = pid < 0 ? errno : 0;
  close(report[1]);
  while (read(report[0], &failure, sizeof failure) < 0 && errno == EINTR) {
  }
  close(report[0]);

  std::unique_ptr<ChildProcess> child(pid > 0 ? new ChildProcess(pid) : nullptr);
  if (failure == 0) return child;
  errno = failure;
  return SystemError("cannot run " + command[0]);
}

bool ChildProcess::Running() {
  Reap(WNOHANG);
  return !status_;
}

int ChildProcess::Wait() {
  while (!status_) Reap(0);
  return *status_;
}

int ChildProcess::Stop(int signal) {
  if (Running()) kill(pid_, signal);
  return Wait();
}

void ChildProcess::Reap(int flags) {
  if (status_) return;
  int status = 0;
  const pid_t reaped = waitpid(pid_, &status, flags);
  if (reaped == pid_) status_ = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
  if (reaped < 0 && errno != EINTR) status_ = 127;
}

}  // namespace skiff
