#pragma once

#include <string_view>

#include "apiserver/flowcontrol/flow_control.h"
#include "apiserver/flowcontrol/shared_message.h"
#include "apiserver/grpc/exchange.h"
#include "apiserver/grpc/server.h"
#include "apiserver/registry/registry.h"
#include "apiserver/request/access.h"
#include "apiserver/request/call.h"
#include "client/controls.h"

// The gRPC services. Each turns a call into one of the registry's or the controls', and has no rules of its own.
namespace skiff::apiserver {

struct GrpcBackend {
  Registry& registry;
  Authenticator& authenticator;
  client::Controls& controls;
  FlowControl* flow_control = nullptr;
  SharedHistory history;
};

// Authenticates a call and hands it to its service.
Result<> RouteGrpc(const GrpcBackend& backend, GrpcExchange& exchange);

// A call to a method that its service declares.
struct GrpcCall {
  std::string_view service;  // Without its package.
  std::string_view method;
  GrpcExchange& exchange;
  Call call;
  const GrpcBackend* backend = nullptr;
  Ticket ticket;
};

// Exchanges the call's ticket for the one that its request needs, now that it is known.
Result<> AdmitGrpc(GrpcCall& rpc, bool long_running = false);
Result<> AdmitGrpc(GrpcCall& rpc, RequestKind kind);
// The only message of a call. A large one is sent at once, so that the call keeps its ticket until it has been read.
Result<> ReplyShared(GrpcCall& rpc, SharedMessage& reply);

Result<> ServeObjects(Registry& registry, GrpcCall& rpc);
// The services of one kind each, such as Deployments.
Result<> ServeWorkloads(Registry& registry, GrpcCall& rpc);
Result<> ServeControls(Registry& registry, client::Controls& controls, GrpcCall& rpc);
Result<> ServeHealth(std::string_view method, GrpcExchange& exchange);
Result<> ServeReflection(GrpcExchange& exchange);

const std::vector<const google::protobuf::ServiceDescriptor*>& GrpcServices();
// By its full name. Null if it is not served.
const google::protobuf::ServiceDescriptor* FindGrpcService(std::string_view name);

// Opens the call's watch, calls `send` with no events, and then with each batch until it fails or the client goes.
Result<> RelayWatch(Registry& registry, GrpcCall& rpc,
                    const std::function<bool(const std::vector<client::WatchEvent>&)>& send);

}  // namespace skiff::apiserver
