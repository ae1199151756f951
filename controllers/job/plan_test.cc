#include "controllers/job/plan.h"

#include <fmt/ranges.h>
#include <gmock/gmock.h>

#include <deque>

#include "api/conditions.h"
#include "base/text.h"
#include "controllers/testing/objects.h"

namespace skiff::controllers {
namespace {

using namespace std::chrono_literals;
using ::testing::ElementsAre;
using ::testing::SizeIs;

// A Job that started a minute before noon. Its pods are written "NAME:TRAIT:TRAIT", and a digit that ends the name is
// the index. A pod runs, and has its finalizer, unless a trait says otherwise.
class JobScene {
 public:
  JobScene(std::string_view spec, std::string_view status, std::string_view pods)
      : job_(FromYaml<batch::v1::Job>("{metadata: {name: work, uid: w}, spec: {parallelism: 2, backoffLimit: 1}}")) {
    job_.MergeFrom(FromYaml<batch::v1::Job>(
        fmt::format("{{spec: {{{}}}, status: {{startTime: '2030-01-01T11:59:00Z', {}}}}}", spec, status)));
    for (const std::string_view pod : Split(pods, ' ')) pods_.Add(storage_.emplace_back(Digest(PodOf(pod))));
  }

  Plan PlanAt(Time now = kNoon, bool leaving = false) { return PlanJob(job_, pods_, backoff_, leaving, now); }

  // The new status in brackets, and then "+" for a creation, "-" a deletion, "~" the loss of the finalizer and "^" its
  // return. "|" parts the stages.
  static std::string Sketch(const Plan& plan) {
    std::vector<std::string> words;
    for (const std::vector<Action>& stage : plan.stages) {
      if (!words.empty() && !words.back().ends_with(']')) words.emplace_back("|");
      for (const Action& action : stage) words.push_back(SketchOf(action.request));
    }
    if (plan.again_at) words.push_back("in " + FormatDuration(*plan.again_at - kNoon));
    return fmt::to_string(fmt::join(words, " "));
  }

 private:
  static core::v1::Pod PodOf(std::string_view text) {
    const std::vector<std::string_view> traits = Split(text, ':');
    auto pod = FromYaml<core::v1::Pod>(fmt::format(
        "{{metadata: {{name: {0}, uid: {0}, finalizers: [{1}], annotations: "
        "{{batch.kubernetes.io/job-completion-index: "
        "'{2}'}}}}, spec: {{nodeName: n1}}, status: {{phase: Running, containerStatuses: [{{name: app}}]}}}}",
        traits[0], kJobTrackingFinalizer, traits[0].back()));
    core::v1::ContainerStatus& container = *pod.mutable_status()->mutable_container_statuses(0);
    for (const std::string_view trait : traits) {
      const auto [name, value] = Cut(trait, '=');
      const int32_t number = ParseInteger<int32_t>(value).value_or(0);
      if (name == "exit") {
        pod.mutable_status()->set_phase(number == 0 ? "Succeeded" : "Failed");
        container.mutable_state()->mutable_terminated()->set_exit_code(number);
        *container.mutable_state()->mutable_terminated()->mutable_finished_at() = api::Timestamp(kNoon - 10s);
      }
      if (name == "restarts") container.set_restart_count(number);
      if (name == "failures")
        (*pod.mutable_metadata()->mutable_annotations())["batch.kubernetes.io/job-index-failure-count"] = value;
      if (name == "deleted") *pod.mutable_metadata()->mutable_deletion_timestamp() = api::Timestamp(kNoon);
      if (name == "unbound") pod.mutable_spec()->clear_node_name();
      if (name == "untracked") pod.mutable_metadata()->clear_finalizers();
      if (name == "disrupted")
        api::SetCondition(*pod.mutable_status()->mutable_conditions(), {"DisruptionTarget", "True"}, kNoon);
    }
    return pod;
  }

  static std::string SketchOf(const client::Request& request) {
    if (request.verb == client::Verb::kDelete) return "-" + request.name;
    if (request.verb == client::Verb::kPatch) return "~" + request.name;
    if (request.verb == client::Verb::kCreate) {
      const auto pod = api::Decode<core::v1::Pod>(request.body);
      std::string word = "+" + pod.spec().hostname();
      for (const char* count : {"failure", "ignored-failure"}) {
        const std::string key = fmt::format("batch.kubernetes.io/job-index-{}-count", count);
        if (pod.metadata().annotations().contains(key)) word += "/" + pod.metadata().annotations().at(key);
      }
      return word;
    }
    if (request.subresource.empty()) return "^" + request.name;
    const batch::v1::JobStatus status = api::Decode<batch::v1::Job>(request.body).status();
    const auto count = [](int32_t counter, const auto& listed, const std::string& indexes) {
      return fmt::format("{}{}{}{}", counter, listed.empty() ? "" : "+", fmt::join(listed, "+"),
                         indexes.empty() ? "" : "(" + indexes + ")");
    };
    std::string text = fmt::format(
        "[{} {}", count(status.succeeded(), status.uncounted_terminated_pods().succeeded(), status.completed_indexes()),
        count(status.failed(), status.uncounted_terminated_pods().failed(), status.failed_indexes()));
    for (const auto& condition : status.conditions()) text += " " + condition.type() + "=" + condition.reason();
    return text + "]";
  }

