#include "apiserver/grpc/server.h"

#include <gtest/gtest.h>
#include <openssl/ssl.h>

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

// An HTTP/2 frame of less than 256 bytes.
std::string Http2Frame(char type, char flags, char stream, const std::string& payload) {
  return std::string{0, 0, static_cast<char>(payload.size()), type, flags, 0, 0, 0, stream} + payload;
}

// All that a client sends to list the pods, with windows so wide that only TCP holds the reply back.
std::string Http2ListOfPods() {
  std::string headers;
  for (const auto& [name, value] : rpc::Metadata{{":method", "POST"},
                                                 {":scheme", "https"},
                                                 {":path", "/skiff.v1.Pods/List"},
                                                 {":authority", "skiff"},
                                                 {"content-type", "application/grpc"},
                                                 {"te", "trailers"},
                                                 {"authorization", "Bearer admin-token"}}) {
    headers.append(1, '\0').append(1, static_cast<char>(name.size())).append(name);
    headers.append(1, static_cast<char>(value.size())).append(value);
  }
  const std::string window{64, 0, 0, 0};
  const std::string settings = Http2Frame(4, 0, 0, std::string{'\0', '\4'} + window);
  const std::string window_update = Http2Frame(8, 0, 0, window);
  const std::string call = Http2Frame(1, 4, 1, headers) + Http2Frame(0, 1, 1, std::string(5, '\0'));
  return "PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n" + settings + window_update + call;
}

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

TEST_F(GrpcServerTest, StoppingDoesNotWaitForAClientThatHasStoppedReading) {
  for (int i = 0; i < 80; ++i) {
    Create("v1 pods", fmt::format("{{metadata: {{name: p{}, annotations: {{a: {}}}}}, spec: {{containers: [{}]}}}}", i,
                                  std::string(200000, 'x'), "{name: app, image: app}"))
        .value();
  }
  const std::unique_ptr<SSL_CTX, void (*)(SSL_CTX*)> context(SSL_CTX_new(TLS_client_method()), SSL_CTX_free);
  SSL_CTX_set_quiet_shutdown(context.get(), 1);  // Or else it would write to a closed socket.
  constexpr unsigned char kHttp2[] = {2, 'h', '2'};
  SSL_CTX_set_alpn_protos(context.get(), kHttp2, sizeof kHttp2);
  const std::unique_ptr<BIO, void (*)(BIO*)> stalled(BIO_new_ssl_connect(context.get()), BIO_free_all);
  std::string address = fmt::format("127.0.0.1:{}", server_->port());
  BIO_set_conn_hostname(stalled.get(), address.data());
  const std::string request = Http2ListOfPods();
  ASSERT_GT(BIO_write(stalled.get(), request.data(), static_cast<int>(request.size())), 0);
  char piece[1000];
  for (int i = 0; i < 20; ++i) ASSERT_GT(BIO_read(stalled.get(), piece, sizeof piece), 0);
  // By the time that another client has had the same list, the first one's socket is full.
  EXPECT_EQ(connection_->client().Do({client::Verb::kList, {"", "v1", "pods"}}).value().items.size(), 80U);

  const Deadline limit = After(std::chrono::seconds(30));
  server_.reset();
  EXPECT_LT(After({}), limit);
}

TEST_F(GrpcServerTest, RefusesCallsPastItsLimit) {
  const auto watch = [&] { return connection_->client().OpenWatch({.resource = {"", "v1", "pods"}}); };
  std::vector<std::unique_ptr<client::Watch>> open;
  while (open.size() < 3) open.push_back(watch().value());
  for (int i = 0; i < 10; ++i) EXPECT_TRUE(watch().Is(Reason::kTooManyRequests));
}

}  // namespace
}  // namespace skiff::apiserver
