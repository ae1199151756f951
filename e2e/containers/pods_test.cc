#include <gmock/gmock.h>

#include <memory>
#include <string>
#include <tuple>
#include <vector>

#include "api/quantity.h"
#include "containers/engine/runtime.h"
#include "containers/node.h"
#include "e2e/containers/testing/container_cluster.h"
#include "proto/core/v1/node.pb.h"
#include "proto/metrics/v1beta1/metrics.pb.h"

namespace skiff::e2e {
namespace {

class ContainerPods : public ContainerCluster {
 protected:
  bool NodeIs(std::string_view ready) {
    const auto node = cluster_->Objects<core::v1::Node>().Get("node-1");
    return node.ok() && !node->status().conditions().empty() && node->status().conditions(0).status() == ready;
  }
};

TEST_P(ContainerPods, AnEphemeralContainerSeesItsTargetsProcessesAndItsNewLimit) {
  ApplyPod("web", kIdle, "resources: {limits: {cpu: 500m, memory: 32Mi}}");
  ASSERT_TRUE(Soon([&] { return ContainerOf("web").ready(); }));
  const auto swap = [&] {
    return RunIn("web",
                 "cd /sys/fs/cgroup; cat memory.swap.max 2>/dev/null || "
                 "echo $((`cat memory/memory.memsw.limit_in_bytes` - `cat memory/memory.limit_in_bytes`))");
  };
  EXPECT_EQ(swap(), "0\n");
  const auto patch = [&](std::string subresource, std::string body) {
    client::Request request = cluster_->pods().About(client::Verb::kPatch, "web", std::move(subresource));
    request.format = client::BodyFormat::kStrategicPatch;
    request.body = std::move(body);
    cluster_->client().Do(std::move(request)).value();
  };
  patch("resize", R"({"spec": {"containers": [{"name": "app", "resources":
      {"limits": {"memory": "128Mi"}, "requests": {"memory": "128Mi"}}}]}})");
  ASSERT_TRUE(SoonAnEventSays("Resized container app"));
  patch("ephemeralcontainers", R"({"spec": {"ephemeralContainers": [{"name": "debug", "image": "localhost/busybox:1",
      "targetContainerName": "app", "command": ["sh", "-c",
      "cd /proc/1/root/sys/fs/cgroup; cat memory.max memory/memory.limit_in_bytes"]}]}})");
  EXPECT_TRUE(Soon([&] { return LogOf("web", {.container = "debug"}).find("134217728") != std::string::npos; }));
  EXPECT_EQ(swap(), "0\n");
  patch("resize", R"({"spec": {"containers": [{"name": "app", "resources":
      {"limits": {"cpu": "250m", "memory": "64Mi"}, "requests": {"cpu": "250m", "memory": "64Mi"}}}]}})");
  EXPECT_TRUE(Soon([&] {
    return RunIn("web",
                 "cd /sys/fs/cgroup; cat memory.max memory/memory.limit_in_bytes cpu.max cpu/cpu.cfs_quota_us 2>&-")
        .starts_with("67108864\n25000");
  }));
  EXPECT_EQ(swap(), "0\n");
  EXPECT_EQ(ContainerOf("web").restart_count(), 0);
  cluster_->pods().Delete("web").value();
  EXPECT_TRUE(Soon([&] { return !cluster_->pods().Get("web").ok(); }));
}

