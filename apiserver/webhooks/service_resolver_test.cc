#include <gmock/gmock.h>

#include "apiserver/testing/served_kinds.h"
#include "apiserver/webhooks/endpoint.h"

namespace skiff::apiserver {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

class SimulatedBackends : public ServedKinds {
 protected:
  SimulatedBackends() {
    Create("v1 nodes", "{metadata: {name: node-1, annotations: {sim.skiff/node: 'true'}}}").value();
    Create("v1 services", "{metadata: {name: hook}, spec: {selector: {app: hook}, ports: [{port: 443}]}}").value();
    Create("v1 pods",
           "{metadata: {name: hook, labels: {app: hook}}, spec: {nodeName: node-1, containers: [{name: a, image: a}]}}")
        .value();
  }

  void SetReady(std::string_view ready) {
    Patch("v1 pods hook status", fmt::format(R"({{"status": {{"podIP": "10.128.0.7", "podIPs": [{{"ip": "10.128.0.7"}}],
        "conditions": [{{"type": "Ready", "status": "{}"}}]}}}})",
                                             ready))
        .value();
  }

  void AddSlice(std::string_view name, std::string_view endpoint) {
    Create("discovery.k8s.io/v1 endpointslices",
           fmt::format(R"({{metadata: {{name: {}, labels: {{kubernetes.io/service-name: hook}}}},
        addressType: IPv4, ports: [{{port: 9443}}], endpoints: [{}]}})",
                       name, endpoint))
        .value();
  }

  // The host that a call would go to, or why there is none. It makes no call.
  std::string Destination(const std::string& url = "") {
    admissionregistration::v1::WebhookClientConfig config;
    if (url.empty()) {
      config.mutable_service()->set_namespace_("default");
      config.mutable_service()->set_name("hook");
    } else {
      config.set_url(url);
    }
    const Result<net::Url> located = WebhookEndpoint(config).Locate(registry_);
    return located.ok() ? located->host : located.error().message;
  }
};

TEST_F(SimulatedBackends, HaveTheirWebhookPassedOverOnlyWhileReady) {
  Create("admissionregistration.k8s.io/v1 validatingwebhookconfigurations", R"({metadata: {name: v}, webhooks: [{
      name: hook.example.test, admissionReviewVersions: [v1], sideEffects: None, clientConfig: {service: {namespace: default, name: hook}},
      rules: [{apiGroups: [''], apiVersions: [v1], operations: [CREATE], resources: [secrets]}]}]})")
      .value();
  EXPECT_THAT(At(Create("v1 secrets", "{metadata: {name: a}}"), ""), HasSubstr("no endpoints available"));
  SetReady("True");
  EXPECT_EQ(Verdict(Create("v1 secrets", "{metadata: {name: a}}")), "ok");
  EXPECT_THAT(warnings_, ElementsAre(HasSubstr(R"("hook.example.test" was passed over)")));
}

TEST_F(SimulatedBackends, AreNoDestinationWhateverTheSlicesSay) {
  SetReady("True");
  AddSlice("own", "{addresses: [10.128.0.7], targetRef: {kind: Pod, namespace: default, name: hook}}");
  EXPECT_THAT(Destination(), HasSubstr("are simulated"));
  SetReady("False");
  AddSlice("stale", "{addresses: [10.128.0.8], targetRef: {kind: Pod, namespace: default, name: gone}}");
  EXPECT_THAT(Destination(), HasSubstr("no endpoints available"));
  AddSlice("written", "{addresses: [10.128.0.7]}, {addresses: [198.19.0.1]}");
  EXPECT_THAT(Destination(), HasSubstr("are simulated"));
  for (const char* url : {"https://10.128.0.7", "https://198.18.0.1"})
    EXPECT_THAT(Destination(url), HasSubstr("never dialled"));
  AddSlice("yours", "{addresses: [10.128.0.9]}");
  EXPECT_EQ(Destination(), "10.128.0.9");
}

}  // namespace
}  // namespace skiff::apiserver
