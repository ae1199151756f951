#include <map>

#include "apiserver/grpc/services.h"
#include "base/cancellation.h"
#include "client/fault_warning.h"
#include "proto/rpc/controls.pb.h"

namespace skiff::apiserver {
namespace {

using client::Controls;

// A control, with the verb and path that it has over HTTP, so that one RBAC rule covers both fronts.
struct ControlMethod {
  std::string_view verb;
  std::string_view path;  // {} stands for the request's name.
  std::function<Result<std::string>(Controls&, const std::optional<std::string>& request)> run;
};

Result<std::string> ControlReply(const Result<>& outcome) {
  SKIFF_TRY(outcome);
  return std::string();
}

template <typename Reply>
Result<std::string> ControlReply(const Result<Reply>& reply) {
  if (!reply.ok()) return reply.error();
  return reply->SerializeAsString();
}

template <typename Request, typename Run>
ControlMethod Taking(std::string_view verb, std::string_view path, Run run) {
  return {verb, path, [run](Controls& controls, const std::optional<std::string>& bytes) -> Result<std::string> {
            return ControlReply(std::invoke(run, controls, SKIFF_TRY(ParseRequest<Request>(bytes))));
          }};
}

template <typename Reply>
ControlMethod TakingName(std::string_view verb, std::string_view path,
                         Result<Reply> (Controls::*run)(const std::string&)) {
  return Taking<v1::NameRequest>(verb, path, [run](Controls& controls, const v1::NameRequest& request) {
    return (controls.*run)(request.name());
  });
}

Result<Duration> ControlDuration(std::string_view field, const std::string& text) {
  if (field == "timeout" && text.empty()) return client::kDefaultSettleTimeout;
  if (field == "quiet" && text.empty()) return client::kDefaultQuiet;
  Result<Duration> duration = ParseDuration(text);
  if (!duration.ok()) return Within(field, duration.error());
  return duration;
}

Result<> SettleAsAsked(Controls& controls, const v1::SettleRequest& request) {
  const Duration timeout = SKIFF_TRY(ControlDuration("timeout", request.timeout()));
  if (request.user().empty() && request.quiet().empty()) return controls.Settle(timeout);
  return controls.SettleUser(request.user(), SKIFF_TRY(ControlDuration("quiet", request.quiet())), timeout);
}

Result<v1::ClockState> AdvanceAsAsked(Controls& controls, const v1::AdvanceRequest& request) {
  const Duration by = SKIFF_TRY(ControlDuration("by", request.by()));
  return controls.Advance(by, SKIFF_TRY(ControlDuration("timeout", request.timeout())));
}

Result<v1::ClockState> ClockOfControls(Controls& controls, const v1::Nothing& /*request*/) {
  return v1::ClockState(SKIFF_TRY(controls.State()).clock());
}

const std::map<std::string_view, ControlMethod>& ControlMethods() {
  static const auto* const methods = new std::map<std::string_view, ControlMethod>{
      {"GetState", Taking<v1::Nothing>("get", "state", [](Controls& controls, auto&&) { return controls.State(); })},
      {"Settle", Taking<v1::SettleRequest>("post", "settle", SettleAsAsked)},
      {"GetClock", Taking<v1::Nothing>("get", "clock", ClockOfControls)},
      {"Advance", Taking<v1::AdvanceRequest>("post", "clock/advance", AdvanceAsAsked)},
      {"Pause", TakingName("post", "controllers/{}/pause", &Controls::Pause)},
      {"Resume", TakingName("post", "controllers/{}/resume", &Controls::Resume)},
      {"Step", TakingName("post", "controllers/{}/step", &Controls::Step)},
      {"SaveSnapshot", TakingName("put", "snapshots/{}", &Controls::SaveSnapshot)},
      {"RestoreSnapshot", TakingName("post", "snapshots/{}/restore", &Controls::RestoreSnapshot)},
      {"DeleteSnapshot", TakingName("delete", "snapshots/{}", &Controls::DeleteSnapshot)},
      {"AddFault", Taking<v1::Fault>("post", "faults", &Controls::AddFault)},
      {"ClearFaults",
       Taking<v1::Nothing>("delete", "faults", [](Controls& controls, auto&&) { return controls.ClearFaults(); })},
      {"GetHistory", Taking<v1::HistoryRequest>("get", "history", &Controls::History)},
      {"GetRequests", Taking<v1::RequestsRequest>("get", "requests", &Controls::Requests)},
  };
  return *methods;
}

}  // namespace

Result<> ServeControls(Registry& registry, Controls& controls, GrpcCall& rpc) {
  const ControlMethod& method = ControlMethods().at(rpc.method);
  const std::optional<std::string> request = rpc.exchange.Read();
  std::string path = fmt::format("/skiff/v1/{}", method.path);
  if (const size_t slot = path.find("{}"); slot != std::string::npos) {
    path.replace(slot, 2, SKIFF_TRY(ParseRequest<v1::NameRequest>(request)).name());
  }
  SKIFF_TRY(registry.Authorize(rpc.call, method.verb, path));
  if (rpc.method == "AddFault") {
    const auto fault = SKIFF_TRY(ParseRequest<v1::Fault>(request));
    if (const auto warning = client::UnservedResourceWarning(fault, registry.catalog().Resources())) {
      rpc.exchange.Warn(*warning);
    }
  }
  SKIFF_TRY(AdmitGrpc(rpc, method.verb == "get" ? RequestKind::kReadOnly : RequestKind::kControl));

  Cancellation gone;
  const CancelHook hook(rpc.exchange, [&gone] { gone.Cancel(); });
  const CancellationScope scope(gone);
  if (rpc.method == "GetHistory" && rpc.backend != nullptr && rpc.backend->history) {
    SharedMessage reply;
    SKIFF_TRY(rpc.backend->history(SKIFF_TRY(ParseRequest<v1::HistoryRequest>(request)), rpc.ticket, reply));
    return ReplyShared(rpc, reply);
  }
  return rpc.ticket.Run([&]() -> Result<> {
    SharedMessage reply;
    reply.Append(SKIFF_TRY(method.run(controls, request)));
    return ReplyShared(rpc, reply);
  });
}

}  // namespace skiff::apiserver
