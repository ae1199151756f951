#include <gmock/gmock.h>

#include "controllers/autoscaler/plan.h"
#include "controllers/testing/objects.h"

namespace skiff::controllers {
namespace {

using namespace std::chrono_literals;
using autoscaling::v2::HorizontalPodAutoscaler;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

constexpr std::string_view kHalfOfCpu = "{type: Resource, resource: {name: cpu, target: {averageUtilization: 50}}}";

// Each pod requests 100m. A reading is a quantity, "none" for no metrics, or "unready".
PodSample SampleOf(const std::vector<std::string>& readings) {
  PodSample sample;
  for (const std::string& reading : readings) {
    const std::string name = fmt::format("pod-{}", sample.pods.size());
    sample.pods.push_back(
        FromYaml<core::v1::Pod>(fmt::format(R"(
metadata: {{name: {0}}}
spec: {{containers: [{{name: app, resources: {{requests: {{cpu: 100m}}}}}}]}}
status: {{phase: Running, startTime: '{1}', conditions: [{{type: Ready, status: '{2}', lastTransitionTime: '{1}'}}]}}
)",
                                            name, FormatTime(kNoon - 1min), reading == "unready" ? "False" : "True")));
    if (reading == "none") continue;
    sample.usage[name] = FromYaml<metrics::v1beta1::PodMetrics>(
        fmt::format("{{timestamp: '{}', containers: [{{name: app, usage: {{cpu: {}}}}}]}}", FormatTime(kNoon),
                    reading == "unready" ? "900m" : reading));
  }
  return sample;
}

int64_t ProposedFor(const std::vector<std::string>& readings, std::string_view metric = kHalfOfCpu) {
  const auto current = static_cast<int64_t>(readings.size());
  return ProposeReplicas(FromYaml<autoscaling::v2::MetricSpec>(metric), SampleOf(readings), current, {}, kNoon)
      ->replicas;
}

TEST(ProposalTest, ScalesByTheRatioRoundedUpOutsideTheTolerance) {
  EXPECT_EQ(ProposedFor({"90m", "40m"}), 3);
  EXPECT_EQ(ProposedFor({"54m", "54m"}), 2);
  EXPECT_EQ(ProposedFor({"56m", "56m"}), 3);
  EXPECT_EQ(ProposedFor({"20m", "20m", "20m", "20m", "20m", "20m"}), 3);
  EXPECT_EQ(ProposedFor({"500m", "200m"}, "{type: Resource, resource: {name: cpu, target: {averageValue: 200m}}}"), 4);
  EXPECT_EQ(ProposedFor({"100m"},
                        "{type: ContainerResource, containerResource: {name: cpu, container: app, target: "
                        "{averageUtilization: 25}}}"),
            4);
}

TEST(ProposalTest, PodsWithoutAUsableReadingDampenAChangeButNeverReverseIt) {
  EXPECT_EQ(ProposedFor({"10m", "10m", "10m", "none"}), 3);
  EXPECT_EQ(ProposedFor({"150m", "none"}), 3);
  EXPECT_EQ(ProposedFor({"70m", "unready", "unready"}), 3);
  EXPECT_EQ(ProposedFor({"40m", "none"}), 2);
  EXPECT_EQ(ProposedFor({"20m", "20m", "unready"}), 1);
}

TEST(ProposalTest, AnAdaptersValueCountsForEachPodOrForAll) {
  const auto proposed = [](std::string_view metric, const MetricValues& values) {
    return ProposeFromValues(FromYaml<autoscaling::v2::MetricSpec>(metric), values, SampleOf({"1m", "1m", "unready"}),
                             /*current=*/3, /*running=*/3, {})
        ->replicas;
  };
  constexpr std::string_view kEach = "{type: Pods, pods: {target: {averageValue: 10}}}";
  EXPECT_EQ(proposed(kEach, {{"pod-0", 20e3}, {"pod-1", 20e3}, {"pod-2", 20e3}}), 6);
  EXPECT_EQ(proposed(kEach, {{"pod-0", 20e3}, {"pod-1", 20e3}}), 4);
  EXPECT_EQ(proposed(kEach, {{"pod-0", 1e3}, {"pod-1", 1e3}}), 2);
  constexpr std::string_view kWhole = "{type: Object, object: {target: {type: Value, value: 10}}}";
  EXPECT_EQ(proposed(kWhole, {{"", 25e3}}), 5);
  EXPECT_EQ(proposed(kWhole, {{"", 10.9e3}}), 3);
  constexpr std::string_view kShared = "{type: External, external: {target: {averageValue: 10}}}";
  EXPECT_EQ(proposed(kShared, {{"", 40e3}, {"", 31e3}}), 8);
  EXPECT_EQ(proposed(kShared, {{"", 32e3}}), 3);
  EXPECT_EQ(proposed(kShared, {{"", -5e3}}), 0);
}

class DampingTest : public ::testing::Test {
 protected:
  int64_t Damp(int64_t current, int64_t proposed, Duration after) {
    const auto spec =
        FromYaml<autoscaling::v2::HorizontalPodAutoscalerSpec>("{minReplicas: 2, maxReplicas: 20, " + behavior_ + "}");
    const NormalizedReplicas normalized = NormalizeReplicas(spec, current, proposed, history_, kNoon + after);
    limit_ = normalized.limited.reason;
    if (normalized.replicas != current) history_.changes.push_back({kNoon + after, normalized.replicas - current});
    return normalized.replicas;
  }

