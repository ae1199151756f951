#include "api/signers.h"
#include "e2e/tests/testing/https_cluster.h"
#include "e2e/tests/testing/matchers.h"
#include "e2e/tests/testing/signing_requests.h"
#include "e2e/tests/testing/workloads.h"
#include "proto/certificates/v1/signing_request.pb.h"

namespace skiff::e2e {
namespace {

class SigningRequests : public HttpsCluster {
 protected:
  using Csr = certificates::v1::CertificateSigningRequest;

  Result<Csr> Submit(const std::string& name, const net::KeyPair& request, std::string_view signer = api::kClientSigner,
                     const std::vector<std::string>& usages = {"digital signature", "client auth"}) {
    Csr object;
    object.mutable_metadata()->set_name(name);
    object.mutable_spec()->set_request(request.certificate);
    *object.mutable_spec()->mutable_signer_name() = signer;
    object.mutable_spec()->mutable_usages()->Assign(usages.begin(), usages.end());
    return requests_.Create(object);
  }

  Result<Csr> Decide(const std::string& name, std::string_view type, std::string subresource = "approval",
                     std::string user = "") {
    client::Request request = requests_.About(client::Verb::kPatch, name, std::move(subresource));
    request.format = client::BodyFormat::kMergePatch;
    request.body = fmt::format(R"({{"status": {{"conditions": [{{"type": "{}", "status": "True"}}]}}}})", type);
    request.impersonate.name = std::move(user);
    SKIFF_TRY(requests_.Send(std::move(request)));
    return Settled(name);
  }

  Csr Settled(const std::string& name) {
    cluster_.controls().Settle(1min).value();
    return requests_.Get(name).value();
  }

  // What the server says to a client with this certificate.
  std::string AnswerTo(const std::string& certificate, const std::string& key) const {
    client::Kubeconfig config = client::LoadKubeconfig(cluster_.kubeconfig()).value();
    config.token.clear();
    config.client_certificate_pem = certificate;
    config.client_key_pem = key;
    const net::HttpClient client(client::HttpOptionsFor(config).value());
    return std::string(api::TextAt(JsonOf(client.Send({.target = "/api/v1/pods"}, Patience()).value()), "message"));
  }

  const client::Typed<Csr> requests_ = cluster_.Objects<Csr>();
};

TEST_F(SigningRequests, GiveAClientCertificateOnceApprovedAndGoAnHourLater) {
  const net::KeyPair jane = NewSigningRequest("jane", "staff", {{NID_basic_constraints, "critical,CA:TRUE"}});
  EXPECT_EQ(Submit("jane", jane)->spec().username(), "admin");
  EXPECT_TRUE(Decide("jane", "Approved", "status").Is(Reason::kInvalid));
  EXPECT_THAT(Settled("jane").status().certificate(), IsEmpty());
  const std::string certificate = Decide("jane", "Approved")->status().certificate();
  EXPECT_THAT(AnswerTo(certificate, jane.key), HasSubstr(R"(User "jane" cannot list)"));
  EXPECT_EQ(X509_check_ca(net::ParseCertificates(certificate)->front().get()), 0);
  EXPECT_TRUE(Decide("jane", "Denied").Is(Reason::kInvalid));
  cluster_.controls().Advance(61min).value();
  EXPECT_TRUE(requests_.Get("jane").Is(Reason::kNotFound));
}

TEST_F(SigningRequests, GetNoMoreThanTheirSignerAllows) {
  EXPECT_TRUE(Submit("a", NewSigningRequest("eve", "system:masters")).Is(Reason::kForbidden));
  EXPECT_TRUE(Submit("a", {"no request"}).Is(Reason::kInvalid));
  const auto refusal = [&](const Result<Csr>& submitted) {
    const Csr decided = Decide(submitted->metadata().name(), "Approved").value();
    EXPECT_THAT(decided.status().certificate(), IsEmpty());
    return decided.status().conditions().rbegin()->message();
  };
  const net::KeyPair node = NewSigningRequest("system:node:a", "system:nodes", {{NID_subject_alt_name, "DNS:a"}});
  const std::vector<std::string> serving{"digital signature", "server auth"};
  EXPECT_THAT(refusal(Submit("b", node, api::kClientSigner, {"client auth", "cert sign"})), HasSubstr("cert sign"));
  EXPECT_THAT(refusal(Submit("c", node, api::kKubeletClientSigner)), HasSubstr("subjectAltNames"));
  EXPECT_THAT(refusal(Submit("d", NewSigningRequest("system:node:a", "system:masters"), api::kKubeletClientSigner)),
              HasSubstr("organization"));
  EXPECT_EQ(refusal(Submit("e", node, "example.test/other")), "");

  Submit("f", node, api::kKubeletServingSigner, serving).value();
  EXPECT_EQ(AnswerTo(Decide("f", "Approved")->status().certificate(), node.key), "Unauthorized");
  Submit("g", NewSigningRequest("system:node:a", "system:nodes"), api::kKubeletClientSigner).value();
  EXPECT_EQ(Settled("g").status().conditions(0).reason(), "AutoApproved");
}

TEST_F(SigningRequests, AreDecidedOnlyByThoseWhoMayForTheSigner) {
  cluster_
      .Apply(R"({apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: r}, rules: [
      {apiGroups: ['*'], resources: ['*/approval', '*/status'], verbs: [patch]},
      {apiGroups: ['*'], resources: [signers], resourceNames: ['example.test/*'], verbs: [approve]}]})")
      .value();
  cluster_
      .Apply(R"({apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, metadata: {name: r},
      roleRef: {kind: ClusterRole, name: r}, subjects: [{kind: User, name: clerk}]})")
      .value();
  Submit("client", NewSigningRequest("jane", "staff")).value();
  Submit("other", NewSigningRequest("jane", "staff"), "example.test/other").value();
  EXPECT_THAT(Decide("client", "Approved", "approval", "clerk").error().message, HasSubstr("not permitted to approve"));
  EXPECT_THAT(Decide("other", "Failed", "status", "clerk").error().message, HasSubstr("not permitted to sign"));
  EXPECT_TRUE(Ok(Decide("other", "Approved", "approval", "clerk")));
}

}  // namespace
}  // namespace skiff::e2e
