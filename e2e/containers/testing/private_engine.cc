#include "e2e/containers/testing/private_engine.h"

#include <fcntl.h>
#include <sched.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <utility>

namespace skiff::e2e {

PrivateEngine::PrivateEngine(std::string kind) {
  int ends[2];
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) Fatal(SystemError("socketpair").message);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, ends[1], STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
  std::string script = "e2e/containers/testing/private-engine";
  std::string folder = folder_.path();
  char* const arguments[] = {script.data(), kind.data(), folder.data(), nullptr};
  if (posix_spawn(&script_, script.c_str(), &actions, nullptr, arguments, environ) != 0) Fatal("cannot run " + script);
  posix_spawn_file_actions_destroy(&actions);
  close(ends[1]);
  channel_ = ends[0];
  serving_ = AwaitDone();
  if (serving_) {
    EnterNetwork();
    return;
  }
  int status = 0;
  waitpid(std::exchange(script_, -1), &status, 0);
  unavailable_ = WIFEXITED(status) && WEXITSTATUS(status) == 77;
}

PrivateEngine::~PrivateEngine() {
  close(channel_);
  if (script_ > 0) waitpid(script_, nullptr, 0);
  if (former_network_ < 0) return;
  setns(former_network_, CLONE_NEWNET);
  close(former_network_);
}

Result<std::string> PrivateEngine::Run(std::string_view line) {
  const std::string sent = std::string(line) + "\n";
  const bool done = send(channel_, sent.data(), sent.size(), MSG_NOSIGNAL) >= 0 && AwaitDone();
  std::string output = ReadFile(folder() / "output").value_or("");
  if (!done) return Fail(Reason::kInternalError, "`{}` failed: {}", line, output);
  return output;
}

bool PrivateEngine::AwaitDone() const {
  std::string answer(5, '\0');
  return recv(channel_, answer.data(), answer.size(), MSG_WAITALL) > 0 && answer == "done\n";
}

void PrivateEngine::EnterNetwork() {
  former_network_ = open("/proc/thread-self/ns/net", O_RDONLY | O_CLOEXEC);
  const int network = open(fmt::format("/proc/{}/ns/net", script_).c_str(), O_RDONLY | O_CLOEXEC);
  if (setns(network, CLONE_NEWNET) != 0) Fatal(SystemError("cannot enter the engine's network").message);
  close(network);
}

}  // namespace skiff::e2e