  std::string behavior_;
  ScalingHistory history_;
  std::string_view limit_;
};

TEST_F(DampingTest, WithoutABehaviorGrowthDoublesAndShrinkingWaitsFiveMinutes) {
  EXPECT_EQ(Damp(3, 9, 0s), 6);
  EXPECT_EQ(limit_, "ScaleUpLimit");
  EXPECT_EQ(Damp(9, 1, 299s), 9);
  EXPECT_EQ(Damp(9, 1, 301s), 2);
  EXPECT_EQ(limit_, "TooFewReplicas");
  EXPECT_EQ(Damp(15, 99, 302s), 20);
  EXPECT_EQ(limit_, "TooManyReplicas");
}

TEST_F(DampingTest, APolicyCountsFromTheStartOfItsPeriod) {
  behavior_ =
      "behavior: {scaleUp: {policies: [{type: Pods, value: 3, periodSeconds: 60}, {type: Percent, value: 50, "
      "periodSeconds: 60}]}}";
  EXPECT_EQ(Damp(2, 20, 0s), 5);
  EXPECT_EQ(Damp(5, 20, 59s), 5);
  EXPECT_EQ(Damp(5, 20, 60s), 8);
  EXPECT_EQ(Damp(8, 20, 120s), 12);
}

TEST_F(DampingTest, MinTakesTheGentlerPolicyAndDisabledNone) {
  behavior_ =
      "behavior: {scaleUp: {selectPolicy: Disabled}, scaleDown: {stabilizationWindowSeconds: 0, selectPolicy: Min, "
      "policies: [{type: Pods, value: 1, periodSeconds: 9}, {type: Percent, value: 50, periodSeconds: 9}]}}";
  EXPECT_EQ(Damp(10, 2, 0s), 9);
  EXPECT_EQ(Damp(9, 15, 10s), 9);
}

TEST(AutoscalingPlanTest, AMetricThatCannotBeReadForbidsOnlyScalingDown) {
  const auto autoscaler = FromYaml<HorizontalPodAutoscaler>(
      fmt::format("{{metadata: {{name: web}}, spec: {{scaleTargetRef: {{name: web}}, minReplicas: 1, maxReplicas: 9, "
                  "metrics: [{{type: External}}, {}]}}}}",
                  kHalfOfCpu));
  const auto plan_at = [&](const std::string& usage) {
    ScalingHistory history;
    return PlanAutoscaling(autoscaler,
                           {{"apps", "v1", "deployments"},
                            FromYaml<autoscaling::v1::Scale>("spec: {replicas: 2}"),
                            SampleOf({usage, usage}),
                            std::nullopt,
                            {{0, Fail(Reason::kNotFound, "no adapter")}}},
                           history, kNoon);
  };
  const Plan busy = plan_at("75m");
  EXPECT_THAT(Outline(busy), ElementsAre("update deployments/scale web", "update horizontalpodautoscalers/status web"));
  EXPECT_EQ(busy.stages[0][0].request.reason,
            "cpu is at 75% against a target of 50% on 2 pods, which calls for 3: 2 → 3");
  const auto idle = Written<HorizontalPodAutoscaler>(plan_at("1m"));
  const auto* active = api::FindCondition(idle.status().conditions(), "ScalingActive");
  ASSERT_NE(active, nullptr);
  EXPECT_EQ(active->status() + " " + active->reason(), "False FailedGetExternalMetric");
  EXPECT_THAT(active->message(), HasSubstr("no adapter"));
}

}  // namespace
}  // namespace skiff::controllers
