#include "e2e/bench/launch.h"

#include <chrono>
#include <system_error>
#include <utility>

#include "base/fiber.h"
#include "base/text.h"

namespace skiff::bench {

Launch::Launch(std::vector<std::string> command, TemporaryFolder folder)
    : command_(std::move(command)), folder_(std::move(folder)) {
  constexpr std::string_view kPlaceholder = "{dir}";
  for (std::string& word : command_) {
    if (const size_t at = word.find(kPlaceholder); at != std::string::npos)
      word.replace(at, kPlaceholder.size(), data());
  }
}

Launch::~Launch() {
  if (process_) process_->Stop(SIGTERM);
}

Result<std::unique_ptr<Launch>> Launch::Start(std::vector<std::string> command) {
  TemporaryFolder folder = SKIFF_TRY(TemporaryFolder::Create());
  std::unique_ptr<Launch> launch(new Launch(std::move(command), std::move(folder)));
  SKIFF_TRY(launch->Restart(SIGTERM));
  return launch;
}

Result<> Launch::Restart(int signal) {
  using namespace std::chrono_literals;
  if (process_) process_->Stop(signal);
  std::error_code absent;
  std::filesystem::remove(kubeconfig(), absent);
  const std::filesystem::path log = folder_.path() / "log";
  process_ = SKIFF_TRY(ChildProcess::Start(command_, log));

  // Looking again after a hundredth of the time so far keeps both the error and the cost small.
  const Deadline start = std::chrono::steady_clock::now();
  while (!std::filesystem::exists(kubeconfig(), absent)) {
    const auto waited = std::chrono::steady_clock::now() - start;
    if (!process_->Running() || waited > 3min) {
      return Fail(Reason::kServiceUnavailable, "{} did not write {{dir}}/kubeconfig: {}", command_[0],
                  Trim(ReadFile(log).value_or("")));
    }
    SleepUntil(After(100us + waited / 100));
  }
  return {};
}

}  // namespace skiff::bench