TEST_P(ContainerPods, ContainersShareVolumesAndANetworkAfterTheirInitContainers) {
  Apply("{apiVersion: v1, kind: Secret, metadata: {name: login}, stringData: {password: hunter2}}");
  Apply(fmt::format(R"(
apiVersion: v1
kind: Pod
metadata: {{name: shop}}
spec:
  restartPolicy: Never
  volumes:
  - {{name: shared, emptyDir: {{}}}}
  - {{name: settings, configMap: {{name: settings}}}}
  - {{name: login, secret: {{secretName: login}}}}
  - {{name: host, hostPath: {{path: {}/host, type: DirectoryOrCreate}}}}
  initContainers:
  - name: prepare
    image: localhost/busybox:1
    command: [sh, -c, echo prepared >/shared/index.html]
    volumeMounts: [{{name: shared, mountPath: /shared}}]
  - name: serve
    image: localhost/busybox:1
    restartPolicy: Always
    command: [sh, -c, trap exit TERM; httpd -f -p 80 -h /www & wait]
    volumeMounts: [{{name: shared, mountPath: /www}}]
    startupProbe: {{tcpSocket: {{port: 80}}, periodSeconds: 1, failureThreshold: 90}}
  containers:
  - name: app
    image: localhost/busybox:1
    workingDir: /tmp
    securityContext: {{runAsUser: 1000, allowPrivilegeEscalation: false, capabilities: {{drop: [ALL]}}}}
    env:
    - {{name: POD, valueFrom: {{fieldRef: {{fieldPath: metadata.name}}}}}}
    - {{name: PASSWORD, valueFrom: {{secretKeyRef: {{name: login, key: password}}}}}}
    volumeMounts: [{{name: settings, mountPath: /settings}}, {{name: login, mountPath: /login}}]
    command: [sh, -c]
    args:
    - |
      echo $(POD) $PASSWORD `cat /login/password /settings/colour` `hostname` `pwd` `id -u`
      printf 'GET / HTTP/1.0\r\n\r\n' | nc 127.0.0.1 80 | tail -n 1
      until grep -q blue /settings/colour; do sleep 0.1; done
      echo -n goodbye >/dev/termination-log
  - name: writer
    image: localhost/busybox:1
    command: [sh, -c, "touch /login/forbidden || echo -n kept >/host/file"]
    volumeMounts: [{{name: host, mountPath: /host}}, {{name: login, mountPath: /login}}]
)",
                    data_.path().string()));
  ASSERT_TRUE(SoonAnEventSays("configmap \"settings\" not found"));
  Apply("{apiVersion: v1, kind: ConfigMap, metadata: {name: settings}, data: {colour: ' red'}}");
  ASSERT_TRUE(Soon([&] { return LogOf("shop", {.container = "app"}).ends_with("prepared\n"); }));
  Apply("{apiVersion: v1, kind: ConfigMap, metadata: {name: settings}, data: {colour: blue}}");

  EXPECT_EQ(LogOf("shop", {.container = "app", .follow = true}), "shop hunter2 hunter2 red shop /tmp 1000\nprepared\n");
  ASSERT_TRUE(Soon([&] { return StatusOf("shop").phase() == "Succeeded"; }));
  EXPECT_EQ(LogOf("shop", {.container = "app", .tail_lines = 1}), "prepared\n");
  EXPECT_EQ(ContainerOf("shop").state().terminated().message(), "goodbye");
  EXPECT_EQ(ReadFile(data_.path() / "host/file").value_or(""), "kept");
}

TEST_P(ContainerPods, StatusTellsHowAContainerFailed) {
  ApplyPod("once", "exit 7", "ports: [{containerPort: 80, hostPort: 80, protocol: SCTP}]", "restartPolicy: Never");
  ApplyPod("looping", "echo ran; exit 3");
  ApplyPod("unhealthy", kIdle, "livenessProbe: {exec: {command: ['false']}, failureThreshold: 1, timeoutSeconds: 30}");
  Apply(R"({apiVersion: v1, kind: Pod, metadata: {name: imageless},
            spec: {containers: [{name: app, image: "localhost/missing:1", imagePullPolicy: Never}]}})");

  ASSERT_TRUE(Soon([&] { return StatusOf("once").phase() == "Failed"; }));
  EXPECT_EQ(ContainerOf("once").state().terminated().exit_code(), 7);
  EXPECT_TRUE(SoonAnEventSays("spec.containers{app}.ports{80}.protocol is not supported"));

  ASSERT_TRUE(Soon([&] { return ContainerOf("looping").state().waiting().reason() == "CrashLoopBackOff"; }));
  EXPECT_EQ(ContainerOf("looping").last_state().terminated().exit_code(), 3);
  EXPECT_GE(ContainerOf("looping").restart_count(), 1);
  EXPECT_EQ(LogOf("looping", {.previous = true}), "ran\n");

  EXPECT_TRUE(Soon([&] { return ContainerOf("unhealthy").restart_count() >= 1; }));
  EXPECT_TRUE(Soon([&] { return ContainerOf("imageless").state().waiting().reason() == "ErrImageNeverPull"; }));
  EXPECT_EQ(StatusOf("imageless").phase(), "Pending");
}

