#include "controllers/node/plan.h"

#include <gmock/gmock.h>

#include "api/conditions.h"
#include "controllers/testing/objects.h"

namespace skiff::controllers {
namespace {

using namespace std::chrono_literals;
using ::testing::ElementsAre;

// Plays the runner's part for one pod.
class SimulatedPodTest : public ::testing::Test {
 protected:
  void Start(std::string_view annotations, std::string_view spec = "restartPolicy: Always",
             std::string_view image = "app:1") {
    pod_ = FromYaml<core::v1::Pod>(fmt::format(
        "{{metadata: {{name: web, annotations: {{{}}}}}, spec: {{containers: [{{name: app, image: '{}'}}], {}}}}}",
        annotations, image, spec));
    if (of_job_) {
      *pod_.mutable_metadata()->add_owner_references() =
          FromYaml<meta::v1::OwnerReference>("{apiVersion: batch/v1, kind: Job, name: work, controller: true}");
    }
    memory_ = {};
    now_ = kStart;
    RunUntil(0s);
  }

  void RunUntil(Duration elapsed) {
    while (true) {
      const Plan plan = PlanSimulatedPod(pod_, surroundings_, memory_, now_);
      if (!plan.stages.empty()) {
        pod_ = Written<core::v1::Pod>(plan);
      } else if (plan.again_at && *plan.again_at <= kStart + elapsed) {
        now_ = *plan.again_at;
      } else {
        break;
      }
    }
    now_ = kStart + elapsed;
  }

  // Such as "Running CrashLoopBackOff 2", with the restarts last.
  std::string State() const {
    const core::v1::ContainerStatus& container = pod_.status().container_statuses(0);
    const std::string readiness = api::Holds(pod_.status().conditions(), "Ready") ? "ready" : "unready";
    return fmt::format("{} {} {}", pod_.status().phase(),
                       container.state().has_waiting() ? container.state().waiting().reason() : readiness,
                       container.restart_count());
  }

