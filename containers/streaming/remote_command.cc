#include "containers/streaming/remote_command.h"

#include <set>
#include <string>
#include <utility>
#include <vector>

#include "base/log.h"
#include "base/text.h"
#include "containers/engine/output.h"
#include "containers/pod/references.h"
#include "containers/streaming/channels.h"

namespace skiff::containers {
namespace {

bool QueryFlag(const net::Fields& query, std::string_view name) {
  const std::string_view value = net::Parameter(query, name).value_or("0");
  return value != "0" && !EqualIgnoringCase(value, "false");
}

std::set<Channel> WantedChannels(const net::Fields& query) {
  const bool tty = QueryFlag(query, "tty");
  std::set<Channel> wanted = {Channel::kStatus};
  if (QueryFlag(query, "stdin")) wanted.insert(Channel::kStdin);
  if (QueryFlag(query, "stdout")) wanted.insert(Channel::kStdout);
  if (QueryFlag(query, "stderr") && !tty) wanted.insert(Channel::kStderr);
  if (tty) wanted.insert(Channel::kResize);
  return wanted;
}

Result<InspectedContainer> RunningContainer(const Runtime& runtime, const core::v1::Pod& pod, std::string_view name) {
  if (name.empty() && pod.spec().containers_size() == 1) name = pod.spec().containers(0).name();
  if (name.empty())
    return Fail(Reason::kBadRequest, "a container name must be specified for pod {}", pod.metadata().name());
  const core::v1::ContainerStatus* status = FindContainerStatus(pod, name);
  if (status == nullptr && FindContainer(pod, name) == nullptr) {
    return Fail(Reason::kBadRequest, "container {} is not valid for pod {}", name, pod.metadata().name());
  }
  Result<InspectedContainer> found =
      runtime.Inspect(pod.metadata().uid(), status ? EngineIdOf(status->container_id()) : "");
  if (found.ok() ? found->running : !found.Is(Reason::kNotFound)) return found;
  return Fail(Reason::kBadRequest, "container {} of pod {} is not running", name, pod.metadata().name());
}

std::string ExitStatusJson(const Result<int>& code) {
  api::JsonObject status{{"metadata", api::JsonObject()}, {"status", code.value_or(1) == 0 ? "Success" : "Failure"}};
  if (!code.ok()) {
    status["reason"] = "InternalError";
    status["message"] = code.error().message;
  } else if (*code != 0) {
    status["reason"] = "NonZeroExitCode";
    status["message"] = fmt::format("command terminated with non-zero exit code {}", *code);
    api::JsonArray causes;
    causes.push_back(api::JsonObject{{"reason", "ExitCode"}, {"message", std::to_string(*code)}});
    status["details"].emplace_object()["causes"] = std::move(causes);
  }
  return api::JsonText(status);
}

// Joins a client's channels to a process.
class CommandRelay {
 public:
  CommandRelay(const Engine& engine, ProcessConnection process, Channels& client, const std::set<Channel>& wanted)
      : engine_(engine), process_(std::move(process)), client_(client), wanted_(wanted) {}

  void Run(bool tty, bool has_exit_code) {
    Signal client_gone;
    TaskGroup input;
    input.Spawn(*Loop::Current(), [&] {
      RelayInput();
      process_.reply->Cancel();
      abandoned_ = true;
      client_gone.Notify();
    });
    const Result<> relayed = RelayOutput(tty);
    process_.reply->Cancel();
    if (!abandoned_) {
      // Podman resets a connection that has unread input, so the exit code says more than a broken read does.
      const Result<int> code = has_exit_code  ? engine_.ExitCode(process_)
                               : relayed.ok() ? Result<int>(0)
                                              : relayed.error();
      if (client_.Send(Channel::kStatus, ExitStatusJson(code)).ok()) client_.Close();
    }
    if (!client_gone.Wait(After(std::chrono::seconds(30)))) client_.Shutdown();
  }

 private:
  void RelayInput() {
    net::Stream& process = process_.reply->upgraded();
    bool accepting = wanted_.contains(Channel::kStdin);
    for (Result<Channels::Input> input = client_.Receive(); input.ok(); input = client_.Receive()) {
      if (input->channel == Channel::kResize) Resize(input->data);
      if (input->channel != Channel::kStdin || !accepting) continue;
      accepting = process.Write(input->data).ok() && !input->last;
      if (input->last) process.CloseWrite();
    }
  }

  void Resize(std::string_view lines) {
    for (const std::string_view line : Split(Trim(lines), '\n')) {
      const api::Json size = api::ParseJson(line).value_or(nullptr);
      const Result<> resized = engine_.Resize(process_, api::IntegerAt(size, "Width"), api::IntegerAt(size, "Height"));
      if (!resized.ok()) log::Debug("cannot resize a terminal: {}", resized.error().message);
    }
  }

  Result<> RelayOutput(bool tty) {
    OutputDecoder decoder(tty);
    std::string buffer(32 << 10, '\0');
    while (const size_t count = SKIFF_TRY(process_.reply->upgraded().Read(buffer))) {
      for (std::string_view framed(buffer.data(), count); !framed.empty();) {
        const OutputDecoder::Piece piece = decoder.Take(framed);
        const Channel channel = piece.error ? Channel::kStderr : Channel::kStdout;
        if (!piece.bytes.empty() && wanted_.contains(channel)) SKIFF_TRY(client_.Send(channel, piece.bytes));
      }
      Yield();
    }
    return {};
  }

  const Engine& engine_;
  const ProcessConnection process_;
  Channels& client_;
  const std::set<Channel>& wanted_;
  bool abandoned_ = false;
};

}  // namespace

Result<> ServeRemoteCommand(const Runtime& runtime, const core::v1::Pod& pod, bool attach, net::Exchange& exchange) {
  const net::Fields& query = exchange.request().query;
  const std::string protocol = SKIFF_TRY(Channels::Negotiate(exchange.request()));
  const std::set<Channel> wanted = WantedChannels(query);
  if (*wanted.begin() == Channel::kStatus)
    return Fail(Reason::kBadRequest, "you must specify at least 1 of stdin, stdout, stderr");
  ExecOptions options{.input = wanted.contains(Channel::kStdin), .tty = wanted.contains(Channel::kResize)};
  for (const auto& [name, value] : query) {
    if (name == "command") options.command.push_back(value);
  }
  if (!attach && options.command.empty()) return Fail(Reason::kBadRequest, "you must specify a command");

  const Engine& engine = runtime.engine();
  const InspectedContainer container =
      SKIFF_TRY(RunningContainer(runtime, pod, net::Parameter(query, "container").value_or("")));
  ProcessConnection process = SKIFF_TRY(attach ? engine.Attach(container.id, options.input)
                                               : engine.Exec(container.id, options, After(std::chrono::minutes(1))));
  if (const auto client = Channels::Accept(exchange, protocol, wanted); client.ok()) {
    CommandRelay(engine, std::move(process), **client, wanted).Run(attach ? container.tty : options.tty, !attach);
  }
  return {};
}

}  // namespace skiff::containers