  batch::v1::Job job_;
  std::deque<Object> storage_;
  JobPods pods_;
  JobBackoff backoff_;
};

TEST(JobPlanTest, CountsJudgesAndResizes) {
  const std::string indexed = "completionMode: Indexed, completions: 3, ";
  const std::string per_index = indexed + "backoffLimit: 9, backoffLimitPerIndex: 1, ";
  const auto on_exit = [](std::string_view action, std::string_view test = "operator: In") {
    return fmt::format("podFailurePolicy: {{rules: [{{action: {}, onExitCodes: {{{}, values: [3]}}}}]}}", action, test);
  };
  const std::string failing = "conditions: [{type: FailureTarget, status: 'True', reason: R}]";
  // The status reads [SUCCEEDED+UNCOUNTED(INDEXES) FAILED+UNCOUNTED(INDEXES) CONDITIONS].
  const struct {
    std::string spec, status, pods, plan;
  } cases[] = {
      // The three steps of counting.
      {"completions: 3", "", "a:exit=0 b", "+ | [0+a 0] ~a"},
      {"completions: 2", "uncountedTerminatedPods: {succeeded: [a]}", "a:exit=0 b", "[0+a 0] ~a"},
      {"completions: 2", "uncountedTerminatedPods: {succeeded: [a], failed: [x]}", "a:exit=0:untracked b", "[1 1]"},
      {"completions: 1", "uncountedTerminatedPods: {failed: [a]}", "a:exit=0:deleted b", "[0 0+a] ~a"},
      {"completions: 1", "", "a:exit=0", "[0+a 0 SuccessCriteriaMet=CompletionsReached] ~a"},
      {"completions: 0", "", "", "[0 0 SuccessCriteriaMet=CompletionsReached Complete=CompletionsReached]"},
      {"", "succeeded: 1", "a", "[1 0]"},
      // Resizing.
      {"completions: 9", "", "a b:unbound c", "[0 0] ~b | -b"},
      {"completions: 9", "", "a b c:untracked", "[0 0] -c"},
      {"completions: 9", "", "a:untracked", "[0 0] ^a"},
      {"suspend: true, activeDeadlineSeconds: 1", "", "a", "[0 0] ~a | -a"},
      {"suspend: true", "", "a:deleted:untracked", "[0 0 Suspended=JobSuspended]"},
      {"activeDeadlineSeconds: 5", "conditions: [{type: Suspended, status: 'True'}]", "",
       "+ + | [0 0 Suspended=JobResumed] in 5s"},
      // Failing.
      {"", "", "a:deleted b", "[0 0+a] ~a in 10s"},
      {"backoffLimit: 2", "", "a:exit=1 b:exit=1", "[0 0+a+b] ~a ~b in 10s"},
      {"podReplacementPolicy: Failed", "", "a:deleted b", "[0 0]"},
      {"podReplacementPolicy: Failed", "", "a:deleted:unbound b", "[0 0+a] ~a in 10s"},
      {"", "failed: 1", "a:exit=1 b", "[0 1+a+b FailureTarget=BackoffLimitExceeded] -b ~a"},
      {"template: {spec: {restartPolicy: OnFailure}}", "", "a:restarts=1",
       "[0 0+a FailureTarget=BackoffLimitExceeded] -a"},
      {"activeDeadlineSeconds: 60", "", "a", "[0 0+a FailureTarget=DeadlineExceeded] -a"},
      {"", failing, "a:deleted:untracked", "[0 0 FailureTarget=R]"},
      {"", failing, "a:exit=1:untracked", "[0 0 FailureTarget=R Failed=R]"},
      // The failure policy.
      {on_exit("Ignore"), "", "a:exit=3 b", "+ | [0 0] ~a"},
      {on_exit("FailJob"), "", "a:exit=3", "[0 0+a FailureTarget=PodFailurePolicy] ~a"},
      {on_exit("FailJob", "operator: NotIn"), "", "a:exit=3 b", "+ | [0 0+a] ~a"},
      {on_exit("FailJob", "operator: In, containerName: other"), "", "a:exit=3 b", "+ | [0 0+a] ~a"},
      {"podFailurePolicy: {rules: [{action: Ignore, onPodConditions: [{type: DisruptionTarget, status: 'True'}]}]}", "",
       "a:exit=137:disrupted b", "+ | [0 0] ~a"},
      // Indexes.
      {indexed, "completedIndexes: '0'", "a1:exit=0", "+work-2 | [2(0,1) 0] ~a1"},
      {indexed, "completedIndexes: '0,5'", "a1 b1 c7 x d9:exit=1", "[1(0) 0] ~x ~b1 ~c7 ~d9 | -x -b1 -c7"},
      {indexed + "podReplacementPolicy: Failed", "", "a0:deleted", "+work-1 | [0 0]"},
      {indexed + "successPolicy: {rules: [{succeededIndexes: '0,2'}]}", "completedIndexes: '0,1'", "a2", "[2(0,1) 0]"},
      {indexed + "successPolicy: {rules: [{succeededIndexes: '0,2', succeededCount: 1}]}", "", "a0:exit=0 b1",
       "[1(0) 0 SuccessCriteriaMet=SuccessPolicy] ~b1 ~a0 | -b1"},
      {per_index, "", "a0:exit=1 b1", "+work-0/1 | [0 0]"},
      {per_index, "", "a0:exit=1 b1 c0:failures=1", "[0 0+a0] ~a0"},
      {per_index, "", "a0:exit=1:failures=1 b1", "+work-2/0 | [0 0+a0(0)] ~a0"},
      {indexed + "backoffLimitPerIndex: 5", "", "a0:exit=1:failures=2", "+work-1/0 | [0 0] in 30s"},
      {per_index + on_exit("Ignore"), "", "a0:exit=3 b1", "+work-0/0/1 | [0 0]"},
      {per_index + "maxFailedIndexes: 0, " + on_exit("FailIndex"), "", "a0:exit=3",
       "[0 0+a0(0) FailureTarget=MaxFailedIndexesExceeded] ~a0"},
      {per_index, "failedIndexes: '0,1'", "a2:exit=0", "[1(2) 0(0,1) FailureTarget=FailedIndexes] ~a2"},
  };
  for (const auto& [spec, status, pods, plan] : cases)
    EXPECT_EQ(JobScene::Sketch(JobScene(spec, status, pods).PlanAt()), plan) << spec << "; " << status << "; " << pods;
}

TEST(JobPlanTest, AJobThatIsLeavingLetsGoOfEveryPodAndCreatesNone) {
  JobScene scene("completionMode: Indexed, completions: 3, backoffLimitPerIndex: 1", "", "a0:exit=1 b1");
  EXPECT_EQ(JobScene::Sketch(scene.PlanAt(kNoon, /*leaving=*/true)), "[0 0+a0] ~a0 ~b1");
}

TEST(JobPlanTest, CountsNewPodsAsActiveUnlessTheyAreRefused) {
  JobScene scene("completions: 3", "", "a:exit=0 b");
  const Plan plan = scene.PlanAt();
  EXPECT_EQ(Written<batch::v1::Job>(plan, 1).status().active(), 2);
  const Plan rest = plan.on_failure(plan.stages.at(0).at(0), Fail(Reason::kForbidden, "over quota"));
  EXPECT_EQ(JobScene::Sketch(rest), "[0+a 0] ~a");
  EXPECT_EQ(Written<batch::v1::Job>(rest, 0).status().active(), 1);
  EXPECT_EQ(rest.events.at(0).reason, "FailedCreate");
}

TEST(JobPlanTest, SendsOnePodAheadOfACrowdAndBoundsTheCrowd) {
  for (const char* spec : {"parallelism: 9999", "parallelism: 9999, completions: 2000000000, completionMode: Indexed"})
    EXPECT_THAT(JobScene(spec, "", "").PlanAt().stages, ElementsAre(SizeIs(1), SizeIs(499), SizeIs(1)));
}

TEST(JobPlanTest, ListsNoMoreThanFiveHundredPodsAndReleasesOnlyThose) {
  std::string pods = "first:exit=0";
  for (int i = 0; i < 500; ++i) pods += fmt::format(" p{}:exit=0", i);
  EXPECT_THAT(JobScene("completions: 501", "", pods).PlanAt().stages, ElementsAre(SizeIs(1), SizeIs(500)));
}

TEST(JobPlanTest, TheBackoffDoublesUpToTenMinutes) {
  EXPECT_EQ(JobBackoffAfter(1), 10s);
  EXPECT_EQ(JobBackoffAfter(6), 320s);
  EXPECT_EQ(JobBackoffAfter(INT64_MAX), 10min);
}

}  // namespace
}  // namespace skiff::controllers