TEST_P(ContainerPods, DeletionRunsPreStopThenSignalsAndLeavesNothing) {
  ApplyPod("polite", R"(trap "echo signalled >>/host/steps; exit" TERM; echo up; sleep 9999 & wait)",
           "lifecycle: {preStop: {exec: {command: [sh, -c, echo warned >>/host/steps]}}},"
           "volumeMounts: [{name: host, mountPath: /host}]",
           fmt::format("volumes: [{{name: host, hostPath: {{path: {}/host}}}}]", data_.path().string()));
  ApplyPod("deaf", "sleep 9999", "", "terminationGracePeriodSeconds: 1");
  ASSERT_TRUE(Soon([&] { return LogOf("polite", {}) == "up\n" && ContainerOf("deaf").ready(); }));
  cluster_->pods().Delete("polite").value();
  cluster_->pods().Delete("deaf").value();
  ASSERT_TRUE(Soon([&] { return cluster_->pods().List()->empty(); }));
  EXPECT_EQ(ReadFile(data_.path() / "host/steps").value_or(""), "warned\nsignalled\n");
  EXPECT_EQ(engine().List({})->size(), 1u) << "only the gateway";
}

TEST_P(ContainerPods, ALogIsRotated) {
  ApplyPod("chatty", "yes `printf %04000d 0` | head -n 16000; echo last", "", "restartPolicy: Never");
  ASSERT_TRUE(Soon([&] { return StatusOf("chatty").phase() == "Succeeded"; }));
  const std::string log = LogOf("chatty", {});
  EXPECT_LT(log.size(), 50u << 20) << "of 61 MiB";
  EXPECT_TRUE(log.ends_with("0\nlast\n"));
}

TEST_P(ContainerPods, MetricsFollowRealLoad) {
  ApplyPod("busy", "while true; do :; done", "resources: {limits: {cpu: 100m, memory: 64Mi}}");
  ApplyPod("idle", kIdle);
  const auto used = [&](const std::string& pod, const std::string& resource) -> int64_t {
    const auto usage = cluster_->Objects<metrics::v1beta1::PodMetrics>().Get(pod);
    return usage.ok() ? api::MilliValue(usage->containers(0).usage().at(resource).text()).value() : -1;
  };
  EXPECT_TRUE(
      Soon([&] { return used("busy", "cpu") >= 20 && used("busy", "cpu") <= 150 && used("idle", "cpu") == 0; }));
  EXPECT_GT(used("idle", "memory"), 0);
}

