#include "skiff/commands/run.h"

#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/shell.h"
#include "skiff/commands/flags.h"
#include "skiff/commands/signals.h"
#include "skiff/control_plane.h"

namespace skiff {
namespace {

Result<pid_t> SpawnWithKubeconfig(std::vector<std::string> command, const std::string& kubeconfig) {
  constexpr std::string_view kVariable = "KUBECONFIG=";
  std::vector<std::string> environment{std::string(kVariable) + kubeconfig};
  for (char** entry = environ; *entry != nullptr; ++entry) {
    if (!std::string_view(*entry).starts_with(kVariable)) environment.emplace_back(*entry);
  }
  // The command gets the signals that this process holds back or ignores for its own sake.
  sigset_t none;
  sigemptyset(&none);
  sigset_t restored = none;
  sigaddset(&restored, SIGPIPE);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setsigmask(&attributes, &none);
  posix_spawnattr_setsigdefault(&attributes, &restored);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
  pid_t child = 0;
  const int failure = posix_spawnp(&child, command[0].c_str(), nullptr, &attributes, NullTerminated(command).data(),
                                   NullTerminated(environment).data());
  posix_spawnattr_destroy(&attributes);
  if (failure == 0) return child;
  errno = failure;
  Error error = SystemError("cannot run " + command[0]);
  if (failure == ENOENT) error.reason = Reason::kNotFound;
  return error;
}

}  // namespace

Command RunCommand(CLI::App& flags, const std::vector<std::string>& command) {
  const auto options = std::make_shared<Options>(Options{.storage = StorageKind::kMemory});
  AddServerFlags(flags, *options);
  AddClusterFlags(flags, *options);
  return [options, &command] {
    if (command.empty()) return UsageError("run needs a command, as in: skiff run -- kubectl get nodes");
    return RunWithCluster(*options, command);
  };
}

int RunWithCluster(Options options, std::vector<std::string> command) {
  std::signal(SIGCHLD, SIG_DFL);  // If it came in ignored, the command's end would go unreported.
  const BlockedSignals signals({SIGCHLD, SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2});
  const Result<std::unique_ptr<ControlPlane>> plane = ControlPlane::Start(std::move(options));
  if (!plane.ok()) return ExitStatusOf(plane.error());
  const Result<pid_t> child = SpawnWithKubeconfig(std::move(command), (*plane)->kubeconfig());
  if (!child.ok()) {
    ExitStatusOf(child.error());
    return child.Is(Reason::kNotFound) ? 127 : 126;
  }
  int status = 0;
  while (waitpid(*child, &status, WNOHANG) == 0) {
    const siginfo_t received = signals.Wait();
    // What the terminal sends has reached the command already, and twice would mean "force" to many programs.
    if (received.si_signo != SIGCHLD && received.si_code != SI_KERNEL) kill(*child, received.si_signo);
  }
  return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

}  // namespace skiff
