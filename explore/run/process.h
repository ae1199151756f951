#pragma once

#include <sys/types.h>

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "base/result.h"

namespace skiff::explore {

// A command under `sh -c`, with all that it starts. All of that is killed when this goes, or when this process dies.
class Process {
 public:
  using Variables = std::map<std::string, std::string>;
  using OnLine = std::function<void(std::string_view)>;

  // `variables` are added to this process's environment.
  static Result<std::unique_ptr<Process>> Start(const std::string& command, const Variables& variables,
                                                OnLine on_line = nullptr);
  Process(const Process&) = delete;
  ~Process();

  // Takes in what it has printed. Gives the shell's status once that has ended, whatever it has left running.
  std::optional<int> Poll();
  // The last of it.
  const std::string& output() const { return output_; }
  // Whether any of its threads is running, or waiting for a processor or the disk.
  bool Runnable() const;

 private:
  Process(pid_t keeper, int output, int lifeline, OnLine on_line)
      : keeper_(keeper), output_pipe_(output), lifeline_(lifeline), on_line_(std::move(on_line)) {}

  void ReadOutput();

  const pid_t keeper_;
  const int output_pipe_;
  const int lifeline_;
  const OnLine on_line_;
  std::optional<int> status_;
  std::string output_;
  std::string unfinished_line_;
};

}  // namespace skiff::explore
