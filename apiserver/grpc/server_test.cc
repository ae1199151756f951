#include "apiserver/grpc/server.h"

#include <gtest/gtest.h>

#include <set>
#include <stdexcept>

#include "apiserver/grpc/services.h"
#include "apiserver/testing/served_kinds.h"
#include "client/grpc/connection.h"
#include "client/grpc/messages.h"
#include "net/http/testing/served.h"
#include "proto/rpc/objects.pb.h"

namespace skiff::apiserver {
namespace {

// An administrator's call, whose client keeps what it is sent and reads none of it.
class UnreadCall final : public GrpcExchange {
 public:
  UnreadCall(std::string path, std::string request) : path_(std::move(path)), request_(std::move(request)) {}

  std::string_view path() const override { return path_; }
  const rpc::Metadata& metadata() const override { return metadata_; }
  std::optional<net::PeerIdentity> Peer() const override { return std::nullopt; }
  std::optional<std::string> Read() override { return request_; }
  void SendHeaders() override {}
  bool Write(std::string /*message*/) override { return false; }
  void Reply(std::string /*message*/) override {}
  void Warn(std::string_view /*warning*/) override {}
  void OnCancel(std::function<void()> /*cancel*/) override {}
  bool WritePieces(const std::vector<Bytes>& pieces, Deadline deadline) override {
    EXPECT_LE(deadline, After(kGrpcReplyTimeout));
    held = pieces;
    return false;
  }

  std::vector<Bytes> held;

 private:
  const std::string path_;
  const std::string request_;
  const rpc::Metadata metadata_{{"authorization", "Bearer admin-token"}};
};

class GrpcServerTest : public ServedKinds {
 protected:
  GrpcServerTest() {
    const net::TestCredentials& tls = net::TestCredentials::Get();
    client::Kubeconfig config;
    config.ca_pem = tls.authority.certificate;
    config.token = "admin-token";
    config.grpc_address = "127.0.0.1:1";
    never_dialled_ = client::Connect(config, "test").value();
    server_ = GrpcServer::Start({.certificate_pem = tls.server.certificate, .key_pem = tls.server.key, .max_calls = 3},
                                registry_, *authenticator_, never_dialled_->controls(), {&loop_})
                  .value();
    config.grpc_address = fmt::format("127.0.0.1:{}", server_->port());
    connection_ = client::Connect(config, "test").value();
  }

  Loop loop_;
  std::unique_ptr<client::Connection> never_dialled_;  // The server needs controls, which these tests do not call.
  std::unique_ptr<GrpcServer> server_;
  std::unique_ptr<client::Connection> connection_;
};

TEST_F(GrpcServerTest, AnExceptionFailsOnlyItsCall) {
  registry_.AddHandler("deployments.apps/scale",
                       [](Call&, const Kind&) -> Result<client::Response> { throw std::runtime_error("thrown"); });
  client::Request request{client::Verb::kGet, {"apps", "v1", "deployments"}, "default", "web", "scale"};
  EXPECT_EQ(connection_->client().Do(request).error().message, "Internal error occurred: thrown");
  request.subresource.clear();
  EXPECT_TRUE(connection_->client().Do(request).Is(Reason::kNotFound));
}

TEST_F(GrpcServerTest, ClientsThatDoNotReadAListShareItsBytes) {
  constexpr size_t kBytes = 100000;
  Create("v1 pods", fmt::format("{{metadata: {{name: a, annotations: {{a: {}}}}}, spec: {{containers: [{}]}}}}",
                                std::string(kBytes, 'x'), "{name: app, image: app}"))
      .value();
  v1::ObjectRequest pods = rpc::ToMessage(client::Request{client::Verb::kList, {"", "v1", "pods"}});
  std::vector<std::pair<std::string, std::string>> lists{{"/skiff.v1.Pods/List", ""},
                                                         {"/skiff.v1.Objects/List", pods.SerializeAsString()}};
  pods.set_protobuf(!pods.protobuf());
  lists.emplace_back("/skiff.v1.Objects/List", pods.SerializeAsString());
  for (const auto& [path, request] : lists) {
    std::vector<UnreadCall> calls(3, UnreadCall(path, request));
    std::set<Bytes> held;
    for (UnreadCall& call : calls) {
      EXPECT_EQ(RouteGrpc({registry_, *authenticator_, never_dialled_->controls()}, call).error().message,
                "the reply was not read");
      held.insert(call.held.begin(), call.held.end());
    }
    size_t bytes = 0;
    for (const Bytes& piece : held) bytes += piece->size();
    EXPECT_EQ(bytes / kBytes, 1U) << path;
  }
}

TEST_F(GrpcServerTest, RefusesCallsPastItsLimit) {
  const auto watch = [&] { return connection_->client().OpenWatch({.resource = {"", "v1", "pods"}}); };
  std::vector<std::unique_ptr<client::Watch>> open;
  while (open.size() < 3) open.push_back(watch().value());
  for (int i = 0; i < 10; ++i) EXPECT_TRUE(watch().Is(Reason::kTooManyRequests));
}

}  // namespace
}  // namespace skiff::apiserver
