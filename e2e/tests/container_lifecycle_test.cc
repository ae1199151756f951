#include <gmock/gmock.h>

#include <memory>
#include <string>

#include "api/conditions.h"
#include "containers/node.h"
#include "containers/testing/fake_engine.h"
#include "containers/testing/fake_timer.h"
#include "e2e/harness/cluster.h"
#include "proto/core/v1/event.pb.h"

namespace skiff::e2e {
namespace {

using namespace std::chrono_literals;

// The container node on a fake engine and a fake timer, with one pod.
class ContainerLifecycle : public ::testing::Test {
 protected:
  ContainerLifecycle() { StartNode(); }

  static Options WithoutNode() {
    Options options = harness::Deterministic();
    options.node = NodeKind::kNone;
    return options;
  }

  void StartNode() {
    node_ = containers::Node::Create(engine_.options(), timer_).value();
    node_->Start(cluster_.client(), cluster_.clock());
  }

  // With further fields for the spec and for the container "app".
  void RunPod(std::string_view spec = "", std::string_view app = "image: 'app:1'") {
    cluster_
        .Apply(fmt::format("{{apiVersion: v1, kind: Pod, metadata: {{name: web}}, "
                           "spec: {{nodeName: node-1, containers: [{{name: app, {}}}], {}}}}}",
                           app, spec))
        .value();
  }

  void Patch(std::string subresource, std::string_view spec) {
    client::Request request = cluster_.pods().About(client::Verb::kPatch, "web", std::move(subresource));
    request.format = client::BodyFormat::kStrategicPatch;
    request.body = fmt::format(R"({{"spec": {{{}}}}})", spec);
    cluster_.client().Do(std::move(request)).value();
  }

  core::v1::PodStatus Status() { return cluster_.pods().Get("web").value().status(); }

  // Such as "Running setup:Completed app:CrashLoopBackOff/2", where 2 is the restart count.
  std::string Summary() {
    const Result<core::v1::Pod> pod = cluster_.pods().Get("web");
    if (!pod.ok()) return "gone";
    std::string text = pod->status().phase();
    for (const auto* statuses : {&pod->status().init_container_statuses(), &pod->status().container_statuses(),
                                 &pod->status().ephemeral_container_statuses()}) {
      for (const core::v1::ContainerStatus& status : *statuses) {
        const core::v1::ContainerState& state = status.state();
        const char* running = status.ready() ? "ready" : status.started() ? "unready" : "starting";
        text += fmt::format(" {}:{}{}{}", status.name(), state.has_running() ? running : "", state.waiting().reason(),
                            state.terminated().reason());
        if (status.restart_count() > 0) text += fmt::format("/{}", status.restart_count());
      }
    }
    return text;
  }

  template <typename T>
  bool Await(const std::function<bool()>& holds) {
    const auto watch = cluster_.client().OpenWatch(cluster_.Objects<T>().About(client::Verb::kWatch)).value();
    for (const Deadline deadline = net::Eventually(); !holds();) {
      if (watch->Next(deadline).value().empty()) return false;
    }
    return true;
  }

  ::testing::AssertionResult Becomes(std::string_view summary) {
    if (Await<core::v1::Pod>([&] { return Summary() == summary; })) return ::testing::AssertionSuccess();
    return ::testing::AssertionFailure() << "it stays " << Summary();
  }

  bool IsRecorded(std::string_view message, int count = 1) {
    return Await<core::v1::Event>([&] {
      return std::ranges::any_of(cluster_.Objects<core::v1::Event>().List().value(), [&](const core::v1::Event& event) {
        return event.message() == message && event.count() == count && event.source().component() == "kubelet";
      });
    });
  }

  static constexpr std::string_view kSidecars =
      "initContainers: [{name: first, image: 'a:1', restartPolicy: Always}, {name: second, image: 'b:1', "
      "restartPolicy: Always}]";

