#include "apiserver/testing/served_kinds.h"

namespace skiff::apiserver {
namespace {

class JobRules : public ServedKinds {
 protected:
  static std::string Spec(std::string_view fields) {
    return fmt::format("{{template: {{spec: {{restartPolicy: Never, containers: [{{name: app, image: a}}]}}}}, {}}}",
                       fields);
  }

  std::string Made(std::string_view name, std::string_view fields) {
    return Verdict(Create("batch/v1 jobs", fmt::format("{{metadata: {{name: {}}}, spec: {}}}", name, Spec(fields))));
  }

  const std::string indexed_ = "completionMode: Indexed, completions: 4, ";
};

TEST_F(JobRules, ThePoliciesMustMakeSense) {
  const auto rule = [](std::string_view text) { return fmt::format("podFailurePolicy: {{rules: [{{{}}}]}}", text); };
  const std::string first = "spec.podFailurePolicy.rules[0]";
  const std::pair<std::string, std::string> cases[] = {
      {rule("action: FailJob, onExitCodes: {containerName: app, operator: NotIn, values: [0, 2]}"), "ok"},
      {rule("action: Ignore"), first + "=Invalid"},
      {rule("action: FailIndex, onPodConditions: [{type: a}]"), first + ".action=Invalid"},
      {rule("action: Count, onExitCodes: {operator: In, values: [0]}"), first + ".onExitCodes.values[0]=Invalid"},
      {rule("action: Count, onExitCodes: {operator: In, values: [2, 1]}"), first + ".onExitCodes.values=Invalid"},
      {rule("action: Count, onExitCodes: {containerName: b, operator: In, values: [1]}"),
       first + ".onExitCodes.containerName=Invalid"},
      {"podFailurePolicy: {}, podReplacementPolicy: TerminatingOrFailed", "spec.podReplacementPolicy=NotSupported"},
      {"successPolicy: {rules: [{succeededCount: 1}]}", "spec.successPolicy=Invalid"},
      {indexed_ + "successPolicy: {rules: [{succeededIndexes: '0,2-3', succeededCount: 3}]}", "ok"},
      {indexed_ + "successPolicy: {rules: [{succeededIndexes: '4'}, {succeededIndexes: '1', succeededCount: 2}]}",
       "spec.successPolicy.rules[0].succeededIndexes=Invalid spec.successPolicy.rules[1].succeededCount=Invalid"},
      {indexed_ + "maxFailedIndexes: 5", "spec.backoffLimitPerIndex=Required spec.maxFailedIndexes=Invalid"},
      {indexed_ + "parallelism: 100001", "spec.parallelism=Invalid"},
      {"managedBy: queue", "spec.managedBy=Invalid"},
  };
  dry_run_ = true;
  for (const auto& [fields, verdict] : cases) EXPECT_EQ(Made("a", fields), verdict) << fields;
  EXPECT_EQ(Made("a.b", indexed_), "metadata.name=Invalid");
  EXPECT_EQ(Verdict(Create("batch/v1 cronjobs",
                           "{metadata: {name: a}, spec: {schedule: '@daily', timeZone: Local, jobTemplate: {spec: " +
                               Spec("managedBy: queue") + "}}}")),
            "spec.jobTemplate.spec.managedBy=Invalid spec.timeZone=Invalid");
}

TEST_F(JobRules, AJobThatHasNotStartedMayBeToldWhereToRunButKeepsItsGeneratedLabels) {
  ASSERT_EQ(Made("a.b", "suspend: true"), "ok");
  EXPECT_EQ(warnings_.size(), 1U);
  const std::pair<std::string_view, std::string_view> edits[] = {
      {R"("metadata": {"labels": {"team": "a"}}, "spec": {"affinity": {"nodeAffinity": {}}})", "ok"},
      {R"("metadata": {"labels": {"job-name": "c"}})", "spec.template.metadata.labels[job-name]=Invalid"},
      {R"("metadata": {"finalizers": ["a/b"]})", "spec.template=Invalid"},
      {R"("spec": {"affinity": {"podAffinity": {}}})", "spec.template=Invalid"},
  };
  for (const auto& [edit, verdict] : edits)
    EXPECT_EQ(Verdict(Patch("batch/v1 jobs a.b", fmt::format(R"({{"spec": {{"template": {{{}}}}}}})", edit))), verdict);
  EXPECT_EQ(Made("b", "selector: {matchExpressions: [{key: job-name, operator: In, values: [a]}]}"),
            "spec.selector=Invalid spec.template.metadata.labels=Invalid");
}

TEST_F(JobRules, WhatCountingDependsOnIsImmutable) {
  ASSERT_EQ(Made("a", indexed_), "ok");
  EXPECT_EQ(Verdict(Patch("batch/v1 jobs a", R"({"spec": {"completions": 2, "backoffLimitPerIndex": 0,
                                                          "successPolicy": {"rules": [{"succeededCount": 1}]}}})")),
            "spec.backoffLimitPerIndex=Invalid spec.completions=Invalid spec.successPolicy=Invalid");
  EXPECT_EQ(Verdict(Patch("batch/v1 jobs a", R"({"spec": {"completions": 2, "parallelism": 2}})")), "ok");
}

TEST_F(JobRules, TheStatusOnlyMovesTowardsItsEnd) {
  ASSERT_EQ(Made("a", "completions: 4"), "ok");
  const std::pair<std::string_view, std::string_view> writes[] = {
      {R"("active": 1, "failed": 1, "startTime": "2030-01-01T00:00:00Z")", "ok"},
      {R"("ready": 2, "failed": 0, "completedIndexes": "0")",
       "status.completedIndexes=Invalid status.failed=Invalid status.ready=Invalid"},
      {R"("startTime": null)", "status.startTime=Required"},
      {R"("uncountedTerminatedPods": {"succeeded": ["u"], "failed": ["u"]})",
       "status.uncountedTerminatedPods.failed[0]=Duplicate"},
      {R"("conditions": [{"type": "Complete", "status": "True"}])",
       "status.active=Invalid status.completionTime=Required status.conditions=Invalid"},
      {R"("active": 0, "conditions": [{"type": "FailureTarget", "status": "True"}, {"type": "Failed", "status": "True"}])",
       "ok"},
      {R"("conditions": null)", "status.conditions=Invalid"},
  };
  for (const auto& [fields, verdict] : writes)
    EXPECT_EQ(Verdict(Patch("batch/v1 jobs a status", fmt::format(R"({{"status": {{{}}}}})", fields))), verdict)
        << fields;
}

}  // namespace
}  // namespace skiff::apiserver
