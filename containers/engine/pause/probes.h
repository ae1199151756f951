#pragma once

#include <fcntl.h>
#include <poll.h>
#include <sys/signalfd.h>
#include <sys/wait.h>

#include <cerrno>
#include <csignal>

#include "containers/engine/pause/protocol.h"
#include "containers/engine/pause/system_call.h"

// Runs the commands of an exec probe inside the probed container, as protocol.h describes, until its input ends.
namespace skiff::containers::pause_program {

inline constexpr long kChildSignalSet = 1L << (SIGCHLD - 1);

// False at the end of the input.
inline bool ReadInput(void* into, long size) {
  for (long have = 0, count = 0; have < size; have += count) {
    count = Call(SYS_read, 0, static_cast<char*>(into) + have, size - have);
    if (count <= 0) return false;
  }
  return true;
}

// Empty if it is not set.
inline const char* SearchPath(const char* const* environment) {
  for (; *environment != nullptr; ++environment) {
    const char* entry = *environment;
    if (entry[0] == 'P' && entry[1] == 'A' && entry[2] == 'T' && entry[3] == 'H' && entry[4] == '=') return entry + 5;
  }
  return "";
}

// As execvp. It returns only the errno of a failure.
inline long Execute(const char* const* words, const char* const* environment) {
  for (const char* letter = words[0]; *letter != '\0'; ++letter) {
    if (*letter == '/') return -Call(SYS_execve, words[0], words, environment);
  }
  static char path[4096];
  constexpr unsigned kRoom = sizeof path - 2;
  long failure = ENOENT;
  for (const char* folder = SearchPath(environment); *folder != '\0'; folder += *folder == ':' ? 1 : 0) {
    unsigned size = 0;
    for (; *folder != '\0' && *folder != ':'; ++folder) path[size < kRoom ? size++ : size] = *folder;
    if (size > 0) path[size++] = '/';
    for (const char* letter = words[0]; *letter != '\0' && size < kRoom; ++letter) path[size++] = *letter;
    path[size] = '\0';
    const long error = -Call(SYS_execve, path, words, environment);
    if (error != ENOENT && error != ENOTDIR) failure = error;
  }
  return failure;
}

// The command leads a process group, so that what it starts can be killed with it.
inline long StartCommand(const char* const* words, const char* const* environment, long output, ProbeReply& reply) {
  static int failures[2];
  Require(Call(SYS_pipe2, failures, O_CLOEXEC));
  const long child = Call(SYS_clone, SIGCHLD);
  if (child == 0) {
    Call(SYS_setpgid, 0);
    Call(SYS_rt_sigprocmask, SIG_UNBLOCK, &kChildSignalSet, 0, sizeof kChildSignalSet);
    Call(SYS_dup3, Call(SYS_openat, AT_FDCWD, "/dev/null", O_RDONLY | O_CLOEXEC), 0);
    Call(SYS_dup3, output, 1);
    Call(SYS_dup3, output, 2);
    reply.start_error = static_cast<int>(Execute(words, environment));
    Call(SYS_write, failures[1], &reply.start_error, sizeof reply.start_error);
    Call(SYS_exit, 127);
  }
  reply.start_error = child < 0 ? static_cast<int>(-child) : 0;
  Call(SYS_close, failures[1]);
  Call(SYS_read, failures[0], &reply.start_error, sizeof reply.start_error);
  Call(SYS_close, failures[0]);
  return child;
}

// What does not fit is dropped. False if there was nothing to read.
inline bool KeepOutput(long output, ProbeReply& reply) {
  static char dropped[4096];
  const long room = sizeof reply.output - reply.output_size;
  if (room == 0) return Call(SYS_read, output, dropped, sizeof dropped) > 0;
  const long count = Call(SYS_read, output, reply.output + reply.output_size, room);
  if (count > 0) reply.output_size += count;
  return count > 0;
}

inline void AwaitCommand(long child, long output, long exits, ProbeReply& reply) {
  static pollfd watched[3] = {{0, POLLIN, 0}, {0, POLLIN, 0}, {0, POLLIN, 0}};
  auto& [requests, written, exited] = watched;
  requests.fd = 0;
  written.fd = static_cast<int>(output);
  exited.fd = static_cast<int>(exits);
  static int status;
  while (Call(SYS_wait4, child, &status, WNOHANG) == 0) {
    Call(SYS_ppoll, watched, 3);
    if (requests.revents != 0) {
      Call(SYS_kill, -child, SIGKILL);
      requests.fd = -1;
    }
    if (written.revents != 0 && !KeepOutput(output, reply)) written.fd = -1;
    static signalfd_siginfo notice;
    if (exited.revents != 0) Call(SYS_read, exits, &notice, sizeof notice);
  }
  KeepOutput(output, reply);
  reply.exit_code = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

inline void RunProbes(const char* const* environment) {
  Call(SYS_rt_sigprocmask, SIG_BLOCK, &kChildSignalSet, 0, sizeof kChildSignalSet);
  const long exits = Call(SYS_signalfd4, -1, &kChildSignalSet, sizeof kChildSignalSet, SFD_CLOEXEC);
  Require(exits);
  Call(SYS_write, 1, &kProbesReady, 1);
  static char command[kMaxCommandBytes];
  static const char* words[kMaxCommandBytes + 1];
  static unsigned size;
  while (ReadInput(&size, sizeof size) && size <= kMaxCommandBytes && ReadInput(command, size)) {
    if (size == 0) continue;
    unsigned count = 0;
    for (unsigned at = 0; at < size; ++at) {
      if (at == 0 || command[at - 1] == '\0') words[count++] = command + at;
    }
    words[count] = nullptr;

    static ProbeReply reply;
    static int output[2];
    reply.output_size = 0;
    Require(Call(SYS_pipe2, output, O_CLOEXEC));
    Call(SYS_fcntl, output[0], F_SETFL, O_NONBLOCK);
    const long child = StartCommand(words, environment, output[1], reply);
    Call(SYS_close, output[1]);
    if (child > 0) AwaitCommand(child, output[0], exits, reply);
    Call(SYS_close, output[0]);
    Call(SYS_write, 1, &reply, sizeof reply);
  }
}

}  // namespace skiff::containers::pause_program
