#include "apiserver/grpc/server.h"

#include <gtest/gtest.h>

#include <stdexcept>

#include "apiserver/testing/served_kinds.h"
#include "client/grpc/connection.h"
#include "net/http/testing/served.h"

namespace skiff::apiserver {
namespace {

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

TEST_F(GrpcServerTest, RefusesCallsPastItsLimit) {
  const auto watch = [&] { return connection_->client().OpenWatch({.resource = {"", "v1", "pods"}}); };
  std::vector<std::unique_ptr<client::Watch>> open;
  while (open.size() < 3) open.push_back(watch().value());
  for (int i = 0; i < 10; ++i) EXPECT_TRUE(watch().Is(Reason::kTooManyRequests));
}

}  // namespace
}  // namespace skiff::apiserver
