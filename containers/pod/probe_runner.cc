#include "containers/pod/probe_runner.h"

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <system_error>
#include <utility>

#include "base/text.h"
#include "containers/engine/pause.h"
#include "containers/engine/pause/protocol.h"

namespace skiff::containers {
namespace {

// /dev is writable even where the root file system is not, and no application looks there for its own files.
constexpr char kRunnerPath[] = "/dev/skiff-exec";
constexpr auto kRunnerPatience = std::chrono::minutes(1);

std::string RunnerRequest(const std::vector<std::string>& command) {
  uint32_t size = 0;
  std::string request(sizeof size, '\0');
  for (const std::string& word : command) request.append(word).push_back('\0');
  size = request.size() - sizeof size;
  std::memcpy(request.data(), &size, sizeof size);
  return request;
}

}  // namespace

Result<BindMount> ProbeRunner::Mount(const std::filesystem::path& pod_folder) {
  const std::filesystem::path program = pod_folder / fmt::format("exec-{:016x}", Fingerprint(PauseProgram()));
  std::error_code ignored;
  if (std::filesystem::file_size(program, ignored) != PauseProgram().size())
    SKIFF_TRY(OverwriteFile(program, PauseProgram(), 0755));
  return BindMount{program, kRunnerPath, /*read_only=*/true};
}

ProbeRunner::ProbeRunner(Engine engine, std::string container_id)
    : engine_(std::move(engine)), container_id_(std::move(container_id)) {}

Result<CommandOutcome> ProbeRunner::Run(const std::vector<std::string>& command, Duration timeout) {
  const std::string request = RunnerRequest(command);
  if (request.size() > pause_program::kMaxCommandBytes) return Fail(Reason::kNotImplemented, "the command is too long");
  if (connection_) {
    Result<CommandOutcome> outcome = Exchange(request, timeout);
    // The process may have been killed since the last probe, or cut off by a restart of the engine.
    if (!outcome.Is(Reason::kServiceUnavailable)) return outcome;
  }
  SKIFF_TRY(Connect());
  Result<CommandOutcome> outcome = Exchange(request, timeout);
  // A new one that dies, as of a command that takes all the memory, would never give a verdict.
  if (outcome.Is(Reason::kServiceUnavailable)) return Fail(Reason::kNotImplemented, "the program for probes has ended");
  return outcome;
}

Result<> ProbeRunner::Connect() {
  if (possible_) {
    const ExecOptions options{.command = {kRunnerPath, pause_program::kRunProbes}, .input = true};
    connection_ = SKIFF_TRY(engine_.Exec(container_id_, options, After(kRunnerPatience))).reply;
    decoder_.emplace(/*tty=*/false);
    received_.clear();
    const Result<std::string> greeting = Receive(1, After(kRunnerPatience));
    possible_ = greeting.ok() && greeting->front() == pause_program::kProbesReady;
  }
  if (possible_) return {};
  connection_.reset();
  return Fail(Reason::kNotImplemented, "the container cannot run the program for probes");
}

Result<CommandOutcome> ProbeRunner::Exchange(std::string_view request, Duration timeout) {
  pause_program::ProbeReply reply{};
  Result<> sent = connection_->upgraded().Write(request, After(kRunnerPatience));
  Result<std::string> bytes = sent.ok() ? Receive(sizeof reply, After(timeout)) : sent.error();
  const bool timed_out = bytes.Is(Reason::kTimeout);
  if (timed_out) {
    sent = connection_->upgraded().Write(RunnerRequest({}), After(kRunnerPatience));
    if (sent.ok()) bytes = Receive(sizeof reply, After(std::chrono::seconds(5)));
  }
  if (!bytes.ok()) connection_.reset();
  if (timed_out) return Fail(Reason::kTimeout, "the command timed out");
  if (!bytes.ok()) return Fail(Reason::kServiceUnavailable, "{}", bytes.error().message);

  std::memcpy(&reply, bytes->data(), sizeof reply);
  if (reply.start_error != 0)
    return CommandOutcome{127, "cannot start it: " + std::generic_category().message(reply.start_error)};
  return CommandOutcome{reply.exit_code, {reply.output, std::min<size_t>(reply.output_size, sizeof reply.output)}};
}

Result<std::string> ProbeRunner::Receive(size_t count, Deadline deadline) {
  while (received_.size() < count) {
    char framed[2048];
    const size_t size = SKIFF_TRY(connection_->upgraded().Read(framed, deadline));
    if (size == 0) return Fail(Reason::kServiceUnavailable, "the program for probes has ended");
    received_ += decoder_->TakeAll({framed, size});
  }
  std::string bytes = received_.substr(0, count);
  received_.erase(0, count);
  return bytes;
}

}  // namespace skiff::containers
