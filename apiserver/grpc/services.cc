#include "apiserver/grpc/services.h"

#include <google/protobuf/descriptor.h>

#include "base/text.h"
#include "proto/rpc/controls.pb.h"
#include "proto/rpc/health.pb.h"
#include "proto/rpc/objects.pb.h"
#include "proto/rpc/reflection.pb.h"
#include "proto/rpc/sets_and_jobs.pb.h"
#include "proto/rpc/workloads.pb.h"

namespace skiff::apiserver {
namespace {

std::string_view MetadataValue(const rpc::Metadata& metadata, std::string_view key) {
  for (const auto& [name, value] : metadata) {
    if (name == key) return value;
  }
  return {};
}

Result<Call> AuthenticateGrpc(Authenticator& authenticator, const GrpcExchange& exchange) {
  const rpc::Metadata& metadata = exchange.metadata();
  Call call;
  call.user = SKIFF_TRY(authenticator.Authenticate(MetadataValue(metadata, "authorization"), exchange.Peer()));
  call.request.impersonate = rpc::ImpersonationIn(metadata);
  const std::string_view agent = MetadataValue(metadata, "user-agent");
  call.agent = agent.substr(0, agent.find_first_of("/ "));
  return call;
}

Result<> ServeSkiffService(const GrpcBackend& backend, GrpcCall& rpc) {
  if (rpc.service == "Objects") return ServeObjects(backend.registry, rpc);
  if (rpc.service == "Control") return ServeControls(backend.registry, backend.controls, rpc);
  return ServeWorkloads(backend.registry, rpc);
}

}  // namespace

const std::vector<const google::protobuf::ServiceDescriptor*>& GrpcServices() {
  static const auto* const services = [] {
    auto* found = new std::vector<const google::protobuf::ServiceDescriptor*>;
    for (const google::protobuf::Descriptor* message :
         {grpc::health::v1::HealthCheckRequest::descriptor(), grpc::reflection::v1::ErrorResponse::descriptor(),
          v1::Nothing::descriptor(), v1::ObjectRequest::descriptor(), v1::GetRequest::descriptor(),
          v1::JobRequest::descriptor()}) {
      for (int i = 0; i < message->file()->service_count(); ++i) found->push_back(message->file()->service(i));
    }
    return found;
  }();
  return *services;
}

const google::protobuf::ServiceDescriptor* FindGrpcService(std::string_view name) {
  if (name == "grpc.reflection.v1alpha.ServerReflection") name = "grpc.reflection.v1.ServerReflection";
  for (const google::protobuf::ServiceDescriptor* service : GrpcServices()) {
    if (service->full_name() == name) return service;
  }
  return nullptr;
}

Result<> RouteGrpc(const GrpcBackend& backend, GrpcExchange& exchange) {
  const auto [service_name, method] = Cut(Cut(exchange.path(), '/').second, '/');
  const google::protobuf::ServiceDescriptor* service = FindGrpcService(service_name);
  if (service == nullptr || service->FindMethodByName(std::string(method)) == nullptr) {
    return Fail(Reason::kNotImplemented, "there is no method {}", exchange.path());
  }
  GrpcCall rpc{service->name(), method, exchange, {}, &backend};
  Result<Call> authenticated = AuthenticateGrpc(backend.authenticator, exchange);
  if (rpc.service == "Health") {
    // It needs no credentials, but one who has them does not compete for seats with those who have none.
    if (authenticated.ok()) rpc.call = *std::move(authenticated);
    SKIFF_TRY(AdmitGrpc(rpc, method == "Check" ? RequestKind::kArriving : RequestKind::kLongRunning));
    return ServeHealth(method, exchange);
  }

  rpc.call = SKIFF_TRY(std::move(authenticated));
  const bool reflects = rpc.service == "ServerReflection";
  SKIFF_TRY(AdmitGrpc(rpc, reflects ? RequestKind::kLongRunning : RequestKind::kArriving));
  if (reflects) return ServeReflection(exchange);
  Result<> outcome = ServeSkiffService(backend, rpc);
  for (const std::string& warning : rpc.call.warnings) exchange.Warn(warning);
  return outcome;
}

Result<> AdmitGrpc(GrpcCall& rpc, bool long_running) {
  if (rpc.backend == nullptr || rpc.backend->flow_control == nullptr) return {};
  rpc.ticket = SKIFF_TRY(rpc.backend->flow_control->Admit(rpc.call, long_running));
  return {};
}

Result<> AdmitGrpc(GrpcCall& rpc, RequestKind kind) {
  if (rpc.backend == nullptr || rpc.backend->flow_control == nullptr) return {};
  rpc.ticket = SKIFF_TRY(rpc.backend->flow_control->Admit(rpc.call, kind, rpc.exchange.path()));
  return {};
}

Result<> ReplyShared(GrpcCall& rpc, SharedMessage& reply) {
  if (!IsLarge(reply.size())) {
    std::string bytes;
    bytes.reserve(reply.size());
    for (const Bytes& piece : reply.Take()) bytes += *piece;
    rpc.exchange.Reply(std::move(bytes));
    return {};
  }
  const client::Verb verb = rpc.call.request.verb;
  if (verb == client::Verb::kGet || verb == client::Verb::kList) SKIFF_TRY(rpc.ticket.Hold(reply.own_bytes()));
  if (rpc.exchange.WritePieces(reply.Take(), After(kGrpcReplyTimeout))) return {};
  return Fail(Reason::kServiceUnavailable, "the reply was not read");
}

Result<> RelayWatch(Registry& registry, GrpcCall& rpc,
                    const std::function<bool(const std::vector<client::WatchEvent>&)>& send) {
  std::unique_ptr<client::Watch> watch;
  SKIFF_TRY(rpc.ticket.Run([&]() -> Result<> {
    watch = SKIFF_TRY(registry.ServeWatch(rpc.call));
    return {};
  }));
  const CancelHook hook(rpc.exchange, [&watch] { watch->Cancel(); });
  std::vector<client::WatchEvent> events;
  const auto relay = [&]() -> Result<> {
    if (send(events)) return {};
    return Fail(Reason::kServiceUnavailable, "the client has gone");
  };
  while (rpc.ticket.Send(events, relay).ok()) {
    do {
      events = SKIFF_TRY(watch->Next(kNever));
    } while (events.empty());
  }
  return {};
}

Result<> ServeHealth(std::string_view method, GrpcExchange& exchange) {
  using Health = grpc::health::v1::HealthCheckResponse;
  const auto request = SKIFF_TRY(ParseRequest<grpc::health::v1::HealthCheckRequest>(exchange.Read()));
  const bool known = request.service().empty() || FindGrpcService(request.service()) != nullptr;
  Health health;
  health.set_status(known ? Health::SERVING : Health::SERVICE_UNKNOWN);
  if (method == "Check") {
    if (!known) return Fail(Reason::kNotFound, "there is no service \"{}\"", request.service());
    exchange.Reply(health.SerializeAsString());
    return {};
  }
  // Health never changes while the server is up.
  Signal cancelled;
  const CancelHook hook(exchange, [&cancelled] { cancelled.Notify(); });
  if (exchange.Write(health.SerializeAsString())) cancelled.Wait();
  return {};
}

}  // namespace skiff::apiserver
