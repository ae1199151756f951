#include <utility>

#include "apiserver/grpc/services.h"
#include "client/grpc/messages.h"

namespace skiff::apiserver {
namespace {

// Well under the 4 MiB that gRPC clients take by default.
constexpr size_t kEventBatchBytes = 256 << 10;

Result<> ServeDiscovery(Registry& registry, GrpcCall& rpc) {
  SKIFF_TRY(registry.Authorize(rpc.call, "get", "/apis"));
  SKIFF_TRY(ParseRequest<v1::DiscoverRequest>(rpc.exchange.Read()));
  v1::Discovery discovery;
  for (const KindPtr& kind : registry.catalog().All()) *discovery.add_resources() = rpc::ToMessage(kind->resource);
  rpc.exchange.Reply(discovery.SerializeAsString());
  return {};
}

Result<> ServeLogChunks(Registry& registry, GrpcCall& rpc) {
  const auto message = SKIFF_TRY(ParseRequest<v1::LogRequest>(rpc.exchange.Read()));
  client::Request& request = rpc.call.request;
  request.resource = {"", "v1", "pods"};
  request.namespace_name = message.namespace_();
  request.name = message.name();
  request.subresource = "log";
  const std::unique_ptr<client::LogStream> log = SKIFF_TRY(registry.ServeLog(rpc.call, rpc::FromMessage(message)));
  const CancelHook hook(rpc.exchange, [&log] { log->Cancel(); });
  v1::LogChunk chunk;
  while (rpc.exchange.Write(chunk.SerializeAsString())) {
    chunk.set_data(SKIFF_TRY(log->Read()));
    if (chunk.data().empty()) break;
  }
  return {};
}

Result<> ServeEventBatches(Registry& registry, GrpcCall& rpc, rpc::ObjectForm form) {
  const Catalog& catalog = registry.catalog();
  const KindPtr watched = catalog.Find(rpc.call.request.resource);
  const auto encode = [&](const client::WatchEvent& event) {
    if (form == rpc::ObjectForm::kProtobuf) return rpc::ToMessage(event, nullptr);
    const KindPtr kind = watched ? watched : catalog.FindStored(event.stored_as);
    return rpc::ToMessage(event, kind ? &kind->resource.type : nullptr);
  };
  return RelayWatch(registry, rpc, [&](const std::vector<client::WatchEvent>& events) {
    v1::ObjectEvents batch;
    size_t bytes = 0;
    for (const client::WatchEvent& event : events) {
      if (bytes >= kEventBatchBytes) {
        if (!rpc.exchange.Write(std::exchange(batch, {}).SerializeAsString())) return false;
        bytes = 0;
      }
      bytes += (*batch.add_events() = encode(event)).ByteSizeLong();
    }
    return rpc.exchange.Write(batch.SerializeAsString());
  });
}

}  // namespace

Result<> ServeObjects(Registry& registry, GrpcCall& rpc) {
  if (rpc.method == "Discover") return ServeDiscovery(registry, rpc);
  if (rpc.method == "Log") return ServeLogChunks(registry, rpc);

  auto message = SKIFF_TRY(ParseRequest<v1::ObjectRequest>(rpc.exchange.Read()));
  const rpc::ObjectForm form = message.protobuf() ? rpc::ObjectForm::kProtobuf : rpc::ObjectForm::kJson;
  client::Request request = SKIFF_TRY(rpc::FromMessage(rpc.method, std::move(message)));
  if (request.resource.version.empty() || request.resource.name.empty()) {
    return Fail(Reason::kBadRequest, "resource needs a version and a name, such as v1 and pods");
  }
  if (request.field_manager.empty()) request.field_manager = rpc.call.agent;  // For an apply too, unlike over HTTP.
  request.impersonate = std::move(rpc.call.request.impersonate);
  rpc.call.request = std::move(request);
  if (rpc.call.request.verb == client::Verb::kWatch) return ServeEventBatches(registry, rpc, form);

  const client::Response response = SKIFF_TRY(registry.Serve(rpc.call));
  rpc.exchange.Reply(rpc::ToMessage(response, form).SerializeAsString());
  rpc.call.warnings.clear();  // They are in the reply.
  return {};
}

}  // namespace skiff::apiserver
