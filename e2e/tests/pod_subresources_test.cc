#include "api/conditions.h"
#include "e2e/tests/testing/matchers.h"
#include "e2e/tests/testing/workloads.h"

namespace skiff::e2e {
namespace {

class PodSubresources : public ::testing::Test {
 protected:
  void Start(std::string_view name, std::string_view container, std::string_view more = "") {
    cluster_
        .Apply(fmt::format("{{apiVersion: v1, kind: Pod, metadata: {{name: {}}}, spec: {{containers: [{{name: app, "
                           "image: app, {}}}], {}}}}}",
                           name, container, more))
        .value();
    cluster_.controls().Settle(1min).value();
  }

  // "ok", the fields of an Invalid, or else the message.
  std::string Patch(std::string subresource, const std::string& spec) {
    client::Request request = cluster_.pods().About(client::Verb::kPatch, "web", std::move(subresource));
    request.format = client::BodyFormat::kStrategicPatch;
    request.body = R"({"spec": {)" + spec + "}}";
    const Result<client::Response> response = cluster_.client().Do(std::move(request));
    cluster_.controls().Settle(1min).value();
    if (!response.Is(Reason::kInvalid)) return response.ok() ? "ok" : response.error().message;
    std::string fields;
    for (const Cause& cause : response.error().details.causes) fields += (fields.empty() ? "" : " ") + cause.field;
    return fields;
  }

  std::string Debug(const std::string& container) {
    return Patch("ephemeralcontainers", R"("ephemeralContainers": [{"image": "tools", )" + container + "}]");
  }

  std::string Resize(const std::string& resources) {
    return Patch("resize", R"("containers": [{"name": "app", "image": "ignored", "resources": {)" + resources + "}}]");
  }

  core::v1::Pod Web() { return cluster_.pods().Get("web").value(); }
  std::string HeldCpu() { return Web().status().container_statuses(0).allocated_resources().at("cpu").text(); }

  harness::Cluster cluster_;
};

TEST_F(PodSubresources, EphemeralContainersRunButNeverChange) {
  Start("web", "");
  EXPECT_EQ(Patch("", R"("ephemeralContainers": [{"name": "a", "image": "tools"}])"), "spec");
  EXPECT_EQ(Debug(R"("name": "app")"), "spec.ephemeralContainers[0].name");
  EXPECT_EQ(Debug(R"("name": "a", "targetContainerName": "x", "lifecycle": {})"),
            "spec.ephemeralContainers[0].targetContainerName spec.ephemeralContainers[0].lifecycle");
  EXPECT_EQ(Debug(R"("name": "a", "targetContainerName": "app")"), "ok");
  EXPECT_EQ(Debug(R"("name": "a", "tty": true)"), "spec.ephemeralContainers");
  EXPECT_EQ(Patch("ephemeralcontainers", R"("ephemeralContainers": null)"), "spec.ephemeralContainers");
  EXPECT_EQ(Web().status().observed_generation(), 2);
  ASSERT_EQ(Web().status().ephemeral_container_statuses_size(), 1);
  EXPECT_TRUE(Web().status().ephemeral_container_statuses(0).state().has_running());
  EXPECT_TRUE(api::Holds(Web().status().conditions(), "Ready"));

  cluster_
      .Apply(
          "{apiVersion: v1, kind: Namespace, metadata: {name: default, labels: "
          "{pod-security.kubernetes.io/enforce: baseline}}}")
      .value();
  EXPECT_THAT(Debug(R"("name": "b", "securityContext": {"privileged": true})"), HasSubstr("violates PodSecurity"));
}

TEST_F(PodSubresources, AResizeChangesOnlyCpuAndMemoryWithinQuotaAndLimits) {
  Start("web",
        "resources: {requests: {cpu: 1, memory: 1Gi}, limits: {cpu: 4}}, "
        "resizePolicy: [{resourceName: memory, restartPolicy: RestartContainer}]");
  EXPECT_EQ(Resize(R"("limits": {"cpu": null})"), "spec.containers[0].resources.limits");
  EXPECT_EQ(Resize(R"("requests": {"ephemeral-storage": "1Gi"})"), "spec");
  EXPECT_EQ(Resize(R"("limits": {"cpu": 1, "memory": "1Gi"})"), "spec");
  EXPECT_EQ(Resize(R"("requests": {"cpu": 2})"), "ok");
  EXPECT_EQ(HeldCpu(), "2");
  EXPECT_EQ(Web().spec().containers(0).image(), "app");
  EXPECT_EQ(Web().status().container_statuses(0).restart_count(), 0);
  EXPECT_EQ(Resize(R"("requests": {"memory": "2Gi"})"), "ok");
  EXPECT_EQ(Web().status().container_statuses(0).restart_count(), 1);

  cluster_.Apply("{apiVersion: v1, kind: ResourceQuota, metadata: {name: q}, spec: {hard: {cpu: 3}}}").value();
  cluster_
      .Apply(
          "{apiVersion: v1, kind: LimitRange, metadata: {name: l}, spec: {limits: [{type: Container, "
          "max: {cpu: 5}}]}}")
      .value();
  cluster_.controls().Settle(1min).value();
  EXPECT_THAT(Resize(R"("requests": {"cpu": 4})"), HasSubstr("exceeded quota"));
  EXPECT_THAT(Resize(R"("limits": {"cpu": 6})"), HasSubstr("maximum cpu usage"));
}

TEST_F(PodSubresources, AResizeWaitsForRoomOnTheNode) {
  cluster_.Apply("{apiVersion: v1, kind: Node, metadata: {name: small, annotations: {sim.skiff/node: 'true'}}}")
      .value();
  cluster_.controls().Settle(1min).value();
  core::v1::Node node = cluster_.nodes().Get("small").value();
  (*node.mutable_status()->mutable_allocatable())["cpu"].set_text("4");
  cluster_.nodes().UpdateStatus(node).value();
  for (const char* name : {"web", "other"}) Start(name, "resources: {requests: {cpu: 2}}", "nodeName: small");
  const auto outcome = [&] {
    const core::v1::Pod pod = Web();
    const auto* pending = api::FindCondition(pod.status().conditions(), "PodResizePending");
    return HeldCpu() + (pending != nullptr ? ' ' + pending->reason() : "");
  };
  EXPECT_EQ(Resize(R"("requests": {"cpu": 5})"), "ok");
  EXPECT_EQ(outcome(), "2 Infeasible");
  EXPECT_EQ(Resize(R"("requests": {"cpu": 3})"), "ok");
  EXPECT_EQ(outcome(), "2 Deferred");
  cluster_.pods().Delete("other").value();
  cluster_.controls().Settle(1min).value();
  EXPECT_EQ(outcome(), "3");
}

}  // namespace
}  // namespace skiff::e2e
