#include "explore/run/process.h"

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <vector>

#include "base/platform.h"
#include "base/shell.h"
#include "base/text.h"
#include "explore/run/keeper.h"

namespace skiff::explore {
namespace {

constexpr size_t kOutputKept = 16 << 10;

std::vector<std::string> EnvironmentWith(const Process::Variables& variables) {
  std::vector<std::string> environment;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    if (!variables.contains(std::string(Cut(*entry, '=').first))) environment.emplace_back(*entry);
  }
  for (const auto& [name, value] : variables) environment.push_back(name + "=" + value);
  return environment;
}

}  // namespace

Result<std::unique_ptr<Process>> Process::Start(const std::string& command, const Variables& variables,
                                                OnLine on_line) {
  std::vector<std::string> words = {"sh", "-c", command};
  std::vector<std::string> environment = EnvironmentWith(variables);
  const std::vector<char*> arguments = NullTerminated(words);
  const std::vector<char*> settings = NullTerminated(environment);

  int output[2] = {-1, -1};
  int lifeline[2] = {-1, -1};
  const bool connected = platform::OpenPipe(output) == 0 && fcntl(output[0], F_SETFL, O_NONBLOCK) == 0 &&
                         platform::OpenSocketPair(lifeline) == 0;
  const pid_t keeper = connected ? fork() : -1;
  if (keeper == 0) BecomeKeeper(arguments.data(), settings.data(), output[1], lifeline[1]);
  const Error failure = SystemError("cannot start a process");
  close(output[1]);
  close(lifeline[1]);
  if (keeper > 0) return std::unique_ptr<Process>(new Process(keeper, output[0], lifeline[0], std::move(on_line)));
  close(output[0]);
  close(lifeline[0]);
  return failure;
}

Process::~Process() {
  shutdown(lifeline_, SHUT_RDWR);
  while (waitpid(keeper_, nullptr, 0) < 0 && errno == EINTR) {
  }
  ReadOutput();
  if (!unfinished_line_.empty()) on_line_(unfinished_line_);
  close(lifeline_);
  close(output_pipe_);
}

std::optional<int> Process::Poll() {
  unsigned char status = 128 + SIGKILL;  // If someone has killed the keeper.
  if (!status_ && recv(lifeline_, &status, 1, MSG_DONTWAIT) >= 0) status_ = status;
  ReadOutput();
  return status_;
}

void Process::ReadOutput() {
  constexpr size_t kPipeBytes = 64 << 10;
  char buffer[kPipeBytes];
  const ssize_t size = read(output_pipe_, buffer, sizeof buffer);
  if (size <= 0) return;
  const std::string_view text(buffer, size);
  output_ += text;
  output_.erase(0, output_.size() - std::min(output_.size(), kOutputKept));
  if (!on_line_) return;
  for (const char character : text) {
    if (character != '\n') unfinished_line_ += character;
    if (character == '\n' || unfinished_line_.size() == kOutputKept) on_line_(std::exchange(unfinished_line_, {}));
  }
}

bool Process::Runnable() const { return platform::AnyThreadRunnable(keeper_); }

}  // namespace skiff::explore
