#include "containers/pod/grpc_probe.h"

#include <grpcpp/generic/async_generic_service.h>
#include <grpcpp/health_check_service_interface.h>
#include <grpcpp/security/server_credentials.h>
#include <grpcpp/server.h>
#include <grpcpp/server_builder.h>
#include <gtest/gtest.h>

#include "net/http/testing/served.h"

namespace skiff::containers {
namespace {

std::string HealthAt(int port, const std::string& service, Deadline deadline = net::Eventually()) {
  const auto socket = net::ConnectTcpSocket("127.0.0.1", port, net::Eventually(), {}).value();
  const Result<> verdict = CheckGrpcHealth(*socket, "pod", service, deadline);
  return verdict.ok() ? "" : verdict.error().message;
}

TEST(GrpcProbe, PassesOnlyForAServiceThatIsServing) {
  grpc::EnableDefaultHealthCheckService(true);
  grpc::ServerBuilder builder;
  int port = 0;
  builder.AddListeningPort("127.0.0.1:0", grpc::InsecureServerCredentials(), &port);
  grpc::CallbackGenericService others;  // A server must have some service.
  builder.RegisterCallbackGenericService(&others);
  const std::unique_ptr<grpc::Server> server = builder.BuildAndStart();
  server->GetHealthCheckService()->SetServingStatus("orders", false);
  EXPECT_EQ(HealthAt(port, ""), "");
  EXPECT_EQ(HealthAt(port, "orders"), R"(service unhealthy (responded with "NOT_SERVING"))");

  const auto silent = net::Listener::OnTcp("127.0.0.1", 0).value();
  EXPECT_EQ(HealthAt(silent->port(), "", After(std::chrono::milliseconds(50))), "health rpc did not complete in time");
}

}  // namespace
}  // namespace skiff::containers
