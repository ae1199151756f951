#include "apiserver/grpc/server.h"

#include <gtest/gtest.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <openssl/ssl.h>
#include <sys/socket.h>

#include <set>
#include <stdexcept>

#include "apiserver/flowcontrol/flow_control.h"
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

// Begins a call to list the pods, whose message has yet to follow.
std::string Http2CallHeaders(char stream) {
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
  return Http2Frame(1, 4, stream, headers);
}

// A client that sends these frames and no others, with windows so wide that only TCP holds a reply back.
class RawGrpcClient {
 public:
  RawGrpcClient(int port, const std::string& frames) {
    SSL_CTX_set_quiet_shutdown(context_.get(), 1);  // Or else it would write to a closed socket.
    constexpr unsigned char kHttp2[] = {2, 'h', '2'};
    SSL_CTX_set_alpn_protos(context_.get(), kHttp2, sizeof kHttp2);
    connection_.reset(BIO_new_ssl_connect(context_.get()));
    std::string address = fmt::format("127.0.0.1:{}", port);
    BIO_set_conn_hostname(connection_.get(), address.data());
    const std::string window{64, 0, 0, 0};
    const std::string sent = "PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n" +
                             Http2Frame(4, 0, 0, std::string{'\0', '\4'} + window) + Http2Frame(8, 0, 0, window) +
                             frames;
    EXPECT_GT(BIO_write(connection_.get(), sent.data(), static_cast<int>(sent.size())), 0);
    const timeval patience{.tv_sec = 20};
    setsockopt(static_cast<int>(BIO_get_fd(connection_.get(), nullptr)), SOL_SOCKET, SO_RCVTIMEO, &patience,
               sizeof patience);
  }

  // Fewer if no more come.
  std::vector<unsigned char> Read(int count) {
    std::vector<unsigned char> bytes(count);
    int done = 0;
    for (int got = 0; done < count && (got = BIO_read(connection_.get(), &bytes[done], count - done)) > 0;) done += got;
    bytes.resize(done);
    return bytes;
  }

  // By a reset, or by trailers.
  bool SeesACallEnd() {
    for (std::vector<unsigned char> head; (head = Read(9)).size() == 9; Read(head[1] << 8 | head[2])) {
      if (head[3] == 3 || (head[3] == 1 && (head[4] & 1) != 0)) return true;
    }
    return false;
  }

 private:
  const std::unique_ptr<SSL_CTX, void (*)(SSL_CTX*)> context_{SSL_CTX_new(TLS_client_method()), SSL_CTX_free};
  std::unique_ptr<BIO, void (*)(BIO*)> connection_{nullptr, BIO_free_all};
};

class GrpcServerTest : public ServedKinds {
 protected:
  GrpcServerTest() {
    config_.ca_pem = net::TestCredentials::Get().authority.certificate;
    config_.token = "admin-token";
    config_.grpc_address = "127.0.0.1:1";
    never_dialled_ = client::Connect(config_, "test").value();
    server_ = Serve({.max_calls = 3});
    config_.grpc_address = fmt::format("127.0.0.1:{}", server_->port());
    connection_ = client::Connect(config_, "test", {.max_retries = 0}).value();
  }

  std::unique_ptr<GrpcServer> Serve(GrpcServerOptions options) {
    options.certificate_pem = net::TestCredentials::Get().server.certificate;
    options.key_pem = net::TestCredentials::Get().server.key;
    return GrpcServer::Start(options, registry_, *authenticator_, never_dialled_->controls(), {&loop_}).value();
  }

  client::Kubeconfig config_;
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
  RawGrpcClient stalled(server_->port(), Http2CallHeaders(1) + Http2Frame(0, 1, 1, std::string(5, '\0')));
  ASSERT_EQ(stalled.Read(20000).size(), 20000U);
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

TEST_F(GrpcServerTest, EndsACallWhoseMessageNeverComes) {
  const auto server = Serve({.first_message_timeout = std::chrono::milliseconds(1)});
  EXPECT_TRUE(RawGrpcClient(server->port(), Http2CallHeaders(1)).SeesACallEnd());
}

TEST_F(GrpcServerTest, RefusesCallsWhileTooManyAwaitTheirMessage) {
  FlowControl control(registry_, {.arriving = 1});
  const auto server = Serve({.flow_control = &control, .first_message_timeout = std::chrono::hours(1)});
  EXPECT_TRUE(RawGrpcClient(server->port(), Http2CallHeaders(1) + Http2CallHeaders(3)).SeesACallEnd());
  EXPECT_NE(control.Exposition().find(R"(rejected_requests_total{request_kind="arriving"} 1)"), std::string::npos);
}

TEST_F(GrpcServerTest, HasTheSystemEndAConnectionThatTakesNoBytes) {
  connection_->client().Discover().value();
  std::vector<std::chrono::milliseconds> timeouts;  // Of the sockets that the server has accepted.
  for (int socket = 0; socket < 1024; ++socket) {
    sockaddr_in own{};
    sockaddr_in peer{};
    socklen_t size = sizeof own;
    if (getsockname(socket, reinterpret_cast<sockaddr*>(&own), &size) != 0 || own.sin_family != AF_INET ||
        ntohs(own.sin_port) != server_->port() || getpeername(socket, reinterpret_cast<sockaddr*>(&peer), &size) != 0) {
      continue;
    }
    unsigned timeout = 0;
    size = sizeof timeout;
    getsockopt(socket, IPPROTO_TCP, TCP_USER_TIMEOUT, &timeout, &size);
    timeouts.emplace_back(timeout);
  }
  EXPECT_EQ(timeouts, std::vector<std::chrono::milliseconds>{kGrpcReplyTimeout});
}

TEST_F(GrpcServerTest, ItsClientComesBackWhenItIsToldTo) {
  std::atomic<int> refusals = 0;
  std::atomic<int> retry_after = 0;
  registry_.AddHandler("deployments.apps/scale", [&](Call&, const Kind&) -> Result<client::Response> {
    if (refusals-- == 0) return Fail(Reason::kNotFound, "let in");
    return Error{Reason::kTooManyRequests, "refused", {.retry_after_seconds = retry_after}};
  });
  std::string waits;
  const auto note = [&](std::chrono::seconds pause) { return !(waits += std::to_string(pause.count())).empty(); };
  config_.grpc_address = fmt::format("127.0.0.1:{}", (server_ = Serve({}))->port());
  const auto patient = client::Connect(config_, "test", {.wait = note}).value();
  const auto outcome = [&](int times, int seconds) {
    refusals = times;
    retry_after = seconds;
    const auto reply =
        patient->client().Do({client::Verb::kGet, {"apps", "v1", "deployments"}, "default", "a", "scale"});
    return std::exchange(waits, "") + ' ' + reply.error().message;
  };
  EXPECT_EQ(outcome(2, 7), "77 let in");
  EXPECT_EQ(outcome(11, 1), "1111111111 refused");
  EXPECT_EQ(outcome(1, 0), " refused");

  config_.grpc_address = fmt::format("127.0.0.1:{}", (server_ = Serve({.max_calls = 0}))->port());
  const auto shut_out = client::Connect(config_, "test", {.max_retries = 1, .wait = note}).value();
  EXPECT_FALSE(shut_out->client().OpenWatch({.resource = {"", "v1", "pods"}}).ok());
  EXPECT_FALSE(shut_out->client().OpenLog("default", "a", {}).ok());
  EXPECT_FALSE(shut_out->client().Discover().ok());
  EXPECT_FALSE(shut_out->controls().State().ok());
  EXPECT_EQ(waits, "1111");
}

}  // namespace
}  // namespace skiff::apiserver
