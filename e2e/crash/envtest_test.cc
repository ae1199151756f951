// Takes the steps that controller-runtime's envtest takes, in its order.

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <openssl/x509.h>

#include <csignal>
#include <filesystem>

#include "api/codec.h"
#include "api/json.h"
#include "base/child_process.h"
#include "base/file.h"
#include "base/text.h"
#include "e2e/crash/testing/processes.h"
#include "net/http/testing/served.h"
#include "net/tls/openssl.h"
#include "proto/core/v1/namespace.pb.h"

namespace skiff::crash {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

// As envtest writes its keys.
std::string InPkcs8(std::string_view key) {
  PKCS8_PRIV_KEY_INFO* wrapped = EVP_PKEY2PKCS8(net::ParsePrivateKey(key)->get());
  unsigned char* der = nullptr;
  const int size = i2d_PKCS8_PRIV_KEY_INFO(wrapped, &der);
  PKCS8_PRIV_KEY_INFO_free(wrapped);
  return net::TakeAsPem("PRIVATE KEY", der, size);
}

class Envtest : public ::testing::Test {
 protected:
  void SetUp() override {
    ASSERT_EQ(RunSkiff({"envtest", Path("assets")}).status, 0);
    WritePrivateFile(Path("apiserver.crt"), serving_.server.certificate).value();
    WritePrivateFile(Path("apiserver.key"), InPkcs8(serving_.server.key)).value();
    WritePrivateFile(Path("client-cert-auth-ca.crt"), clients_.certificate).value();
  }

  std::string Path(std::string_view name) const { return folder_.path() / name; }
  std::string Output() const { return ReadFile(Path("output")).value(); }

  std::unique_ptr<ChildProcess> Launch(const std::vector<std::string>& command) const {
    return ChildProcess::Start(command, Path("output")).value();
  }

  // With no user, the client has no certificate.
  net::HttpClient As(std::string_view user, const std::vector<std::string>& groups = {}) const {
    const net::KeyPair pair =
        user.empty() ? net::KeyPair() : net::IssueClientCertificate(clients_, user, groups).value();
    return net::HttpClient(
        {.host = "127.0.0.1",
         .port = api_port_.number(),
         .tls = net::TlsContext::ForClient(serving_.authority.certificate, pair.certificate, pair.key).value()});
  }

  static int Ask(const net::HttpClient& client, std::string method, std::string target, std::string body = "") {
    const net::HttpRequest request{.method = std::move(method),
                                   .target = std::move(target),
                                   .headers = {{"Content-Type", "application/json"}},
                                   .body = std::move(body)};
    return client.Send(request, net::Eventually()).value_or({.status = 0}).status;
  }

  static bool ComesToAnswer(const net::HttpClient& client, const std::string& target, int status) {
    for (const Deadline end = net::Eventually(); After({}) < end; SleepUntil(After(std::chrono::milliseconds(10)))) {
      if (Ask(client, "GET", target) == status) return true;
    }
    return false;
  }

  // `command` comes before the API server's own, and `flags` after.
  void StartControlPlane(std::vector<std::string> command, const std::vector<std::string>& flags) {
    const std::string etcd_url = fmt::format("http://127.0.0.1:{}", etcd_port_.number());
    etcd_ = Launch({Path("assets/etcd"), "--listen-client-urls=" + etcd_url, "--advertise-client-urls=" + etcd_url,
                    "--listen-peer-urls=http://127.0.0.1:0", "--data-dir=" + Path("etcd")});
    ASSERT_TRUE(ComesToAnswer(net::HttpClient({.host = "127.0.0.1", .port = etcd_port_.number()}), "/health", 200))
        << Output();
    command.insert(
        command.end(),
        {Path("assets/kube-apiserver"), fmt::format("--secure-port={}", api_port_.number()), "--bind-address=127.0.0.1",
         "--cert-dir=" + Path(""), "--client-ca-file=" + Path("client-cert-auth-ca.crt"), "--etcd-servers=" + etcd_url,
         "--authorization-mode=RBAC", "--allow-privileged=true", "--disable-admission-plugins=ServiceAccount",
         "--service-cluster-ip-range=10.0.0.0/24", "--service-account-issuer=https://127.0.0.1/",
         "--service-account-key-file=" + Path("sa.crt"), "--service-account-signing-key-file=" + Path("sa.key")});
    command.insert(command.end(), flags.begin(), flags.end());
    api_ = Launch(command);
    ASSERT_TRUE(ComesToAnswer(As(""), "/healthz", 200)) << Output();
  }

