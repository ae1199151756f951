#include "e2e/tests/testing/private_podman.h"

#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <utility>

namespace skiff::e2e {

PrivatePodman::PrivatePodman() {
  int ends[2];
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) Fatal(SystemError("socketpair").message);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, ends[1], STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
  std::string script = "e2e/tests/testing/private-podman";
  std::string folder = folder_.path();
  char* const arguments[] = {script.data(), folder.data(), nullptr};
  if (posix_spawn(&script_, script.c_str(), &actions, nullptr, arguments, environ) != 0) Fatal("cannot run " + script);
  posix_spawn_file_actions_destroy(&actions);
  close(ends[1]);
  channel_ = ends[0];
  serving_ = AwaitDone();
  if (serving_) return;
  int status = 0;
  waitpid(std::exchange(script_, -1), &status, 0);
  unavailable_ = WIFEXITED(status) && WEXITSTATUS(status) == 77;
}

PrivatePodman::~PrivatePodman() {
  close(channel_);
  if (script_ > 0) waitpid(script_, nullptr, 0);
}

void PrivatePodman::Order(std::string_view order) {
  const std::string line = std::string(order) + "\n";
  if (send(channel_, line.data(), line.size(), MSG_NOSIGNAL) < 0 || !AwaitDone()) Fatal("Podman has failed: " + log());
}

bool PrivatePodman::AwaitDone() const {
  char answer[5];
  return recv(channel_, answer, sizeof answer, MSG_WAITALL) == sizeof answer;
}

}  // namespace skiff::e2e
