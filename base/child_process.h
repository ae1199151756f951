#pragma once

#include <sys/types.h>

#include <csignal>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/result.h"

namespace skiff {

// A program that a test or a benchmark runs. It is killed when this goes, or when the thread that started it ends.
class ChildProcess {
 public:
  // Looks the program up in PATH, and appends all that it prints to the file.
  static Result<std::unique_ptr<ChildProcess>> Start(const std::vector<std::string>& command,
                                                     const std::filesystem::path& output);
  ChildProcess(const ChildProcess&) = delete;
  ~ChildProcess() { Stop(SIGKILL); }

  pid_t pid() const { return pid_; }
  bool Running();

  // These block the thread until it has ended, and give its exit status as a shell would.
  int Wait();
  int Stop(int signal);

 private:
  explicit ChildProcess(pid_t pid) : pid_(pid) {}
  void Reap(int flags);

  const pid_t pid_;
  std::optional<int> status_;
};

}  // namespace skiff
