#include "containers/pod/probes.h"

#include <algorithm>
#include <utility>

#include "base/text.h"
#include "containers/engine/output.h"
#include "containers/pod/environment.h"
#include "containers/pod/grpc_probe.h"
#include "containers/pod/references.h"
#include "net/address.h"
#include "net/http/url.h"
#include "net/tls/context.h"

namespace skiff::containers {
namespace {

template <typename... Args>
Error ActionFailed(fmt::format_string<Args...> format, Args&&... args) {
  return Fail(Reason::kUnknown, format, std::forward<Args>(args)...);
}

Result<> VerdictOf(const CommandOutcome& outcome) {
  if (outcome.exit_code == 0) return {};
  return ActionFailed("the command exited with {}: {}", outcome.exit_code, WellFormed(Trim(outcome.output)));
}

Result<> RunExecAction(const ActionTarget& target, const core::v1::ExecAction& action, Deadline deadline,
                       const std::shared_ptr<net::SocketGroup>& group) {
  // An engine takes a good part of a second to enter a container, which should not count against the command.
  constexpr auto kEngineAllowance = std::chrono::seconds(1);
  const Duration timeout = deadline - After({});
  const Engine engine = target.engine.Within(group);
  const ExecOptions options{.command = {action.command().begin(), action.command().end()}};
  const ProcessConnection process = SKIFF_TRY(engine.Exec(target.id, options, After(std::chrono::minutes(1))));
  const Result<std::string> output = CollectOutput(process.reply->upgraded(), 1024, After(timeout + kEngineAllowance));
  if (output.Is(Reason::kTimeout)) return ActionFailed("the command timed out");
  return VerdictOf({SKIFF_TRY(engine.ExitCode(process)), output.value_or("")});
}

// As on Kubernetes, a probe's command can refer only to variables whose values are in the spec.
core::v1::Probe WithVariablesExpanded(core::v1::Probe probe, const core::v1::Container& container) {
  if (!probe.handler().has_exec()) return probe;
  KeyValues variables;
  for (const core::v1::EnvVar& variable : container.env()) variables[variable.name()] = variable.value();
  for (std::string& word : *probe.mutable_handler()->mutable_exec()->mutable_command())
    word = ExpandVariables(word, variables);
  return probe;
}

Result<int> ActionPort(const ActionTarget& target, const meta::v1::IntOrString& port) {
  const int number = ResolvePort(target.container, port);
  if (number == 0) return ActionFailed("the container has no port named \"{}\"", port.str_val());
  return number;
}

Result<int> FetchStatus(const ActionTarget& target, const core::v1::HTTPGetAction& action, Deadline deadline,
                        const std::shared_ptr<net::SocketGroup>& group) {
  net::HttpClientOptions options{
      .host = action.host().empty() ? target.address : action.host(),
      .headers = {{"User-Agent", "kube-probe/1.34"}, {"Accept", "*/*"}, {"Connection", "close"}},
      .dial = {target.sockets, group}};
  options.port = SKIFF_TRY(ActionPort(target, action.port()));
  if (action.scheme() == "HTTPS") options.tls = SKIFF_TRY(net::TlsContext::ForUnverifiedClient());
  net::HttpRequest request{.target = action.path().starts_with('/') ? action.path() : "/" + action.path()};
  for (const core::v1::HTTPHeader& header : action.http_headers())
    request.headers.emplace_back(header.name(), header.value());

  const net::HttpClient client(std::move(options));
  constexpr int kMaxRedirects = 10;
  for (int redirects = 0; redirects < kMaxRedirects; ++redirects) {
    const auto reply = client.Open(request, deadline);
    if (!reply.ok()) return ActionFailed("GET {}: {}", request.target, reply.error().message);
    const std::string_view location = net::Header((*reply)->headers(), "Location");
    if ((*reply)->status() / 100 != 3 || !location.starts_with('/') || location.starts_with("//"))
      return (*reply)->status();
    request.target = location;
  }
  return ActionFailed("stopped after {} redirects", kMaxRedirects);
}

Result<> OpenAndClose(const ActionTarget& target, const std::string& host, int port, Deadline deadline,
                      const std::shared_ptr<net::SocketGroup>& group) {
  const auto stream = net::ConnectTcp(host.empty() ? target.address : host, port, deadline, {target.sockets, group});
  if (!stream.ok()) return ActionFailed("{}", stream.error().message);
  return {};
}

Result<> RunGrpcAction(const ActionTarget& target, const core::v1::GRPCAction& action, Deadline deadline,
                       const std::shared_ptr<net::SocketGroup>& group) {
  const auto socket = net::ConnectTcpSocket(target.address, action.port(), deadline, {target.sockets, group});
  if (!socket.ok()) return ActionFailed("{}", socket.error().message);
  return CheckGrpcHealth(**socket, net::HostAndPort(target.address, action.port()), action.service(), deadline);
}

}  // namespace

Result<> RunProbe(const ActionTarget& target, const core::v1::ProbeHandler& handler, Deadline deadline,
                  const std::shared_ptr<net::SocketGroup>& group) {
  if (handler.has_exec()) return RunExecAction(target, handler.exec(), deadline, group);
  if (handler.has_grpc()) return RunGrpcAction(target, handler.grpc(), deadline, group);
  if (handler.has_tcp_socket()) {
    const int port = SKIFF_TRY(ActionPort(target, handler.tcp_socket().port()));
    return OpenAndClose(target, handler.tcp_socket().host(), port, deadline, group);
  }
  const int status = SKIFF_TRY(FetchStatus(target, handler.http_get(), deadline, group));
  if (status < 200 || status >= 400) return ActionFailed("HTTP probe failed with statuscode: {}", status);
  return {};
}

Result<> RunHook(const ActionTarget& target, const core::v1::LifecycleHandler& handler, Deadline deadline,
                 const std::shared_ptr<net::SocketGroup>& group) {
  if (handler.has_exec()) return RunExecAction(target, handler.exec(), deadline, group);
  if (!handler.has_http_get()) return ActionFailed("a hook needs exec, httpGet or sleep");
  SKIFF_TRY(FetchStatus(target, handler.http_get(), deadline, group));  // Any status will do.
  return {};
}

Prober::Prober(ActionTarget target, core::v1::Probe probe, Deadline container_start, Report report, Timer& timer)
    : target_(std::move(target)),
      probe_(WithVariablesExpanded(std::move(probe), target_.container)),
      report_(std::move(report)),
      timer_(timer) {
  const Deadline first = container_start + std::chrono::seconds(probe_.initial_delay_seconds());
  fiber_.Spawn(*Loop::Current(), [this, first] { Run(first); });
}

Prober::~Prober() {
  group_->Shutdown();
  stopped_.Notify();
  fiber_.Join();
}

Result<> Prober::ProbeOnce(Duration timeout) {
  if (probe_.handler().has_exec()) {
    const auto& command = probe_.handler().exec().command();
    const Result<CommandOutcome> outcome = runner_.Run({command.begin(), command.end()}, timeout);
    if (outcome.ok()) return VerdictOf(*outcome);
    if (!outcome.Is(Reason::kNotImplemented)) return outcome.error();
  }
  return RunProbe(target_, probe_.handler(), After(timeout), group_);
}

void Prober::Run(Deadline first) {
  const auto seconds = [](int32_t count) { return std::chrono::seconds(std::max(count, 1)); };
  bool passed = false;
  int64_t streak = 0;
  for (Deadline next = first; !timer_.Wait(stopped_, next);) {
    next = timer_.After(seconds(probe_.period_seconds()));
    const Result<> result = ProbeOnce(seconds(probe_.timeout_seconds()));
    if (group_->shut_down() || result.Is(Reason::kServiceUnavailable)) continue;
    streak = std::exchange(passed, result.ok()) == result.ok() ? streak + 1 : 1;
    report_(result, streak >= (passed ? probe_.success_threshold() : probe_.failure_threshold()));
  }
}

}  // namespace skiff::containers