TEST_P(ContainerPods, ARestartAdoptsItsContainersAndRemovesOnlyItsStrays) {
  ApplyPod("kept", kIdle);
  ApplyPod("stray", kIdle);
  ASSERT_TRUE(Soon([&] { return ContainerOf("kept").ready() && ContainerOf("stray").ready(); }));
  const std::string kept = ContainerOf("kept").container_id();
  const std::string stray = cluster_->pods().Get("stray")->metadata().uid();
  ASSERT_EQ(engine().List({{containers::kOwnerLabel, stray}})->size(), 2u);
  api::JsonObject config{{"Image", "localhost/busybox:1"}, {"Cmd", api::JsonArray{"true"}}};
  config["Labels"] = containers::LabelsJson({{containers::kClusterLabel, "another"}, {containers::kOwnerLabel, "pod"}});
  const std::string foreign = engine().Create("foreign", config)->id;

  StartCluster(NodeKind::kNone);
  client::Request removal = cluster_->pods().About(client::Verb::kDelete, "stray");
  removal.delete_options.set_grace_period_seconds(0);
  cluster_->client().Do(removal).value();
  StartCluster(NodeKind::kContainers);

  ASSERT_TRUE(Soon([&] { return engine().List({{containers::kOwnerLabel, stray}})->empty(); }));
  EXPECT_EQ(ContainerOf("kept").container_id(), kept);
  EXPECT_TRUE(ContainerOf("kept").ready());
  EXPECT_TRUE(engine().Inspect(foreign).ok());

  // It is in charge of what it adopted.
  engine().Kill(containers::EngineIdOf(kept), "KILL").value();
  ASSERT_TRUE(Soon([&] { return ContainerOf("kept").restart_count() == 1 && ContainerOf("kept").ready(); }));

  cluster_.reset();
  const containers::Labels labels = engine().Inspect(containers::EngineIdOf(kept))->labels;
  const containers::NodeOptions options{engine_.host(), labels.at(containers::kClusterLabel), data_.path()};
  EXPECT_EQ(containers::RemoveContainers(options).value(), 4);
  EXPECT_THAT(engine().List({}).value(),
              ::testing::ElementsAre(::testing::Field(&containers::ListedContainer::id, foreign)));
}

TEST_P(ContainerPods, TheNodeIsNotReadyWhileTheEngineIsAway) {
  ApplyPod("before", kIdle);
  ASSERT_TRUE(Soon([&] { return ContainerOf("before").ready(); }));
  engine_.Run("stop").value();
  ASSERT_TRUE(Soon([&] { return NodeIs("False"); }));
  ApplyPod("during", kIdle);
  // It is not missed for its heartbeats, and as the only node it loses no pods.
  cluster_->controls().Advance(std::chrono::minutes(10)).value();
  EXPECT_EQ(EventLines().find("NodeNotReady"), std::string::npos);
  EXPECT_FALSE(cluster_->pods().Get("before")->metadata().has_deletion_timestamp());
  engine_.Run("start").value();
  EXPECT_TRUE(Soon([&] { return NodeIs("True") && ContainerOf("during").ready(); }));
  EXPECT_EQ(ContainerOf("before").restart_count(), 0);
}

TEST_P(ContainerPods, APodThatLosesItsNetworkIsStartedAgain) {
  ApplyPod("cut-off", kIdle, "", R"(initContainers: [{name: init, image: "localhost/busybox:1", command: ["true"]}])");
  ASSERT_TRUE(Soon([&] { return ContainerOf("cut-off").ready(); }));
  std::vector<containers::ListedContainer> sandboxes = engine().List({}).value();
  std::erase_if(sandboxes,
                [](const auto& container) { return container.labels.contains(containers::kContainerLabel); });
  ASSERT_EQ(sandboxes.size(), 2u) << "the pod's and the gateway";

  // Podman answers a kill once it has seen the container stopped, and a prompt restart can hide that from it.
  const auto kills = std::make_shared<net::SocketGroup>();
  Loop loop;
  for (const containers::ListedContainer& sandbox : sandboxes) {
    loop.Spawn([killer = engine().Within(kills), id = sandbox.id] { std::ignore = killer.Kill(id, "KILL"); });
  }
  EXPECT_TRUE(Soon([&] { return ContainerOf("cut-off").restart_count() == 1 && ContainerOf("cut-off").ready(); }));
  EXPECT_EQ(StatusOf("cut-off").init_container_statuses(0).restart_count(), 1);
  kills->Shutdown();
}

SKIFF_ON_EACH_ENGINE(ContainerPods);

}  // namespace
}  // namespace skiff::e2e
