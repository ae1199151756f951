#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>

#include "containers/pod/hosts.h"
#include "containers/services/endpoints.h"
#include "containers/services/proxy.h"
#include "containers/services/udp_proxy.h"
#include "containers/testing/objects.h"
#include "controllers/endpoints/pod_slices.h"
#include "net/http/testing/served.h"

namespace skiff::containers {
namespace {

class ServiceEndpoints : public ::testing::Test {
 protected:
  void AddPod(std::string_view address, int port, bool ready, std::string_view metadata = "") {
    pods_.push_back(FromYaml<core::v1::Pod>(fmt::format(
        R"({{metadata: {{namespace: shop, labels: {{app: web}}, {}}},
             spec: {{containers: [{{ports: [{{name: http, containerPort: {}}}]}}]}},
             status: {{podIP: {}, conditions: [{{type: Ready, status: "{}"}}]}}}})",
        metadata, port, address, ready ? "True" : "False")));
  }

  SliceList Slices() const {
    SliceList slices;
    for (const auto& slice : controllers::DesiredSlices(service_, pods_))
      slices.push_back(std::make_shared<discovery::v1::EndpointSlice>(slice));
    return slices;
  }

  std::vector<std::string> Backends() const {
    std::vector<std::string> names;
    for (const Backend& backend : BackendsOf(service_, service_.spec().ports(0), Slices())) {
      names.push_back(fmt::format("{}:{}", backend.address, backend.port));
    }
    return names;
  }

  core::v1::Service service_ = FromYaml<core::v1::Service>(R"(
metadata: {name: web, namespace: shop}
spec: {clusterIP: 10.96.0.9, selector: {app: web}, ports: [{port: 80, targetPort: http, protocol: TCP}]}
)");
  std::vector<core::v1::Pod> pods_;
};

TEST_F(ServiceEndpoints, ReadyPodsServeOnThePortThatEachNames) {
  EXPECT_EQ(Slices().size(), 1u);
  AddPod("10.0.0.1", 81, true);
  AddPod("10.0.0.2", 82, true);
  AddPod("10.0.0.3", 82, false);
  EXPECT_EQ(Slices().size(), 2u);
  EXPECT_THAT(Backends(), ::testing::UnorderedElementsAre("10.0.0.1:81", "10.0.0.2:82"));
}

TEST_F(ServiceEndpoints, APodThatIsEndingServesOnlyIfNoOtherDoes) {
  AddPod("10.0.0.1", 80, true, "deletionTimestamp: '2030-01-01T00:00:00Z'");
  EXPECT_THAT(Backends(), ::testing::ElementsAre("10.0.0.1:80"));
  AddPod("10.0.0.2", 80, true);
  EXPECT_THAT(Backends(), ::testing::ElementsAre("10.0.0.2:80"));
}

TEST_F(ServiceEndpoints, TheShortNameIsKnownOnlyInItsNamespace) {
  AddPod("10.0.0.1", 80, true);
  const auto hosts = [&](const core::v1::Pod& pod) {
    return HostsFile(pod, "10.0.0.7", {std::make_shared<core::v1::Service>(service_)}, Slices());
  };
  EXPECT_THAT(hosts(pods_[0]),
              ::testing::EndsWith("10.96.0.9\tweb.shop.svc.cluster.local web.shop.svc web.shop web\n"));
  service_.mutable_spec()->set_cluster_ip("None");
  EXPECT_THAT(hosts({}), ::testing::EndsWith("10.0.0.1\tweb.shop.svc.cluster.local web.shop.svc web.shop \n"));
}

TEST(Proxy, TakesBackendsInTurnAndPassesOverOneThatFails) {
  const auto named = [](const char* name) {
    return net::HttpServerOptions{.handle = [name](net::Exchange& exchange) { exchange.Respond({.body = name}); }};
  };
  const net::Served a(named("a"));
  const net::Served b(named("b"));
  Loop().Spawn([&] {
    Proxy proxy([](const Backend& backend) -> net::SocketSource {
      if (backend.pod_uid != "gone") return nullptr;
      return [](Deadline) -> Result<int> { return Fail(Reason::kServiceUnavailable, "gone"); };
    });
    const std::vector<Backend> backends = {
        {"127.0.0.1", a.server->port()}, {"127.0.0.1", 1, "gone"}, {"127.0.0.1", b.server->port()}};
    const int port = proxy.Serve({"127.0.0.1", 0}, nullptr, backends).value();
    std::string answers;
    for (int i = 0; i < 4; ++i) answers += net::HttpClient({.port = port}).Send({}, net::Eventually())->body;
    EXPECT_EQ(answers, "abba");
  });
}

TEST(Balancer, KeepsAClientWithItsBackendUntilEitherHasGone) {
  using std::chrono::seconds;
  Balancer balancer;
  const auto choose = [&](const char* client, int second) {
    const net::Address address = net::Resolve(client, 1000 + second, kNever)->front();
    const Backend backend = balancer.Candidates(address, Deadline(seconds(second))).front();
    balancer.Remember(address, backend, Deadline(seconds(second)));
    return backend.address;
  };
  balancer.Update({{"a"}, {"b"}, {"c"}}, seconds(10));
  EXPECT_EQ(choose("10.0.0.1", 0), "a");
  EXPECT_EQ(choose("10.0.0.2", 0), "b");
  EXPECT_EQ(choose("10.0.0.1", 9), "a");
  EXPECT_EQ(choose("10.0.0.1", 18), "a");
  EXPECT_EQ(choose("10.0.0.2", 18), "c");
  balancer.Update({{"b"}}, seconds(10));
  EXPECT_EQ(choose("10.0.0.1", 19), "b");
}

TEST(UdpProxy, AFlowKeepsItsBackendUntilThatIsWithdrawn) {
  Loop().Spawn([] {
    const auto a = net::UdpSocket::Bind("127.0.0.1", 0).value();
    const auto b = net::UdpSocket::Bind("127.0.0.1", 0).value();
    UdpProxy proxy([](const Backend&) { return nullptr; });
    const int port =
        proxy.Serve({"127.0.0.1", 0}, nullptr, {{"127.0.0.1", a->port()}, {"127.0.0.1", b->port()}}).value();
    const auto expect_echo = [](net::UdpSocket& client, net::UdpSocket& server, size_t size) {
      client.Send(std::string(size, 'x'));
      const net::UdpSocket::Datagram request = server.Receive(net::Eventually()).value();
      server.SendTo(request.sender, request.bytes);
      EXPECT_EQ(client.Receive(net::Eventually())->bytes, std::string(size, 'x'));
    };
    const auto first = net::UdpSocket::Connect("127.0.0.1", port).value();
    const auto second = net::UdpSocket::Connect("127.0.0.1", port).value();
    expect_echo(*first, *a, 1);
    expect_echo(*first, *a, 0);
    expect_echo(*second, *b, 65000);
    proxy.Serve({"127.0.0.1", 0}, nullptr, {{"127.0.0.1", b->port()}}).value();
    expect_echo(*first, *b, 1);
  });
}

}  // namespace
}  // namespace skiff::containers
