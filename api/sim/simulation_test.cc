#include "api/sim/simulation.h"

#include <gmock/gmock.h>

#include "api/sim/nodes.h"

namespace skiff::api {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

TEST(PodScriptTest, OnlyTheEndOfATagNamesAFault) {
  const auto fault_of = [](const std::string& image) {
    core::v1::Container container;
    container.set_image(image);
    return PodScript().FaultOf(container);
  };
  EXPECT_EQ(fault_of("registry:5000/app:2-crash-loop"), PodFault::kCrashLoop);
  EXPECT_EQ(fault_of("app:2-never-ready@sha256:0a"), PodFault::kNeverReady);
  EXPECT_EQ(fault_of("registry:5000/app-crash-loop"), PodFault::kNone);
  EXPECT_EQ(fault_of("app:image-pull"), PodFault::kNone);
}

TEST(PodScriptTest, AMistakeIsNamedAndSpoilsNothingElse) {
  meta::v1::ObjectMeta pod;
  pod.mutable_annotations()->insert(
      {{"sim.skiff/ready-after", "-1s"}, {"sim.skiff/falut", "x"}, {"sim.skiff/cpu", "0.25"}});
  const PodScript script = ReadPodScript(pod);
  EXPECT_THAT(script.mistakes, ElementsAre(HasSubstr("sim.skiff/falut"), HasSubstr("must be a duration")));
  EXPECT_EQ(script.ready_after, Duration::zero());
  EXPECT_EQ(script.milli_cpu, 250);
}

TEST(PodScriptTest, TheNamespaceSpeaksWhereThePodSaysNothingThatMakesSense) {
  StringMap defaults;
  defaults.insert({{"sim.skiff/fault", "crash-loop"}, {"sim.skiff/cpu", "none"}, {"sim.skiff/exit-code", "3"}});
  meta::v1::ObjectMeta pod;
  pod.mutable_annotations()->insert({{"sim.skiff/fault", ""}, {"sim.skiff/cpu", "much"}});
  const PodScript script = ReadPodScript(pod, defaults);
  EXPECT_EQ(script.fault, PodFault::kNone);
  EXPECT_FALSE(script.metered);
  EXPECT_EQ(script.exit_code, 3);
}

TEST(NodeAnnotationsTest, OnlyASimulatedNodeCanBeDown) {
  meta::v1::ObjectMeta node;
  (*node.mutable_annotations())["sim.skiff/fault"] = "down";
  EXPECT_FALSE(IsNodeDown(node));
  EXPECT_THAT(NodeAnnotationMistakes(node), ElementsAre(HasSubstr("is for simulated nodes")));
  (*node.mutable_annotations())["sim.skiff/node"] = "true";
  EXPECT_TRUE(IsNodeDown(node));
  EXPECT_THAT(NodeAnnotationMistakes(node), ElementsAre());
}

TEST(PodScriptTest, UsageAndSharedLoadAreChargedToTheFirstContainerOfARunningPod) {
  core::v1::Pod pod;
  (*pod.mutable_metadata()->mutable_annotations())["sim.skiff/cpu"] = "100m";
  pod.mutable_spec()->add_containers();
  pod.mutable_spec()->add_containers();
  EXPECT_FALSE(SimulatedUsage(pod, 0, Time()));
  pod.mutable_status()->set_phase("Running");
  const metrics::v1beta1::PodMetrics usage = SimulatedUsage(pod, 50, Time()).value();
  EXPECT_EQ(usage.containers(0).usage().at("cpu").text(), "150m");
  EXPECT_EQ(usage.containers(1).usage().at("cpu").text(), "0");
  (*pod.mutable_metadata()->mutable_annotations())["sim.skiff/cpu"] = "none";
  EXPECT_FALSE(SimulatedUsage(pod, 50, Time()));
}

TEST(PodScriptTest, TheLogTellsOfACrashInOrder) {
  core::v1::Pod pod;
  core::v1::ContainerStatus& container = *pod.mutable_status()->add_container_statuses();
  container.set_name("app");
  container.mutable_last_state()->mutable_terminated()->set_exit_code(3);
  container.mutable_last_state()->mutable_terminated()->mutable_finished_at()->set_seconds(60);
  container.mutable_state()->mutable_waiting()->set_reason("CrashLoopBackOff");
  EXPECT_THAT(SimulatedLog(pod, false), HasSubstr("app exited with status 3\napp is waiting: CrashLoopBackOff"));
  EXPECT_THAT(SimulatedLog(pod, true), HasSubstr("1970-01-01T00:01:00.000000000Z app exited"));
}

}  // namespace
}  // namespace skiff::api
