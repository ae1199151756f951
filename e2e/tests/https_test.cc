#include <gmock/gmock.h>

#include "base/file.h"
#include "base/log.h"
#include "client/https.h"
#include "e2e/tests/testing/workloads.h"
#include "net/tls/certificates.h"

namespace skiff::e2e {
namespace {

class HttpsTest : public ::testing::Test {
 protected:
  static Options Serving() {
    Options options = harness::Deterministic();
    options.serve = true;
    return options;
  }

  static net::HttpResponse Ask(const client::Kubeconfig& as, const std::string& method, const std::string& target,
                               const std::string& body = "") {
    const net::HttpClient http(client::HttpOptionsFor(as).value());
    return http.Send({.method = method, .target = target, .body = body}, After(std::chrono::minutes(1))).value();
  }

  client::Kubeconfig WithCertificate(const net::KeyPair& authority, const std::string& group) const {
    const net::KeyPair issued = net::IssueClientCertificate(authority, "holder", {group}).value();
    client::Kubeconfig config = admin_;
    config.token.clear();
    config.client_certificate_pem = issued.certificate;
    config.client_key_pem = issued.key;
    return config;
  }

  harness::Cluster cluster_{Serving()};
  const client::Kubeconfig admin_ = client::LoadKubeconfig(cluster_.kubeconfig()).value();
};

TEST_F(HttpsTest, OnlyHealthAndVersionAnswerWithoutCredentials) {
  std::vector<std::string> guarded = {"/",
                                      "/api",
                                      "/apis",
                                      "/metrics",
                                      "/openapi/v2",
                                      "/openapi/v3",
                                      "/skiff/v1/history",
                                      "/skiff/v1/backup",
                                      "/healthz/../api",
                                      "/api/v1/namespaces/default/pods/a/exec"};
  for (const api::Resource& resource : api::BuiltinResources()) {
    guarded.push_back(fmt::format("/{}/{}/{}", resource.id.group.empty() ? "api" : "apis", resource.id.ApiVersion(),
                                  resource.id.name));
  }
  for (const char* token : {"", "wrong"}) {
    client::Kubeconfig stranger = admin_;
    stranger.token = token;
    for (const char* path : {"/version", "/healthz", "/livez", "/readyz"}) {
      EXPECT_EQ(Ask(stranger, "GET", path).status, 200) << path;
    }
    for (const std::string& path : guarded) {
      for (const char* method : {"GET", "POST"}) EXPECT_EQ(Ask(stranger, method, path).status, 401) << method << path;
    }
  }
  for (const std::string& path : guarded) EXPECT_NE(Ask(admin_, "GET", path).status, 401) << path;
}

TEST_F(HttpsTest, ACertificateCountsOnlyIfTheClustersAuthoritySignedIt) {
  const std::filesystem::path folder = std::filesystem::path(cluster_.kubeconfig()).parent_path();
  const net::KeyPair own{ReadFile(folder / "ca.crt").value(), ReadFile(folder / "ca.key").value()};
  const net::KeyPair other = net::CreateAuthority("skiff").value();
  EXPECT_EQ(Ask(WithCertificate(own, "system:masters"), "GET", "/api/v1/secrets").status, 200);
  EXPECT_EQ(Ask(WithCertificate(own, "guests"), "GET", "/api/v1/secrets").status, 403);
  EXPECT_EQ(Ask(WithCertificate(other, "system:masters"), "GET", "/api/v1/secrets").status, 401);
}

TEST_F(HttpsTest, TheFullestLogHoldsNoSecretAndNoToken) {
  log::SetLevel("debug").value();
  ::testing::internal::CaptureStderr();
  const std::string secret = R"({"metadata":{"name":"a"},"stringData":{"key":"hunter2"}})";
  for (const int status : {201, 409}) {
    EXPECT_EQ(Ask(admin_, "POST", "/api/v1/namespaces/default/secrets", secret).status, status);
  }
  EXPECT_TRUE(Ok(cluster_.controls().Settle()));
  const std::string logged = ::testing::internal::GetCapturedStderr();
  log::SetLevel("warning").value();
  EXPECT_THAT(logged, ::testing::HasSubstr("POST /api/v1/namespaces/default/secrets"));
  for (const std::string& hidden : {std::string("hunter"), std::string("aHVudGVy"), admin_.token}) {
    EXPECT_THAT(logged, ::testing::Not(::testing::HasSubstr(hidden)));
  }
}

}  // namespace
}  // namespace skiff::e2e