  static constexpr Time kStart = kNoon + 900ms;
  core::v1::Pod pod_;
  bool of_job_ = false;
  PodSurroundings surroundings_{"198.18.0.1", "10.128.0.1"};
  PodMemory memory_;
  Time now_;
};

TEST_F(SimulatedPodTest, IsReadyAtOnceOrAfterExactlyItsDelay) {
  Start("");
  EXPECT_EQ(State(), "Running ready 0");
  Start("sim.skiff/ready-after: 500ms");
  RunUntil(499ms);
  EXPECT_EQ(State(), "Running unready 0");
  RunUntil(500ms);
  EXPECT_EQ(State(), "Running ready 0");
}

TEST_F(SimulatedPodTest, ACrashLoopBacksOffAsTheKubeletDoes) {
  Start("sim.skiff/fault: crash-loop");
  for (const auto& [elapsed, restarts] : {std::pair(9s, 1), {10s, 2}, {29s, 2}, {30s, 3}, {609s, 6}, {610s, 7}}) {
    RunUntil(elapsed);
    EXPECT_EQ(State(), fmt::format("Running CrashLoopBackOff {}", restarts)) << elapsed.count();
  }
}

TEST_F(SimulatedPodTest, ANewImageEndsTheFaultOfTheOldOnesTag) {
  Start("", "restartPolicy: Always", "app:2-image-pull");
  EXPECT_EQ(State(), "Pending ImagePullBackOff 0");
  pod_.mutable_spec()->mutable_containers(0)->set_image("app:3");
  RunUntil(1s);
  EXPECT_EQ(State(), "Running ready 0");
}

TEST_F(SimulatedPodTest, TheRestartPolicyDecidesWhatFollowsAnExit) {
  const auto after_exit = [&](std::string_view policy, int code) {
    Start(fmt::format("sim.skiff/exit-after: 5s, sim.skiff/exit-code: '{}'", code),
          fmt::format("restartPolicy: {}", policy));
    RunUntil(5s);
    return State();
  };
  EXPECT_EQ(after_exit("Never", 0), "Succeeded unready 0");
  EXPECT_EQ(after_exit("Never", 3), "Failed unready 0");
  EXPECT_EQ(after_exit("OnFailure", 0), "Succeeded unready 0");
  EXPECT_EQ(after_exit("OnFailure", 3), "Running ready 1");
  EXPECT_EQ(after_exit("Always", 0), "Running ready 1");
  RunUntil(10s);
  EXPECT_EQ(State(), "Running CrashLoopBackOff 1");
  RunUntil(20s);
  EXPECT_EQ(State(), "Running ready 2");
}

TEST_F(SimulatedPodTest, InitContainersAndReadinessGatesComeFirst) {
  Start("", "initContainers: [{name: setup, image: 'tool:1-crash-loop'}]");
  EXPECT_EQ(State(), "Pending PodInitializing 0");
  Start("", "initContainers: [{name: setup, image: 'tool:1'}], readinessGates: [{conditionType: example.com/routed}]");
  EXPECT_EQ(State(), "Running unready 0");
  api::SetCondition(*pod_.mutable_status()->mutable_conditions(), {"example.com/routed", "True"}, now_);
  RunUntil(1s);
  EXPECT_EQ(State(), "Running ready 0");
}

TEST_F(SimulatedPodTest, APodMarkedFailedIsNeverRevived) {
  Start("");
  pod_.clear_status();
  pod_.mutable_status()->set_phase("Failed");
  EXPECT_THAT(Outline(PlanSimulatedPod(pod_, surroundings_, memory_, now_)), ElementsAre());
}

TEST_F(SimulatedPodTest, AJobsPodEndsAtOnceUnlessItOrItsNamespaceSaysOtherwise) {
  of_job_ = true;
  Start("", "restartPolicy: Never");
  EXPECT_EQ(State(), "Running ready 0");
  surroundings_.jobs_end = true;
  for (const auto& [annotations, state] : {std::pair("", "Succeeded unready 0"),
                                           {"sim.skiff/exit-code: '3'", "Failed unready 0"},
                                           {"sim.skiff/exit-after: 1s", "Running ready 0"},
                                           {"sim.skiff/exit-after: never", "Running ready 0"}}) {
    Start(annotations, "restartPolicy: Never");
    EXPECT_EQ(State(), state) << annotations;
  }
  surroundings_.defaults["sim.skiff/exit-after"] = "never";
  Start("", "restartPolicy: Never");
  EXPECT_EQ(State(), "Running ready 0");
  Start("sim.skiff/exit-after: 0s", "restartPolicy: Never");
  EXPECT_EQ(State(), "Succeeded unready 0");
}

TEST_F(SimulatedPodTest, AJobsPodThatIsDeletedEarlyIsKilled) {
  of_job_ = true;
  for (const char* image : {"app:1", "app:1-image-pull"}) {
    Start("", "restartPolicy: Never", image);
    *pod_.mutable_metadata()->mutable_deletion_timestamp() = api::Timestamp(now_);
    RunUntil(0s);
    EXPECT_EQ(State(), "Failed unready 0");
    EXPECT_EQ(pod_.status().container_statuses(0).state().terminated().exit_code(), 137);
  }
}

TEST_F(SimulatedPodTest, FailsAtItsActiveDeadline) {
  Start("", "activeDeadlineSeconds: 10");
  RunUntil(9s);
  EXPECT_EQ(State(), "Running ready 0");
  RunUntil(10s);
  EXPECT_EQ(State(), "Failed unready 0");
  EXPECT_EQ(pod_.status().reason(), "DeadlineExceeded");
}

TEST_F(SimulatedPodTest, OnlyAStrictPodWaitsForItsVolumesAndThenForItsVariables) {
  const Key source = KeyFor<core::v1::Pod>("default", "any");
  surroundings_.missing = {{source, "no settings", "", "app"}, {source, "no keys", "files", ""}};
  Start("");
  EXPECT_EQ(State(), "Running ready 0");
  Start("sim.skiff/strict: 'true'");
  EXPECT_EQ(State() + pod_.status().pod_ip(), "Pending ContainerCreating 0");
  for (const char* state : {"Pending CreateContainerConfigError 0", "Running ready 0"}) {
    surroundings_.missing.pop_back();
    RunUntil(0s);
    EXPECT_EQ(State(), state);
  }
}

TEST_F(SimulatedPodTest, StopsAfterItsDelayOrWhenItsGracePeriodEnds) {
  for (const auto& [delay, stop] : {std::pair("5s", kStart + 5s), {"1h", kNoon + 30s}}) {
    Start(fmt::format("sim.skiff/stop-after: {}", delay));
    *pod_.mutable_metadata()->mutable_deletion_timestamp() = api::Timestamp(now_ + 30s);
    pod_.mutable_metadata()->set_deletion_grace_period_seconds(30);
    EXPECT_EQ(PlanSimulatedPod(pod_, surroundings_, memory_, now_).again_at, stop);
    EXPECT_THAT(Outline(PlanSimulatedPod(pod_, surroundings_, memory_, stop)), ElementsAre("delete pods web"));
  }
}

}  // namespace
}  // namespace skiff::controllers
