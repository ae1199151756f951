#include <utility>

#include "api/object.h"
#include "apiserver/grpc/services.h"
#include "base/text.h"
#include "client/grpc/messages.h"
#include "proto/rpc/workloads.pb.h"

// The services differ only in the messages that their objects have, and objects are already those messages'
// bytes. So one handler serves them all: the field numbers below are the same in each.
namespace skiff::apiserver {
namespace {

api::ResourceId WorkloadResource(std::string_view service) {
  if (service == "Pods") return {"", "v1", "pods"};
  if (service == "Jobs") return {"batch", "v1", "jobs"};
  if (service == "Autoscalers") return {"autoscaling", "v2", "horizontalpodautoscalers"};
  return {"apps", "v1", Lower(service)};
}

// Spells the call as one to Objects, and returns that method's name.
Result<std::string_view> AsObjectsCall(std::string_view method, const std::string& bytes, v1::ObjectRequest& message) {
  if (method == "GetScale") {
    message.set_subresource("scale");
    return "Get";
  }
  if (method == "Scale") {
    const auto request = SKIFF_TRY(ParseRequest<v1::ScaleRequest>(bytes));
    if (!request.has_replicas()) return Fail(Reason::kBadRequest, "replicas is required");
    autoscaling::v1::Scale scale;
    scale.mutable_metadata()->set_name(request.name());
    scale.mutable_metadata()->set_resource_version(request.resource_version());
    scale.mutable_spec()->set_replicas(request.replicas());
    message.set_object(scale.SerializeAsString());
    message.set_subresource("scale");
    return "Update";
  }
  if (method == "Rollback") {
    message.set_name(SKIFF_TRY(ParseRequest<v1::RollbackRequest>(bytes)).rollback().name());
    message.set_subresource("rollback");
    return "Create";
  }
  if (message.has_object()) {
    const api::MetaView metadata(message.object());
    if (method != "Create") message.set_name(std::string(metadata.name()));
    if (message.namespace_().empty()) message.set_namespace_(std::string(metadata.namespace_name()));
  }
  return method;
}

Result<client::Request> ReadWorkloadRequest(GrpcCall& rpc) {
  const std::optional<std::string> bytes = rpc.exchange.Read();
  auto message = SKIFF_TRY(ParseRequest<v1::ObjectRequest>(bytes));
  const std::string_view method = SKIFF_TRY(AsObjectsCall(rpc.method, *bytes, message));
  client::Request request = SKIFF_TRY(rpc::FromMessage(method, std::move(message)));
  request.resource = WorkloadResource(rpc.service);
  request.impersonate = std::move(rpc.call.request.impersonate);
  if (request.verb == client::Verb::kList || request.verb == client::Verb::kWatch) return request;
  if (request.namespace_name.empty()) request.namespace_name = "default";
  if (request.name.empty() && request.verb != client::Verb::kCreate) {
    return Fail(Reason::kBadRequest, "{} needs the object's name", rpc.method);
  }
  return request;
}

Result<> ReplyWithWorkloads(GrpcCall& rpc, const client::Response& response) {
  SharedMessage reply;
  if (rpc.call.request.verb == client::Verb::kDelete) {
    v1::DeleteReply deleted;
    deleted.set_resource_version(std::to_string(response.revision));
    reply.Append(deleted.SerializeAsString());
  } else if (response.object) {
    reply.Append(response.object);
  } else {
    for (const Bytes& item : response.items) reply.AppendField(v1::PodList::kItemsFieldNumber, item);
    v1::PodList rest;
    rest.set_resource_version(std::to_string(response.revision));
    rest.set_continue_(response.continue_token);
    reply.Append(rest.SerializeAsString());
  }
  return ReplyShared(rpc, reply);
}

std::vector<Bytes> WorkloadEvent(const client::WatchEvent& event) {
  v1::PodEvent rest;
  rest.set_type(rpc::ToMessage(client::WatchEvent{event.type}, nullptr).type());
  if (!event.object) rest.mutable_object()->mutable_metadata()->set_resource_version(std::to_string(event.revision));
  SharedMessage message;
  message.Append(rest.SerializeAsString());
  if (event.object) message.AppendField(v1::PodEvent::kObjectFieldNumber, event.object);
  return message.Take();
}

}  // namespace

Result<> ServeWorkloads(Registry& registry, GrpcCall& rpc) {
  rpc.call.request = SKIFF_TRY(ReadWorkloadRequest(rpc));
  SKIFF_TRY(AdmitGrpc(rpc));
  if (rpc.call.request.verb != client::Verb::kWatch) {
    const client::Response response = SKIFF_TRY(rpc.ticket.Serve(registry, rpc.call));
    return rpc.ticket.Send(response, [&] { return ReplyWithWorkloads(rpc, response); });
  }
  return RelayWatch(registry, rpc, [&rpc](const std::vector<client::WatchEvent>& events) {
    if (events.empty()) rpc.exchange.SendHeaders();
    return std::all_of(events.begin(), events.end(), [&rpc](const client::WatchEvent& event) {
      return rpc.exchange.WritePieces(WorkloadEvent(event), kNever);
    });
  });
}

}  // namespace skiff::apiserver
