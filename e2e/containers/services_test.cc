#include <gmock/gmock.h>

#include <map>
#include <set>
#include <string>
#include <thread>

#include "base/text.h"
#include "e2e/containers/testing/network_cluster.h"
#include "net/http/client.h"
#include "proto/apps/v1/deployment.pb.h"

namespace skiff::e2e {
namespace {

class ContainerServices : public NetworkCluster {
 protected:
  // Each pod answers "VERSION HOSTNAME". The broken version answers too, but never passes its probe.
  void ApplyWebServer(std::string_view version, int replicas) {
    Apply(fmt::format(R"(
apiVersion: apps/v1
kind: Deployment
metadata: {{name: web}}
spec:
  replicas: {}
  selector: {{matchLabels: {{app: web}}}}
  template:
    metadata: {{labels: {{app: web}}}}
    spec:
      containers:
      - name: web
        image: localhost/busybox:1
        env: [{{name: VERSION, value: {}}}]
        command: [sh, -c]
        args:
        - cd /tmp; echo $(VERSION) `hostname` >index.html; [ $(VERSION) = broken ] || touch healthy;
          trap exit TERM; httpd -f -p 8080 & wait
        ports: [{{name: http, containerPort: 8080}}]
        readinessProbe: {{httpGet: {{path: /healthy, port: http}}, periodSeconds: 1, timeoutSeconds: 30}}
        lifecycle: {{preStop: {{sleep: {{seconds: 3}}}}}}
)",
                      replicas, version));
    Apply(fmt::format(R"(
apiVersion: v1
kind: Service
metadata: {{name: web}}
spec: {{type: NodePort, selector: {{app: web}}, ports: [{{port: 80, targetPort: http, nodePort: {}}}]}}
)",
                      port_));
  }

  bool RolledOut() {
    const apps::v1::Deployment web = cluster_->deployments().Get("web").value();
    const int wanted = web.spec().replicas();
    return web.status().observed_generation() == web.metadata().generation() && web.status().replicas() == wanted &&
           web.status().updated_replicas() == wanted && web.status().available_replicas() == wanted &&
           std::ssize(cluster_->pods().List("app=web").value()) == wanted;
  }

  // The page, or what went wrong, from a new connection.
  static std::string Fetch(int port) {
    const auto reply = net::HttpClient({.host = "127.0.0.1", .port = port})
                           .Send({.headers = {{"Host", "web.test"}}}, After(std::chrono::seconds(60)));
    if (!reply.ok()) return "failed: " + reply.error().message;
    return reply->status == 200 ? reply->body : fmt::format("failed: status {}", reply->status);
  }

  // Fetches the page over and over, until the thread is stopped.
  std::jthread KeepFetching(int port) {
    return std::jthread([this, port](const std::stop_token& stop) {
      for (int sent = 0; sent < 100000 && !stop.stop_requested(); ++sent) {
        const std::string page = Fetch(port);
        answers_[std::string(Cut(page, ' ').first)].insert(page);
        SleepUntil(After(std::chrono::milliseconds(5)));
      }
    });
  }

  const int port_ = 30080;
  std::map<std::string, std::set<std::string>> answers_;  // By their first word.
};

TEST_P(ContainerServices, NoRequestFailsThroughAGoodRolloutABrokenOneAndARollback) {
  ApplyWebServer("one", 3);
  ASSERT_TRUE(Soon([&] { return RolledOut() && Fetch(port_).starts_with("one"); }));

  std::jthread requests = KeepFetching(port_);
  ApplyWebServer("two", 3);
  ASSERT_TRUE(Soon([&] { return RolledOut(); }));
  ApplyWebServer("broken", 3);
  ASSERT_TRUE(SoonAnEventSays("Readiness probe failed: HTTP probe failed with statuscode: 404"));
  client::Request undo = cluster_->deployments().About(client::Verb::kCreate, "web", "rollback");
  undo.format = client::BodyFormat::kJson;
  undo.body = R"({"name": "web", "rollbackTo": {"revision": 0}})";
  cluster_->client().Do(undo).value();
  ASSERT_TRUE(Soon([&] { return RolledOut(); }));
  requests.request_stop();
  requests.join();

  EXPECT_THAT(answers_, ::testing::ElementsAre(::testing::Key("one"), ::testing::Pair("two", ::testing::SizeIs(3))));
}

TEST_P(ContainerServices, TraefikLosesNoRequestInARolloutAndOnlyItsAccountMayReadIngresses) {
  if (Fetched("traefik").empty()) GTEST_SKIP() << "needs Traefik, which scripts/fetch-programs gets with micromamba";
  constexpr int kHostPort = 8000;
  ApplyWebServer("one", 2);
  engine_.Run("image localhost/traefik:1 curl " + Fetched("traefik")).value();
  MakeToolsImage();
  ApplyManifests("traefik.yaml");
  ASSERT_TRUE(SoonReady("traefik") && SoonReady("stranger"));
  RemoveRoutesToPods();
  ASSERT_TRUE(Soon([&] { return RolledOut() && Fetch(kHostPort).starts_with("one"); })) << LogOf("traefik", {});

  std::jthread requests = KeepFetching(kHostPort);
  ApplyWebServer("two", 2);
  ASSERT_TRUE(Soon([&] { return RolledOut(); }));
  requests.request_stop();
  requests.join();
  EXPECT_THAT(answers_, ::testing::ElementsAre(::testing::Key("one"), ::testing::Pair("two", ::testing::SizeIs(2))));

  constexpr std::string_view kListIngresses = R"(
    cd /var/run/secrets/kubernetes.io/serviceaccount
    for server in $KUBERNETES_SERVICE_HOST:$KUBERNETES_SERVICE_PORT kubernetes kubernetes.default.svc; do
      curl -sS --cacert ca.crt --oauth2-bearer `cat token` -o /dev/null -w '%{http_code} ' \
        https://$server/apis/networking.k8s.io/v1/ingresses
    done)";
  EXPECT_EQ(InPod("traefik", kListIngresses), "200 200 200");
  EXPECT_EQ(InPod("stranger", kListIngresses), "403 403 403");
}

TEST_P(ContainerServices, APodReachesAServiceByEachOfItsNamesWithoutTheEndpointsController) {
  StartCluster(NodeKind::kContainers, "deployment,replicaset,scheduler");
  // The pod is there first, so its names have to follow.
  Apply(R"(
apiVersion: v1
kind: Pod
metadata: {name: visitor}
spec:
  restartPolicy: Never
  containers:
  - name: visitor
    image: localhost/busybox:1
    command: [sh, -c]
    args:
    - |
      for name in web web.default web.default.svc.cluster.local; do
        until printf 'GET / HTTP/1.0\r\n\r\n' | nc $name 80 | grep -o ^one; do
          sleep 0.1
        done 2>/dev/null
      done
)");
  ASSERT_TRUE(Soon([&] { return ContainerOf("visitor").state().has_running(); }));
  ApplyWebServer("one", 1);
  ASSERT_TRUE(Soon([&] { return StatusOf("visitor").phase() == "Succeeded"; }));
  EXPECT_EQ(LogOf("visitor", {}), "one\none\none\n");
}

SKIFF_ON_EACH_ENGINE(ContainerServices);

}  // namespace
}  // namespace skiff::e2e
