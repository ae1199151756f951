#include <gmock/gmock.h>

#include "api/conditions.h"
#include "controllers/nodelifecycle/node_plan.h"
#include "controllers/nodelifecycle/pod_plan.h"
#include "controllers/testing/objects.h"

namespace skiff::controllers::nodelifecycle {
namespace {

using namespace std::chrono_literals;
using ::testing::ElementsAre;
using ::testing::IsEmpty;

core::v1::Node NodeWith(std::string_view conditions, std::string_view spec = "") {
  return FromYaml<core::v1::Node>(
      fmt::format("{{metadata: {{name: a}}, spec: {{{}}}, status: {{conditions: [{}]}}}}", spec, conditions));
}

core::v1::Pod ReadyPodWith(std::string_view tolerations) {
  return FromYaml<core::v1::Pod>(
      fmt::format("{{metadata: {{name: web}}, spec: {{nodeName: a, tolerations: [{}]}}, "
                  "status: {{phase: Running, conditions: [{{type: Ready, status: 'True'}}]}}}}",
                  tolerations));
}

TEST(NodeLifecycleTest, ASilentNodeTurnsUnknownAndANewOneHasLonger) {
  const core::v1::Node ready = NodeWith("{type: Ready, status: 'True'}");
  EXPECT_EQ(PlanNode({ready, std::nullopt}, kNoon).again_at, std::nullopt);
  EXPECT_EQ(PlanNode({ready, kNoon}, kNoon + 49s).again_at, kNoon + 50s);
  EXPECT_EQ(PlanNode({NodeWith(""), kNoon}, kNoon + 50s).again_at, kNoon + 1min);

  const auto silent = Written<core::v1::Node>(PlanNode({ready, kNoon}, kNoon + 50s));
  EXPECT_EQ(api::FindCondition(silent.status().conditions(), "Ready")->reason(), "NodeStatusUnknown");
  EXPECT_EQ(api::FindCondition(silent.status().conditions(), "DiskPressure")->reason(), "NodeStatusNeverUpdated");
  EXPECT_EQ(PlanNode({silent, kNoon}, kNoon + 50s).again_at, std::nullopt);
}

TEST(NodeLifecycleTest, TaintsFollowTheNodesState) {
  struct Case {
    const char* conditions;
    const char* spec;
    bool any_node_ready;
    const char* taints;
  };
  constexpr char kUnreachable[] =
      "taints: [{key: own, effect: NoExecute}, {key: node.kubernetes.io/unreachable, effect: NoExecute}]";
  const Case cases[] = {
      {"{type: Ready, status: 'True'}", kUnreachable, true, "own:NoExecute "},
      {"{type: Ready, status: 'False'}", kUnreachable, true, "own:NoExecute not-ready:NoSchedule not-ready:NoExecute "},
      {"{type: Ready, status: Unknown}", "", true, "unreachable:NoSchedule unreachable:NoExecute "},
      {"{type: Ready, status: Unknown}", kUnreachable, false, "own:NoExecute unreachable:NoSchedule "},
      {"{type: PIDPressure, status: 'True'}", "unschedulable: true", true,
       "pid-pressure:NoSchedule unschedulable:NoSchedule "},
  };
  for (const Case& each : cases) {
    const auto node = Written<core::v1::Node>(
        PlanNode({NodeWith(each.conditions, each.spec), std::nullopt, each.any_node_ready}, kNoon));
    std::string taints;
    for (const core::v1::Taint& taint : node.spec().taints())
      taints += fmt::format("{}:{} ", taint.key().substr(taint.key().find('/') + 1), taint.effect());
    EXPECT_EQ(taints, each.taints);
    EXPECT_THAT(Outline(PlanNode({node, std::nullopt, each.any_node_ready}, kNoon + 1h)), IsEmpty());
  }
}

TEST(NodeLifecycleTest, APodStaysAsLongAsItsShortestTolerationAllows) {
  NodeTrouble node;
  for (const char* key : {"one", "two"}) *node.no_execute.Add() = MakeTaint(key, kNoExecute);
  const std::pair<const char*, std::optional<Duration>> cases[] = {
      {"{operator: Exists}", std::nullopt},
      {"{key: one}", 0s},
      {"{operator: Exists, effect: NoSchedule}", 0s},
      {"{key: one}, {key: two, tolerationSeconds: -5}", 0s},
      {"{key: one, tolerationSeconds: 90}, {key: two, tolerationSeconds: 30}", 30s},
      {"{operator: Exists, tolerationSeconds: 9223372036854775807}", 100 * 365 * 24h},
  };
  for (const auto& [tolerations, stay] : cases) {
    SCOPED_TRACE(tolerations);
    PodHistory history;
    const Plan first = PlanPod(ReadyPodWith(tolerations), node, history, kNoon);
    EXPECT_EQ(first.stages.empty(), stay != 0s);
    EXPECT_EQ(first.again_at, stay > 0s ? std::optional(kNoon + *stay) : std::nullopt);
    if (!stay) continue;
    EXPECT_THAT(Outline(PlanPod(ReadyPodWith(tolerations), node, history, kNoon + *stay)),
                ElementsAre("update pods/status web", "delete pods web"));
  }
}

TEST(NodeLifecycleTest, AnOrphanIsFailedAndRemovedOnce) {
  PodHistory history;
  EXPECT_EQ(PlanPod(ReadyPodWith(""), {.gone = true}, history, kNoon).again_at, kNoon + 40s);
  const Plan plan = PlanPod(ReadyPodWith(""), {.gone = true}, history, kNoon + 40s);
  ASSERT_THAT(Outline(plan), ElementsAre("update pods/status web", "delete pods web"));
  auto held = Written<core::v1::Pod>(plan);
  EXPECT_EQ(held.status().phase(), "Failed");
  EXPECT_EQ(api::FindCondition(held.status().conditions(), "DisruptionTarget")->reason(), "DeletionByPodGC");
  *held.mutable_metadata()->mutable_deletion_timestamp() = api::Timestamp(kNoon + 40s);
  EXPECT_THAT(Outline(PlanPod(held, {.gone = true}, history, kNoon + 40s)), IsEmpty());
}

TEST(NodeLifecycleTest, APodWithoutANodeIsFailedOnlyOnceItIsDeleted) {
  auto pod = FromYaml<core::v1::Pod>("{metadata: {name: web}, status: {phase: Pending}}");
  PodHistory history;
  EXPECT_THAT(Outline(PlanPod(pod, {.gone = true}, history, kNoon)), IsEmpty());
  *pod.mutable_metadata()->mutable_deletion_timestamp() = api::Timestamp(kNoon);
  EXPECT_EQ(Written<core::v1::Pod>(PlanPod(pod, {.gone = true}, history, kNoon)).status().phase(), "Failed");
}

}  // namespace
}  // namespace skiff::controllers::nodelifecycle
