#include "containers/pod/grpc_probe.h"

#include <fcntl.h>
#include <grpc/grpc.h>
#include <grpcpp/create_channel_posix.h>
#include <grpcpp/generic/generic_stub.h>

#include <mutex>

#include "base/text.h"
#include "client/grpc/completion.h"
#include "proto/rpc/health.pb.h"

namespace skiff::containers {
namespace {

// In the kubelet's words.
Result<> HealthVerdict(const grpc::Status& status, const grpc::ByteBuffer& body) {
  using Health = grpc::health::v1::HealthCheckResponse;
  if (status.error_code() == grpc::UNIMPLEMENTED)
    return Fail(Reason::kUnknown, "this server does not implement the grpc health protocol (grpc.health.v1.Health)");
  if (status.error_code() == grpc::DEADLINE_EXCEEDED)
    return Fail(Reason::kUnknown, "health rpc did not complete in time");
  if (!status.ok()) {
    return Fail(Reason::kUnknown, "health rpc probe failed with code {}: {}", static_cast<int>(status.error_code()),
                WellFormed(status.error_message()));
  }
  Health health;
  if (!health.ParseFromString(rpc::FromBuffer(body)))
    return Fail(Reason::kUnknown, "the health rpc's reply is malformed");
  if (health.status() == Health::SERVING) return {};
  return Fail(Reason::kUnknown, "service unhealthy (responded with \"{}\")",
              Health::ServingStatus_Name(health.status()));
}

}  // namespace

Result<> CheckGrpcHealth(const net::Socket& connection, const std::string& authority, const std::string& service,
                         Deadline deadline) {
  // The library starts with the first probe, and is not stopped between probes.
  static std::once_flag started;
  std::call_once(started, [] {
    rpc::QuietenLibraries();
    grpc_init();
  });
  const int descriptor = fcntl(connection.descriptor(), F_DUPFD_CLOEXEC, 0);  // The library closes it.
  if (descriptor < 0) return net::ConnectionError("cannot probe");
  grpc::ChannelArguments arguments;
  arguments.SetUserAgentPrefix("kube-probe/1.34");
  arguments.SetString(GRPC_ARG_DEFAULT_AUTHORITY, authority);
  grpc::CompletionQueue queue;
  const rpc::CompletionThread thread(queue);
  grpc::GenericStub stub(grpc::CreateCustomInsecureChannelFromFd(authority, descriptor, arguments));

  grpc::health::v1::HealthCheckRequest request;
  request.set_service(service);
  grpc::ClientContext context;
  context.set_deadline(std::chrono::system_clock::now() + (deadline - After({})));
  const auto call = stub.PrepareUnaryCall(&context, "/grpc.health.v1.Health/Check",
                                          rpc::ToBuffer(request.SerializeAsString()), &queue);
  grpc::ByteBuffer body;
  grpc::Status status;
  rpc::Completion finished;
  call->StartCall();
  call->Finish(&body, &status, finished.tag());
  finished.Wait();
  return HealthVerdict(status, body);
}

}  // namespace skiff::containers