  containers::FakeTimer timer_;
  containers::FakeEngine engine_{timer_};
  harness::Cluster cluster_{WithoutNode()};
  std::unique_ptr<containers::Node> node_;
};

TEST_F(ContainerLifecycle, InitContainersRunOneByOneAndAreRetried) {
  RunPod("initContainers: [{name: a, image: 'a:1'}, {name: b, image: 'b:1'}]");
  ASSERT_TRUE(Becomes("Pending a:unready b:PodInitializing app:PodInitializing"));
  engine_.Exit("a", 0);
  ASSERT_TRUE(Becomes("Pending a:Completed b:unready app:PodInitializing"));
  engine_.Exit("b", 1);
  ASSERT_TRUE(Becomes("Pending a:Completed b:unready/1 app:PodInitializing"));
  EXPECT_FALSE(api::Holds(Status().conditions(), "Initialized"));
  engine_.Exit("b", 0);
  ASSERT_TRUE(Becomes("Running a:Completed b:Completed/1 app:ready"));
  EXPECT_TRUE(api::Holds(Status().conditions(), "Ready"));
  EXPECT_EQ(engine_.Until("start app"), "start sandbox, start a, exit a, start b, exit b, start b, exit b, start app");
}

TEST_F(ContainerLifecycle, AnEphemeralContainerWaitsForNoOtherAndRunsOnce) {
  RunPod("initContainers: [{name: a, image: 'a:1'}]");
  ASSERT_TRUE(Becomes("Pending a:unready app:PodInitializing"));
  Patch("ephemeralcontainers",
        R"("ephemeralContainers": [{"name": "debug", "image": "d:1", "targetContainerName": "a"}])");
  ASSERT_TRUE(Becomes("Pending a:unready app:PodInitializing debug:unready"));
  engine_.Exit("debug", 1);
  engine_.Exit("a", 0);
  EXPECT_TRUE(Becomes("Running a:Completed app:ready debug:Error"));
  EXPECT_TRUE(api::Holds(Status().conditions(), "Ready"));
}

TEST_F(ContainerLifecycle, AResizeIsMadeInPlaceUnlessItsPolicyWantsARestart) {
  RunPod("restartPolicy: OnFailure",
         "image: 'app:1', resources: {requests: {cpu: 10m, memory: 1Mi}}, "
         "resizePolicy: [{resourceName: memory, restartPolicy: RestartContainer}]");
  ASSERT_TRUE(Becomes("Running app:ready"));
  const auto resize = [&](std::string_view requests) {
    Patch("resize", fmt::format(R"("containers": [{{"name": "app", "resources": {{"requests": {{{}}}}}}}])", requests));
  };
  const auto pending = [&] { return api::Holds(Status().conditions(), "PodResizePending"); };
  resize(R"("cpu": "1M")");
  EXPECT_TRUE(Await<core::v1::Pod>(pending));
  resize(R"("cpu": "20m")");
  EXPECT_EQ(engine_.Until("update app"), "start sandbox, start app, update app");
  resize(R"("memory": "2Mi")");
  EXPECT_EQ(engine_.Until("TERM app"), "TERM app");
  engine_.Exit("app", 0);
  ASSERT_TRUE(Becomes("Running app:ready/1"));
  EXPECT_EQ(Status().container_statuses(0).resources().requests().at("memory").text(), "2Mi");
  EXPECT_FALSE(pending());
}

TEST_F(ContainerLifecycle, AnInitContainerThatMayNotRestartFailsThePod) {
  RunPod("restartPolicy: Never, initContainers: [{name: a, image: 'a:1'}]");
  engine_.Until("start a");
  engine_.Exit("a", 1);
  EXPECT_TRUE(Becomes("Failed a:Error app:PodInitializing"));
  EXPECT_EQ(engine_.Until("KILL sandbox"), "exit a, KILL sandbox");
}

TEST_F(ContainerLifecycle, SidecarsStartFirstRestartAlwaysAndStopLast) {
  RunPod(fmt::format("restartPolicy: Never, {}", kSidecars));
  EXPECT_EQ(engine_.Until("start app"), "start sandbox, start first, start second, start app");
  engine_.Exit("first", 0);
  ASSERT_TRUE(Becomes("Running first:ready/1 second:ready app:ready"));
  engine_.Exit("app", 0);
  EXPECT_EQ(engine_.Until("TERM second"), "exit first, start first, exit app, TERM second");
  ASSERT_TRUE(Becomes("Running first:ready/1 second:ready app:Completed"));
  engine_.Exit("second", 0);
  EXPECT_EQ(engine_.Until("TERM first"), "exit second, TERM first");
  engine_.Exit("first", 143);
  EXPECT_TRUE(Becomes("Succeeded first:Error/1 second:Completed app:Completed"));
}

TEST_F(ContainerLifecycle, TheRestartPolicyDecidesWhatFollowsAnExit) {
  const struct {
    const char* policy;
    int code;
    const char* outcome;
  } cases[] = {
      {"Always", 0, "Running app:ready/1"},        {"Always", 1, "Running app:ready/1"},
      {"OnFailure", 0, "Succeeded app:Completed"}, {"OnFailure", 1, "Running app:ready/1"},
      {"Never", 0, "Succeeded app:Completed"},     {"Never", 1, "Failed app:Error"},
  };
  for (const auto& [policy, code, outcome] : cases) {
    SCOPED_TRACE(fmt::format("{} {}", policy, code));
    RunPod(fmt::format("restartPolicy: {}", policy));
    ASSERT_TRUE(Becomes("Running app:ready"));
    engine_.Exit("app", code);
    ASSERT_TRUE(Becomes(outcome));
    cluster_.pods().Delete("web").value();
    if (std::string_view(outcome).starts_with("Running")) engine_.Until("TERM app");
    engine_.Exit("app", 0);
    ASSERT_TRUE(Becomes("gone"));
  }
}

TEST_F(ContainerLifecycle, BackOffDoublesUpToFiveMinutesAndALongRunClearsIt) {
  RunPod();
  ASSERT_TRUE(Becomes("Running app:ready"));
  engine_.Exit("app", 1);
  int restarts = 1;
  for (const Duration delay : {10s, 20s, 40s, 80s, 160s, 300s, 300s}) {
    ASSERT_TRUE(Becomes(fmt::format("Running app:ready/{}", restarts)));
    engine_.Exit("app", 1);
    ASSERT_TRUE(Becomes(fmt::format("Running app:CrashLoopBackOff/{}", restarts++)));
    ASSERT_TRUE(timer_.Expire(delay)) << FormatDuration(delay);
  }
  EXPECT_TRUE(IsRecorded("Back-off restarting failed container app in pod web", 7));
  ASSERT_TRUE(Becomes("Running app:ready/8"));
  EXPECT_EQ(engine_.Containers().count("app"), 2u) << "this run, and the one before for its log";
  timer_.Advance(11min);
  engine_.Exit("app", 1);
  EXPECT_TRUE(Becomes("Running app:ready/9"));
}

TEST_F(ContainerLifecycle, APullThatFailsIsRetriedWithBackOff) {
  RunPod("", "image: 'registry.invalid/app:1'");
  for (const Duration delay : {10s, 20s}) {
    ASSERT_TRUE(Becomes("Pending app:ErrImagePull"));
    ASSERT_TRUE(timer_.Expire(1s));
    ASSERT_TRUE(Becomes("Pending app:ImagePullBackOff"));
    EXPECT_THAT(Status().container_statuses(0).state().waiting().message(), ::testing::EndsWith("manifest unknown"));
    if (delay == 20s) engine_.Push("registry.invalid/app:1");
    ASSERT_TRUE(timer_.Expire(delay - 1s));
  }
  EXPECT_TRUE(Becomes("Running app:ready"));
}

TEST_F(ContainerLifecycle, ANewImageEndsABackOffAndReplacesARunningContainer) {
  RunPod("", "image: 'registry.invalid/app:1'");
  ASSERT_TRUE(Becomes("Pending app:ErrImagePull"));
  RunPod("", "image: 'app:2'");
  ASSERT_TRUE(Becomes("Running app:ready"));
  RunPod("", "image: 'app:3'");
  engine_.Until("TERM app");
  engine_.Exit("app", 0);
  ASSERT_TRUE(Becomes("Running app:ready/1"));
  EXPECT_EQ(Status().container_statuses(0).image(), "app:3");
}

TEST_F(ContainerLifecycle, ReadinessWaitsForTheStartupProbeAndFollowsItsOwn) {
  engine_.SetExitCode("started", 1);
  RunPod("",
         "image: 'app:1', startupProbe: {exec: {command: [started]}, periodSeconds: 3},"
         "readinessProbe: {exec: {command: [ready]}, periodSeconds: 7, failureThreshold: 2}");
  engine_.Until("exec started");
  ASSERT_TRUE(Becomes("Running app:starting"));
  engine_.SetExitCode("started", 0);
  ASSERT_TRUE(timer_.Expire(3s));
  EXPECT_EQ(engine_.Until("exec ready"), "exec started, exec ready");
  ASSERT_TRUE(Becomes("Running app:ready"));

  engine_.SetExitCode("ready", 1);
  ASSERT_TRUE(timer_.Expire(7s));
  ASSERT_TRUE(IsRecorded("Readiness probe failed: the command exited with 1: "));
  EXPECT_EQ(Summary(), "Running app:ready");
  ASSERT_TRUE(timer_.Expire(7s));
  EXPECT_TRUE(Becomes("Running app:unready"));
}

TEST_F(ContainerLifecycle, AFailedLivenessProbeRestartsTheContainer) {
  engine_.SetExitCode("alive", 1);
  RunPod("",
         "image: 'app:1', livenessProbe: {exec: {command: [alive]}, initialDelaySeconds: 5, periodSeconds: 3,"
         "failureThreshold: 2, terminationGracePeriodSeconds: 4}");
  ASSERT_TRUE(timer_.Expire(5s));
  ASSERT_TRUE(timer_.Expire(3s));
  ASSERT_TRUE(timer_.Expire(4s));
  EXPECT_EQ(engine_.Until("KILL app"), "start sandbox, start app, exec alive, exec alive, TERM app, KILL app");
  EXPECT_TRUE(Becomes("Running app:ready/1"));
  EXPECT_TRUE(IsRecorded("Container app failed liveness probe, will be restarted"));
}

TEST_F(ContainerLifecycle, DeletionRunsPreStopThenSignalsAndLeavesNothing) {
  RunPod("", "image: 'app:1', lifecycle: {preStop: {exec: {command: [drain]}}}");
  ASSERT_TRUE(Becomes("Running app:ready"));
  cluster_.pods().Delete("web").value();
  EXPECT_EQ(engine_.Until("TERM app"), "start sandbox, start app, exec drain, TERM app");
  engine_.Exit("app", 0);
  ASSERT_TRUE(Becomes("gone"));
  EXPECT_THAT(engine_.Containers(), ::testing::ElementsAre("gateway"));
}

TEST_F(ContainerLifecycle, AContainerIsKilledWhenItsGraceEndsButNoSoonerThanTwoSecondsAfterItsSignal) {
  for (const auto& [pre_stop, kill] : {std::pair(5s, 15s), {19s, 2s}}) {
    RunPod("terminationGracePeriodSeconds: 20",
           fmt::format("image: 'app:1', lifecycle: {{preStop: {{sleep: {{seconds: {}}}}}}}", pre_stop.count()));
    ASSERT_TRUE(Becomes("Running app:ready"));
    cluster_.pods().Delete("web").value();
    ASSERT_TRUE(timer_.Expire(pre_stop));
    engine_.Until("TERM app");
    timer_.Advance(kill - 1s);
    ASSERT_TRUE(timer_.Expire(1s));
    EXPECT_EQ(engine_.Until("KILL app"), "KILL app");
    ASSERT_TRUE(Becomes("gone"));
  }
}

TEST_F(ContainerLifecycle, AFinalizerKeepsThePodButNotItsContainers) {
  RunPod();
  cluster_.pods().Patch("web", R"({"metadata": {"finalizers": ["example.com/keep"]}})").value();
  ASSERT_TRUE(Becomes("Running app:ready"));
  cluster_.pods().Delete("web").value();
  engine_.Until("TERM app");
  engine_.Exit("app", 0);
  ASSERT_TRUE(Await<core::v1::Pod>(
      [&] { return cluster_.pods().Get("web").value().metadata().deletion_grace_period_seconds() == 0; }));
  EXPECT_EQ(Summary(), "Succeeded app:Completed");
  EXPECT_THAT(engine_.Containers(), ::testing::ElementsAre("gateway"));
}

TEST_F(ContainerLifecycle, APodFailsAtItsDeadlineHoweverItsContainersEnd) {
  RunPod("activeDeadlineSeconds: 17");
  ASSERT_TRUE(Becomes("Running app:ready"));
  cluster_.controls().Advance(17s).value();
  timer_.Advance(17s);
  engine_.Until("TERM app");
  engine_.Exit("app", 0);
  ASSERT_TRUE(Becomes("Failed app:Completed"));
  EXPECT_EQ(Status().reason(), "DeadlineExceeded");
}

TEST_F(ContainerLifecycle, ALostSandboxStartsThePodOver) {
  RunPod("initContainers: [{name: a, image: 'a:1'}]");
  engine_.Until("start a");
  engine_.Exit("a", 0);
  ASSERT_TRUE(Becomes("Running a:Completed app:ready"));
  timer_.Advance(1s);
  engine_.Exit("sandbox", 137);
  engine_.Until("TERM app");
  engine_.Exit("app", 0);
  EXPECT_EQ(engine_.Until("start a"), "exit app, start sandbox, start a");
  engine_.Exit("a", 0);
  EXPECT_TRUE(Becomes("Running a:Completed/1 app:ready/1"));
}

TEST_F(ContainerLifecycle, ANewNodeAdoptsWhatRunsAndRestartsWhatEndedMeanwhile) {
  RunPod(kSidecars);
  ASSERT_TRUE(Becomes("Running first:ready second:ready app:ready"));
  engine_.Until("start app");
  node_.reset();
  engine_.Exit("second", 3);
  StartNode();
  ASSERT_TRUE(Becomes("Running first:ready second:ready/1 app:ready"));
  EXPECT_EQ(Status().init_container_statuses(1).last_state().terminated().exit_code(), 3);
  cluster_.pods().Delete("web").value();
  EXPECT_EQ(engine_.Until("TERM app"), "exit second, start second, TERM app");
}

TEST_F(ContainerLifecycle, ANewNodeRemovesTheContainersOfAPodThatIsGone) {
  RunPod();
  engine_.Until("start app");
  node_.reset();
  client::Request removal = cluster_.pods().About(client::Verb::kDelete, "web");
  removal.delete_options.set_grace_period_seconds(0);
  cluster_.client().Do(removal).value();
  StartNode();
  EXPECT_EQ(engine_.Until("KILL sandbox"), "KILL app, KILL sandbox");
}

}  // namespace
}  // namespace skiff::e2e
