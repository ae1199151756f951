#include <gmock/gmock.h>

#include <map>
#include <set>
#include <string>
#include <thread>

#include "base/text.h"
#include "e2e/containers/testing/container_cluster.h"
#include "net/http/client.h"
#include "proto/apps/v1/deployment.pb.h"

namespace skiff::e2e {
namespace {

class ContainerServices : public ContainerCluster {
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
  std::string Fetch() const {
    const auto reply = net::HttpClient({.host = "127.0.0.1", .port = port_}).Send({}, After(std::chrono::seconds(60)));
    if (!reply.ok()) return "failed: " + reply.error().message;
    return reply->status == 200 ? reply->body : fmt::format("failed: status {}", reply->status);
  }

  const int port_ = 30080;
};

TEST_P(ContainerServices, NoRequestFailsThroughAGoodRolloutABrokenOneAndARollback) {
  ApplyWebServer("one", 3);
  ASSERT_TRUE(Soon([&] { return RolledOut() && Fetch().starts_with("one"); }));

  std::map<std::string, std::set<std::string>> answers;  // By their first word.
  std::jthread requests([&](const std::stop_token& stop) {
    for (int sent = 0; sent < 100000 && !stop.stop_requested(); ++sent) {
      const std::string page = Fetch();
      answers[std::string(Cut(page, ' ').first)].insert(page);
      SleepUntil(After(std::chrono::milliseconds(5)));
    }
  });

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

  EXPECT_THAT(answers, ::testing::ElementsAre(::testing::Key("one"), ::testing::Pair("two", ::testing::SizeIs(3))));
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