  // Whether a Deployment is given pods.
  bool RunsWorkloads(const net::HttpClient& admin) const {
    EXPECT_EQ(
        Ask(admin, "POST", "/apis/apps/v1/namespaces/default/deployments", R"({"metadata": {"name": "web"}, "spec": {
        "selector": {"matchLabels": {"a": "b"}},
        "template": {"metadata": {"labels": {"a": "b"}}, "spec": {"containers": [{"name": "app", "image": "app"}]}}}})"),
        201);
    EXPECT_EQ(Ask(admin, "POST", "/skiff/v1/settle?timeout=60s"), 200);
    const std::string pods = admin.Send({.method = "GET", .target = "/api/v1/pods"}, net::Eventually())->body;
    return !api::ArrayAt(api::ParseJson(pods).value(), "items").empty();
  }

  const TemporaryFolder folder_ = TemporaryFolder::Create().value();
  const net::TestCredentials& serving_ = net::TestCredentials::Get();
  const net::KeyPair clients_ = net::CreateAuthority("clients").value();
  const storage::ReservedPort etcd_port_;
  const storage::ReservedPort api_port_;
  std::unique_ptr<ChildProcess> etcd_;
  std::unique_ptr<ChildProcess> api_;
};

TEST_F(Envtest, RunsASuiteFromStartToStop) {
  EXPECT_EQ(Launch({Path("assets/etcd"), "--help"})->Wait(), 0);
  EXPECT_EQ(Launch({Path("assets/kube-apiserver"), "--help"})->Wait(), 0);
  EXPECT_THAT(Output(), Not(HasSubstr("--insecure-port")));
  ASSERT_NO_FATAL_FAILURE(StartControlPlane({"env", "-u", "SKIFF_CONTROLLERS"}, {}));

  const net::HttpClient admin = As("admin", {"system:masters"});
  EXPECT_EQ(Ask(admin, "GET", "/apis"), 200);
  EXPECT_EQ(Ask(admin, "GET", "/api/v1/namespaces/default"), 200);
  EXPECT_EQ(Ask(As("guest"), "GET", "/api/v1/namespaces/default"), 403);
  EXPECT_EQ(Ask(admin, "GET", "/apis/apiextensions.k8s.io/v1/customresourcedefinitions/hats.example.test"), 404);
  EXPECT_EQ(Ask(admin, "POST", "/apis/apiextensions.k8s.io/v1/customresourcedefinitions", R"({
      "metadata": {"name": "hats.example.test"},
      "spec": {"group": "example.test", "scope": "Namespaced", "names": {"plural": "hats", "kind": "Hat"}, "versions": [
          {"name": "v1", "served": true, "storage": true, "schema": {"openAPIV3Schema": {"type": "object"}}}]},
      "status": {"acceptedNames": {"kind": "", "plural": ""}, "conditions": null, "storedVersions": null}})"),
            201);
  EXPECT_EQ(Ask(admin, "GET", "/apis/example.test/v1"), 200);

  // envtest joins a webhook's address and path with one slash too many, which Go's servers redirect. Its caBundle is
  // the webhook's own certificate, not the authority's.
  const net::Served webhook({.tls = serving_.serving, .handle = [](net::Exchange& exchange) {
                               if (exchange.request().path != "/check") return exchange.Respond({.status = 301});
                               api::Json review = api::ParseJson(exchange.request().body).value();
                               const std::string uid(api::TextAt(review, "request.uid"));
                               review.as_object()["response"] = api::JsonObject{
                                   {"uid", uid}, {"allowed", false}, {"status", {{"code", 418}, {"message", "no"}}}};
                               exchange.Respond({.body = api::JsonText(review)});
                             }});
  EXPECT_EQ(Ask(admin, "POST", "/apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations",
                fmt::format(R"({{
      "metadata": {{"name": "hats"}}, "webhooks": [{{"name": "hats.example.test", "admissionReviewVersions": ["v1"],
      "sideEffects": "None", "clientConfig": {{"url": "https://127.0.0.1:{}//check", "caBundle": "{}"}}, "rules": [
          {{"apiGroups": ["*"], "apiVersions": ["*"], "operations": ["CREATE"], "resources": ["hats"]}}]}}]}})",
                            webhook.server->port(), EncodeBase64(serving_.server.certificate))),
            201);
  EXPECT_EQ(Ask(admin, "POST", "/apis/example.test/v1/namespaces/default/hats",
                R"({"apiVersion": "example.test/v1", "kind": "Hat", "metadata": {"name": "h"}})"),
            418);

  // Suites send built-in kinds as protobuf, and finalize the namespace that they have deleted.
  core::v1::Namespace used;
  used.mutable_metadata()->set_name("used");
  const net::HttpRequest creation{.method = "POST",
                                  .target = "/api/v1/namespaces",
                                  .headers = {{"Content-Type", "application/vnd.kubernetes.protobuf"},
                                              {"Accept", "application/vnd.kubernetes.protobuf, */*"}},
                                  .body = api::ToEnvelope("v1", "Namespace", used.SerializeAsString())};
  EXPECT_EQ(admin.Send(creation, net::Eventually())->status, 201);
  EXPECT_EQ(Ask(admin, "DELETE", "/api/v1/namespaces/used"), 200);
  EXPECT_EQ(Ask(admin, "GET", "/api/v1/namespaces/used"), 200);
  EXPECT_EQ(Ask(admin, "PUT", "/api/v1/namespaces/used/finalize", R"({"metadata": {"name": "used"}})"), 200);
  EXPECT_EQ(Ask(admin, "GET", "/api/v1/namespaces/used"), 404);

  EXPECT_EQ(Ask(admin, "POST", "/api/v1/namespaces", R"({"metadata": {"name": "brief"}})"), 201);
  EXPECT_EQ(Ask(admin, "DELETE", "/api/v1/namespaces/brief"), 200);
  EXPECT_FALSE(RunsWorkloads(admin));
  EXPECT_EQ(Ask(admin, "GET", "/api/v1/namespaces/brief"), 404);

  EXPECT_EQ(api_->Stop(SIGTERM), 0);
  EXPECT_EQ(etcd_->Stop(SIGTERM), 0);
  EXPECT_THAT(Output(), Not(HasSubstr("ignoring")));
}

