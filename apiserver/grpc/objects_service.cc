#include <utility>

#include "api/codec.h"
#include "apiserver/flowcontrol/shared_encoding.h"
#include "apiserver/grpc/services.h"
#include "client/grpc/messages.h"

namespace skiff::apiserver {
namespace {

// Well under the 4 MiB that gRPC clients take by default.
constexpr size_t kEventBatchBytes = 256 << 10;

// What goes in a v1::Object, and in which of its fields. It is JSON if there is a type to read it by.
std::pair<uint32_t, Bytes> ObjectField(const Bytes& object, const api::Type* json_type) {
  if (json_type == nullptr) return {v1::Object::kProtobufFieldNumber, object};
  return {v1::Object::kJsonFieldNumber,
          SharedEncoding(object, json_type->api_version, [&] { return api::ToJsonText(*json_type, *object); })};
}

Result<> ReplyWithObjects(GrpcCall& rpc, client::Response response, rpc::ObjectForm form) {
  const api::Type* json_type = form == rpc::ObjectForm::kJson ? &response.type : nullptr;
  SharedMessage reply;
  const auto append = [&](uint32_t number, const Bytes& object) {
    const auto [field, bytes] = ObjectField(object, json_type);
    reply.AppendNested(number, "", {field}, bytes);
  };
  if (response.object) append(v1::ObjectReply::kObjectFieldNumber, std::exchange(response.object, nullptr));
  size_t yield_at = kEventBatchBytes;
  for (const Bytes& item : std::exchange(response.items, {})) {
    append(v1::ObjectReply::kItemsFieldNumber, item);
    if (reply.size() < yield_at) continue;
    yield_at = reply.size() + kEventBatchBytes;
    Yield();
  }
  reply.Append(rpc::ToMessage(response, form).SerializeAsString());
  return ReplyShared(rpc, reply);
}

Result<> ServeDiscovery(Registry& registry, GrpcCall& rpc) {
  SKIFF_TRY(registry.Authorize(rpc.call, "get", "/apis"));
  SKIFF_TRY(ParseRequest<v1::DiscoverRequest>(rpc.exchange.Read()));
  SKIFF_TRY(AdmitGrpc(rpc, RequestKind::kReadOnly));
  return rpc.ticket.Run([&]() -> Result<> {
    v1::Discovery discovery;
    for (const KindPtr& kind : registry.catalog().All()) *discovery.add_resources() = rpc::ToMessage(kind->resource);
    rpc.exchange.Reply(discovery.SerializeAsString());
    return {};
  });
}

Result<> ServeLogChunks(Registry& registry, GrpcCall& rpc) {
  const auto message = SKIFF_TRY(ParseRequest<v1::LogRequest>(rpc.exchange.Read()));
  client::Request& request = rpc.call.request;
  request.resource = {"", "v1", "pods"};
  request.namespace_name = message.namespace_();
  request.name = message.name();
  request.subresource = "log";
  SKIFF_TRY(AdmitGrpc(rpc, /*long_running=*/true));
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
  const auto append = [&](SharedMessage& batch, client::WatchEvent event) {
    const Bytes object = std::exchange(event.object, nullptr);
    std::string rest = rpc::ToMessage(event, nullptr).SerializeAsString();
    if (!object) return batch.AppendField(v1::ObjectEvents::kEventsFieldNumber, Share(std::move(rest)));
    KindPtr kind;
    if (form == rpc::ObjectForm::kJson) kind = watched ? watched : catalog.FindStored(event.stored_as);
    const auto [field, bytes] = ObjectField(object, kind ? &kind->resource.type : nullptr);
    batch.AppendNested(v1::ObjectEvents::kEventsFieldNumber, rest, {v1::ObjectEvent::kObjectFieldNumber, field}, bytes);
  };
  return RelayWatch(registry, rpc, [&](const std::vector<client::WatchEvent>& events) {
    SharedMessage batch;
    for (const client::WatchEvent& event : events) {
      if (batch.size() >= kEventBatchBytes && !rpc.exchange.WritePieces(batch.Take(), kNever)) return false;
      append(batch, event);
    }
    return rpc.exchange.WritePieces(batch.Take(), kNever);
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
  SKIFF_TRY(AdmitGrpc(rpc));
  if (rpc.call.request.verb == client::Verb::kWatch) return ServeEventBatches(registry, rpc, form);

  client::Response response = SKIFF_TRY(rpc.ticket.Serve(registry, rpc.call));
  rpc.call.warnings.clear();  // They are in the reply.
  return rpc.ticket.Send(response, [&] { return ReplyWithObjects(rpc, std::move(response), form); });
}

}  // namespace skiff::apiserver
