#include "controllers/scheduler/filter.h"

#include <gmock/gmock.h>

#include "controllers/testing/objects.h"

namespace skiff::controllers {
namespace {

bool FitsOnTestNode(std::string_view pod, std::string_view node_spec = "{}", std::string_view ready = "True") {
  const auto node =
      FromYaml<core::v1::Node>(fmt::format("{{metadata: {{name: n1, labels: {{zone: a, cores: '8'}}}}, spec: {}, "
                                           "status: {{conditions: [{{type: Ready, status: '{}'}}]}}}}",
                                           node_spec, ready));
  return !WhyUnfit(FromYaml<core::v1::PodSpec>(pod), node);
}

bool FitsNodeTerms(std::string_view terms) {
  return FitsOnTestNode(fmt::format(
      "affinity: {{nodeAffinity: {{requiredDuringSchedulingIgnoredDuringExecution: {{nodeSelectorTerms: [{}]}}}}}}",
      terms));
}

TEST(FitTest, SelectorsAndAffinityMustMatch) {
  EXPECT_TRUE(FitsOnTestNode("nodeSelector: {zone: a}"));
  EXPECT_FALSE(FitsOnTestNode("nodeSelector: {zone: a, disk: ''}"));
  EXPECT_TRUE(FitsNodeTerms(
      "{matchExpressions: [{key: cores, operator: Gt, values: ['4']}, {key: gpu, operator: DoesNotExist}]}"));
  EXPECT_FALSE(
      FitsNodeTerms("{matchExpressions: [{key: cores, operator: Lt, values: ['4']}, {key: zone, operator: Exists}]}"));
  EXPECT_TRUE(FitsNodeTerms("{}, {matchFields: [{key: metadata.name, operator: In, values: [n1]}]}"));
  EXPECT_FALSE(FitsNodeTerms("{}, {matchExpressions: [{key: zone, operator: NotIn, values: [a]}]}"));
}

TEST(FitTest, TaintsCordonsAndUnreadinessMustBeTolerated) {
  constexpr std::string_view kTainted = "{taints: [{key: team, value: db, effect: NoSchedule}]}";
  EXPECT_FALSE(FitsOnTestNode("{}", kTainted));
  EXPECT_FALSE(FitsOnTestNode("tolerations: [{key: team, value: web}]", kTainted));
  EXPECT_TRUE(FitsOnTestNode("tolerations: [{key: team, value: db}]", kTainted));
  EXPECT_TRUE(FitsOnTestNode("{}", "{taints: [{key: team, effect: PreferNoSchedule}]}"));
  EXPECT_FALSE(FitsOnTestNode("{}", "{unschedulable: true}"));
  EXPECT_FALSE(FitsOnTestNode("{}", "{}", "Unknown"));
  EXPECT_TRUE(FitsOnTestNode("tolerations: [{operator: Exists}]", "{unschedulable: true}", "False"));
}

TEST(FitTest, SaysWhichDemandsItDoesNotWeigh) {
  EXPECT_EQ(
      UnweighedDemands(FromYaml<core::v1::PodSpec>("topologySpreadConstraints: [{whenUnsatisfiable: ScheduleAnyway}]")),
      "");
  EXPECT_EQ(
      UnweighedDemands(FromYaml<core::v1::PodSpec>(
          "affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: zone}]}}")),
      "affinity.podAntiAffinity");
}

}  // namespace
}  // namespace skiff::controllers
