#include <gmock/gmock.h>

#include <string>
#include <utility>

#include "e2e/containers/testing/network_cluster.h"
#include "net/tls/certificates.h"

namespace skiff::e2e {
namespace {

using ::testing::HasSubstr;

using ContainerNetwork = NetworkCluster;

TEST_P(ContainerNetwork, PodsResolveTheClustersNamesAndTheHosts) {
  engine_
      .Run(
          "dnsmasq --conf-file=/dev/null --pid-file --no-resolv --no-hosts --bind-interfaces "
          "--listen-address=127.0.0.53 --local=/test/ --host-record=www.corp.test,192.0.2.1 "
          "--host-record=bench.lab.test,192.0.2.2")
      .value();
  WritePrivateFile(resolv_conf(), "nameserver 127.0.0.53\nsearch corp.test\n").value();
  MakeToolsImage();
  ApplyManifests("names.yaml");
  std::string endpoints;
  for (int i = 1; i <= 100; ++i) endpoints += fmt::format("{{addresses: [192.0.2.{}]}},", i);
  Apply(
      fmt::format("{{apiVersion: discovery.k8s.io/v1, kind: EndpointSlice, addressType: IPv4, endpoints: [{}], "
                  "metadata: {{name: many, labels: {{kubernetes.io/service-name: many}}}}}}",
                  endpoints));
  ASSERT_TRUE(SoonReady("client") && SoonReady("db-0"));
  const std::string client = StatusOf("client").pod_ip();
  const std::string db = StatusOf("db-0").pod_ip();
  ASSERT_TRUE(
      SoonPrints([&] { return InPod("client", "dig +search +short db-0.db desk.office"); }, db + "\n" + client));

  const std::string status = " | grep -o 'status: [A-Z]*\\|IN.SOA' | xargs";
  const std::string by_libc = ":9 2>&1 | grep -o -m1 '192[0-9.]*'";
  for (const auto& [command, expected] : std::initializer_list<std::pair<std::string, std::string>>{
           {"hostname", "desk.office.default.svc.cluster.local"},
           {"dig +search +short kubernetes kubernetes.default.svc db", "10.96.0.1\n10.96.0.1\n" + db},
           {"dig +search +short _sql._tcp.db SRV", "0 100 5432 db-0.db.default.svc.cluster.local."},
           {"dig +short -x " + db, "db-0.db.default.svc.cluster.local."},
           {"dig +short 10-1-2-3.default.pod.cluster.local", "10.1.2.3"},
           {"dig +short dns-version.cluster.local TXT", R"("1.1.0")"},
           {"dig +search +short outside", "www.corp.test.\n192.0.2.1"},
           {"dig +search +short www bench", "192.0.2.1\n192.0.2.2"},
           {"dig +tcp +short www.corp.test", "192.0.2.1"},
           {"dig kubernetes.default.svc.cluster.local AAAA" + status, "status: NOERROR IN SOA"},
           {"dig none.cluster.local" + status, "status: NXDOMAIN IN SOA"},
           {"dig none.test" + status, "status: NXDOMAIN"},
           {"dig +noedns +ignore many.default.svc.cluster.local | grep -ow tc", "tc"},
           {"dig +noedns +short many.default.svc.cluster.local | grep -c ^192", "100"},
           {"socat -d -d -u /dev/null UDP:printer" + by_libc, "192.0.2.7"},
           {"socat -d -d -u /dev/null UDP:outside" + by_libc, "192.0.2.1"}}) {
    EXPECT_EQ(InPod("client", command), expected) << command;
  }
}

TEST_P(ContainerNetwork, UdpAndHostPortsLeadToPods) {
  MakeToolsImage();
  auto squatter = net::Listener::OnTcp("127.0.0.1", 7008).value();
  ApplyManifests("echo.yaml");
  ASSERT_TRUE(SoonReady("one") && SoonReady("two"));
  RemoveRoutesToPods();
  // Who answers four clients, in alphabetical order.
  const auto ask = [](std::string_view address) {
    return fmt::format("for i in 1 2 3 4; do echo | socat -t 0.3 - {}; done | sort | xargs", address);
  };
  EXPECT_TRUE(SoonPrints([&] { return InPod("one", ask("UDP:echo:70")); }, "one one two two"));
  EXPECT_TRUE(SoonPrints([&] { return OnHost(ask("UDP:127.0.0.1:30007")); }, "one one two two"));
  EXPECT_TRUE(SoonPrints([&] { return OnHost(ask("UDP:127.0.0.1:7007")); }, "one one one one"));
  EXPECT_EQ(OnHost("socat -u TCP:127.0.0.1:7007 -"), "one");
  EXPECT_THAT(InPod("two", "for i in 1 2 3 4; do socat -u TCP:sticky:70 -; done | sort | uniq -c"),
              ::testing::MatchesRegex("4 (one|two)"));

  EXPECT_TRUE(SoonAnEventSays("late FailedToListen: 127.0.0.1:7007/TCP is taken by the pod default/one"));
  EXPECT_TRUE(SoonAnEventSays("two FailedToListen: cannot listen on 127.0.0.1:7008: Address already in use"));
  squatter.reset();
  EXPECT_TRUE(SoonPrints([&] { return OnHost("socat -u TCP:127.0.0.1:7008 -"); }, "two"));

  // Names and cluster IPs come back with the gateway, where pods last found them.
  const std::string neighbour = InPod("one", "grep '^10.96.0.10 ' /proc/net/arp");
  engine_.Run("engine kill $(engine ps --quiet --filter label=skiff.owner=gateway)").value();
  EXPECT_TRUE(SoonPrints([&] { return InPod("one", "dig +short +time=1 +tries=1 +search kubernetes"); }, "10.96.0.1"));
  EXPECT_TRUE(SoonPrints([&] { return InPod("one", ask("UDP:echo:70")); }, "one one two two"));
  EXPECT_THAT(InPod("one", "cat /proc/net/arp"), ::testing::AllOf(HasSubstr("10.96.0.10 "), HasSubstr(neighbour)));

  // The load balancer gets the port that the pod gives up.
  ASSERT_TRUE(SoonDeleted("one"));
  EXPECT_TRUE(SoonPrints([&] { return OnHost("socat -u TCP:127.0.0.1:7007 -"); }, "two"));
}

TEST_P(ContainerNetwork, TheApiServerCallsAPodWhichKubectlCanDebug) {
  if (Fetched("kubectl").empty()) GTEST_SKIP() << "needs kubectl, which scripts/fetch-programs gets with micromamba";
  const auto kubectl = [&](std::string_view words) {
    return OnHost(fmt::format("{} --kubeconfig {} --cache-dir {}/cache {}", Fetched("kubectl"), cluster_->kubeconfig(),
                              engine_.folder().string(), words));
  };
  const net::KeyPair authority = net::CreateAuthority("policy").value();
  const net::KeyPair serving = net::IssueServerCertificate(authority, {"policy.default.svc"}).value();
  MakeToolsImage();
  Apply(fmt::format("{{apiVersion: v1, kind: Secret, metadata: {{name: policy}}, data: {{tls.crt: {}, tls.key: {}}}}}",
                    EncodeBase64(serving.certificate), EncodeBase64(serving.key)));
  ApplyManifests("webhook.yaml");
  ASSERT_TRUE(SoonReady("policy"));
  RemoveRoutesToPods();

  Apply(fmt::format(R"(
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {{name: policy}}
webhooks:
- name: policy.example.test
  clientConfig: {{service: {{namespace: default, name: policy, path: /validate}}, caBundle: {}}}
  rules: [{{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [configmaps]}}]
  admissionReviewVersions: [v1]
  sideEffects: None
  timeoutSeconds: 30)",
                    EncodeBase64(authority.certificate)));
  EXPECT_EQ(kubectl("create configmap allowed"), "configmap/allowed created");
  EXPECT_THAT(kubectl("create configmap forbidden"), HasSubstr("denied the request: policy forbids forbidden"));

  EXPECT_THAT(kubectl("debug policy --image localhost/busybox:1 --target server --container probe --profile general "
                      "-- sh -c 'cat /proc/1/comm; nc kubernetes 443 </dev/null && echo reached'"),
              ::testing::Not(HasSubstr("failed")));
  EXPECT_TRUE(SoonPrints([&] { return LogOf("policy", {.container = "probe"}); }, "socat\nreached\n"));

  Apply(fmt::format(R"(
apiVersion: apiregistration.k8s.io/v1
kind: APIService
metadata: {{name: v1.example.test}}
spec: {{group: example.test, version: v1, groupPriorityMinimum: 1, versionPriority: 1, caBundle: {},
       service: {{namespace: default, name: policy}}}})",
                    EncodeBase64(authority.certificate)));
  EXPECT_TRUE(
      SoonPrints([&] { return kubectl("get --raw /apis/example.test/v1 | jq -r .groupVersion"); }, "example.test/v1"));
}

SKIFF_ON_EACH_ENGINE(ContainerNetwork);

}  // namespace
}  // namespace skiff::e2e
