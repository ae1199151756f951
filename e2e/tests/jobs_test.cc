#include "e2e/tests/testing/jobs.h"

#include <gmock/gmock.h>

#include "e2e/tests/testing/matchers.h"
#include "proto/core/v1/namespace.pb.h"

namespace skiff::e2e {
namespace {

class JobsTest : public ::testing::Test {
 protected:
  void Advance(Duration by) { cluster_.controls().Advance(by, 2min).value(); }
  batch::v1::JobStatus Status() { return jobs_.Get("work")->status(); }
  std::vector<core::v1::Pod> Pods() { return cluster_.pods().List().value(); }

  void ApplyCronJob(std::string_view fields, std::string_view job_spec) {
    cluster_
        .Apply(fmt::format("{{apiVersion: batch/v1, kind: CronJob, metadata: {{name: report}}, spec: {{jobTemplate: "
                           "{{spec: {}}}, {}}}}}",
                           job_spec, fields))
        .value();
  }

  harness::Cluster cluster_;
  client::Typed<batch::v1::Job> jobs_ = cluster_.Objects<batch::v1::Job>();
};

TEST_F(JobsTest, TheBackoffOutlastsARestartAndStartsAfreshAfterASuccess) {
  ApplyJob(cluster_, "work", JobSpecOf("completions: 2", "1h"));
  const auto end_pod_and_time_the_next = [&](const std::string& phase) {
    const std::vector<core::v1::Pod> pods = Pods();
    EndJobPod(cluster_, *std::ranges::find(pods, "Running", [](const auto& pod) { return pod.status().phase(); }),
              phase);
    Advance(0s);
    cluster_.RestartControllers();
    const Time start = cluster_.clock().Now();
    while (Status().active() == 0 && cluster_.clock().Now() < start + 1min) Advance(5s);
    const Duration pause = cluster_.clock().Now() - start;
    Advance(1s);
    return pause;
  };
  Advance(0s);
  EXPECT_EQ(end_pod_and_time_the_next("Failed"), 10s);
  EXPECT_EQ(end_pod_and_time_the_next("Failed"), 20s);
  EXPECT_EQ(end_pod_and_time_the_next("Succeeded"), 0s);
  EXPECT_EQ(end_pod_and_time_the_next("Failed"), 10s);
}

TEST_F(JobsTest, TheDeadlineAndThenTheTimeToLiveFollowTheClock) {
  ApplyJob(cluster_, "work", JobSpecOf("activeDeadlineSeconds: 60, ttlSecondsAfterFinished: 100", "1h"));
  Advance(60s);
  EXPECT_TRUE(api::Holds(Status().conditions(), "FailureTarget"));
  EXPECT_EQ(Status().terminating(), 1);
  EXPECT_FALSE(api::Holds(Status().conditions(), "Failed"));
  Advance(101s);
  EXPECT_TRUE(api::Holds(Status().conditions(), "Failed"));
  Advance(1s);
  EXPECT_TRUE(jobs_.Get("work").Is(Reason::kNotFound));
}

TEST_F(JobsTest, AFinishedJobStaysWhateverItsTimeToLiveUntilSettleEndsTheWait) {
  ApplyJob(cluster_, "work", JobSpecOf("completions: 0, ttlSecondsAfterFinished: 0"));
  for (int i = 0; i < 3; ++i) cluster_.controls().Step("job").value();
  EXPECT_TRUE(api::Holds(Status().conditions(), "Complete"));
  EXPECT_FALSE(jobs_.Get("work")->metadata().has_deletion_timestamp());
  cluster_.controls().Settle().value();
  EXPECT_TRUE(jobs_.Get("work").Is(Reason::kNotFound));
}

TEST_F(JobsTest, OrphansLoseTheirFinalizerAndRegainItWhenAdopted) {
  const std::string spec =
      "{manualSelector: true, selector: {matchLabels: {app: work}}, template: {metadata: {labels: {app: work}, "
      "annotations: {sim.skiff/exit-after: 1m}}, spec: {restartPolicy: Never, containers: [{name: app, image: a}]}}}";
  ApplyJob(cluster_, "work", spec);
  Advance(0s);
  jobs_.Delete("work").value();
  Advance(0s);
  EXPECT_THAT(Pods().at(0).metadata().finalizers(), IsEmpty());
  ApplyJob(cluster_, "work", spec);
  Advance(1min);
  EXPECT_EQ(Status().succeeded(), 1);
  ASSERT_THAT(Pods(), SizeIs(1));

  jobs_.Delete("work").value();
  Advance(0s);
  ApplyJob(cluster_, "work", spec);
  Advance(0s);
  EXPECT_TRUE(api::Holds(Status().conditions(), "Complete")) << "a pod that has succeeded counts for its new Job too";
  EXPECT_THAT(Pods(), SizeIs(1));
}

TEST_F(JobsTest, APodThatAwaitsItsRetryDoesNotHoldUpItsNamespace) {
  cluster_.Apply("{apiVersion: v1, kind: Namespace, metadata: {name: team}}").value();
  cluster_
      .Apply("{apiVersion: batch/v1, kind: Job, metadata: {name: work, namespace: team}, spec: " +
             JobSpecOf("completionMode: Indexed, completions: 1, backoffLimitPerIndex: 3", "1s", 1) + "}")
      .value();
  Advance(2s);
  ASSERT_THAT(cluster_.Objects<core::v1::Pod>("team").List()->at(0).metadata().finalizers(), SizeIs(1));
  cluster_.Objects<core::v1::Namespace>().Delete("team").value();
  Advance(0s);
  EXPECT_TRUE(cluster_.Objects<core::v1::Namespace>().Get("team").Is(Reason::kNotFound));
}

TEST_F(JobsTest, OneAdvanceMakesEveryRunOfAWeekOnTime) {
  ApplyCronJob("schedule: '30 */4 * * *', successfulJobsHistoryLimit: 99", JobSpecOf(""));
  Advance(std::chrono::weeks(1));
  const std::vector<batch::v1::Job> runs = jobs_.List().value();
  ASSERT_THAT(runs, SizeIs(42));
  for (const batch::v1::Job& run : runs) {
    EXPECT_EQ(run.metadata().name(), fmt::format("report-{}", run.metadata().creation_timestamp().seconds() / 60));
    EXPECT_EQ(run.status().succeeded(), 1);
  }
}

TEST_F(JobsTest, ADeletedCronJobTakesThePodsOfItsJobsAlong) {
  ApplyCronJob("schedule: '@hourly'", JobSpecOf("", "90m"));
  Advance(3h);
  ASSERT_THAT(Pods(), SizeIs(3));
  cluster_.cron_jobs().Delete("report").value();
  Advance(5s);
  EXPECT_THAT(Pods(), IsEmpty());
}

TEST_F(JobsTest, ASecondDeletionWithoutAPolicyLeavesOneInTheForegroundAsItIs) {
  ApplyJob(cluster_, "work", JobSpecOf("", "1h"));
  Advance(0s);
  client::Request deletion = jobs_.About(client::Verb::kDelete, "work");
  deletion.delete_options.set_propagation_policy("Foreground");
  cluster_.client().Do(deletion).value();
  jobs_.Delete("work").value();
  Advance(5s);
  EXPECT_THAT(Pods(), IsEmpty());
}

TEST(JobsWithoutTheirControllerTest, AStatusWrittenByHandMustKeepToKubernetesOrder) {
  Options options = harness::Deterministic();
  options.controllers = "*,-job";
  harness::Cluster cluster(options);
  ApplyJob(cluster, "work", JobSpecOf(""));
  batch::v1::Job job = cluster.jobs().Get("work").value();
  batch::v1::JobStatus& status = *job.mutable_status();
  const Time now = cluster.clock().Now();
  api::SetCondition(*status.mutable_conditions(), {"Complete", "True"}, now);
  EXPECT_TRUE(cluster.jobs().UpdateStatus(job).Is(Reason::kInvalid));
  api::SetCondition(*status.mutable_conditions(), {"SuccessCriteriaMet", "True"}, now);
  *status.mutable_start_time() = *status.mutable_completion_time() = api::Timestamp(now);
  EXPECT_TRUE(cluster.jobs().UpdateStatus(job).ok());
}

TEST_F(JobsTest, ARunThatACrashKeptOutOfTheStatusStillForbidsTheNext) {
  ApplyCronJob("schedule: '@every 1m', concurrencyPolicy: Forbid", JobSpecOf("", "1h"));
  v1::Fault fault;
  fault.set_resource("cronjobs/status");
  fault.set_effect("error");
  cluster_.controls().AddFault(fault).value();
  Advance(150s);
  cluster_.RestartControllers();
  cluster_.controls().ClearFaults().value();
  Advance(5min);
  EXPECT_THAT(jobs_.List().value(), SizeIs(1));
  EXPECT_THAT(cluster_.Objects<batch::v1::CronJob>().Get("report")->status().active(), SizeIs(1));
}

}  // namespace
}  // namespace skiff::e2e
