// The parent has other threads, so nothing here may allocate or take a lock.

#include "explore/run/keeper.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <charconv>
#include <csignal>

#include "base/platform.h"

namespace skiff::explore {
namespace {

constexpr int kLifeline = 3;
constexpr int kCannotRun = 126;

// Closes the rest: a copy of a server's socket would keep its connection open.
void KeepOnly(int output, int lifeline) {
  output = fcntl(output, F_DUPFD, kLifeline + 1);
  lifeline = fcntl(lifeline, F_DUPFD, kLifeline + 1);
  dup2(open("/dev/null", O_RDONLY), STDIN_FILENO);
  dup2(output, STDOUT_FILENO);
  dup2(output, STDERR_FILENO);
  dup3(lifeline, kLifeline, O_CLOEXEC);
  platform::CloseDescriptorsFrom(kLifeline + 1);
}

[[noreturn]] void BecomeShell(char* const* arguments, char* const* environment) {
  setpgid(0, 0);
  signal(SIGPIPE, SIG_DFL);
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, nullptr);
  execve("/bin/sh", arguments, environment);
  _exit(kCannotRun);
}

// Reaps children until the lifeline closes. Whether the shell is still there.
bool Keep(pid_t shell) {
  sigset_t child_ended;
  sigemptyset(&child_ended);
  sigaddset(&child_ended, SIGCHLD);
  pollfd awaited[] = {{kLifeline, POLLIN, 0}, {signalfd(-1, &child_ended, SFD_NONBLOCK), POLLIN, 0}};
  bool alive = true;
  while (poll(awaited, 2, -1) < 0 || awaited[0].revents == 0) {
    signalfd_siginfo info{};
    if (read(awaited[1].fd, &info, sizeof info) < 0) continue;
    int status = 0;
    for (pid_t ended = 0; (ended = waitpid(-1, &status, WNOHANG)) > 0;) {
      if (ended != shell) continue;
      alive = false;
      const auto byte = static_cast<unsigned char>(WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status));
      send(kLifeline, &byte, 1, MSG_NOSIGNAL);
    }
  }
  return alive;
}

// Whether there was any. Their own children take their place.
bool KillChildren() {
  char list[4096];  // Such as "12 34 ".
  const int file = open("/proc/thread-self/children", O_RDONLY);
  const ssize_t size = read(file, list, sizeof list);
  close(file);
  bool any = false;
  for (const char* at = list; at < list + size; ++at) {
    pid_t child = 0;
    at = std::from_chars(at, list + size, child).ptr;
    const bool whole = at < list + size && child > 0;
    if (whole && kill(child, SIGKILL) == 0) any |= waitpid(child, nullptr, 0) == child;
  }
  return any;
}

}  // namespace

void BecomeKeeper(char* const* arguments, char* const* environment, int output, int lifeline) {
  sigset_t all;
  sigfillset(&all);
  sigprocmask(SIG_SETMASK, &all, nullptr);
  signal(SIGCHLD, SIG_DFL);
  setsid();
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  KeepOnly(output, lifeline);

  const pid_t shell = fork();
  if (shell == 0) BecomeShell(arguments, environment);
  if (shell < 0) _exit(kCannotRun);
  // The whole group at once, so that none of it can react to the end of another.
  if (Keep(shell)) kill(-shell, SIGKILL);
  while (KillChildren()) {
  }
  _exit(0);
}

}  // namespace skiff::explore