TEST_F(Envtest, RunsTheChosenControllersAndNamesTheFlagsThatItIgnores) {
  ASSERT_NO_FATAL_FAILURE(StartControlPlane({"env", "SKIFF_CONTROLLERS=*"}, {"--feature-gates", "Some=true"}));
  EXPECT_TRUE(RunsWorkloads(As("admin", {"system:masters"})));
  EXPECT_THAT(Output(), HasSubstr("ignoring --feature-gates=Some=true"));
}

TEST_F(Envtest, AddsUpDisabledPluginsAndLetsAClaimGo) {
  ASSERT_NO_FATAL_FAILURE(
      StartControlPlane({"env", "-u", "SKIFF_CONTROLLERS"}, {"--disable-admission-plugins=Priority,NodeRestriction"}));
  const net::HttpClient admin = As("admin", {"system:masters"});
  EXPECT_EQ(Ask(admin, "POST", "/api/v1/namespaces/default/pods", R"({"metadata": {"name": "web"}, "spec": {
      "serviceAccountName": "absent", "priorityClassName": "absent", "containers": [{"name": "app", "image": "app"}]}})"),
            201);
  const std::string claims = "/api/v1/namespaces/default/persistentvolumeclaims";
  EXPECT_EQ(Ask(admin, "POST", claims, R"({"metadata": {"name": "data"}, "spec": {
      "accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}})"),
            201);
  EXPECT_EQ(Ask(admin, "DELETE", claims + "/data"), 200);
  EXPECT_EQ(Ask(admin, "GET", claims + "/data"), 404);

  EXPECT_EQ(Launch({Path("assets/kube-apiserver"), "--disable-admission-plugins=Prio"})->Wait(), 1);
  EXPECT_THAT(Output(), HasSubstr(R"(no admission plugin called "Prio")"));
}

TEST_F(Envtest, ReplacesItsOwnLinksButNoFile) {
  EXPECT_EQ(RunSkiff({"envtest", Path("assets")}).status, 0);
  std::filesystem::remove(Path("assets/etcd"));
  WritePrivateFile(Path("assets/etcd"), "the real one").value();
  const Finished refused = RunSkiff({"envtest", Path("assets")});
  EXPECT_EQ(refused.status, 1);
  EXPECT_THAT(refused.output, HasSubstr("etcd is in the way"));
  EXPECT_EQ(ReadFile(Path("assets/etcd")).value(), "the real one");
}

}  // namespace
}  // namespace skiff::crash
