#include "controllers/cronjob/plan.h"

#include <fmt/ranges.h>
#include <gmock/gmock.h>

#include <deque>

#include "api/conditions.h"
#include "base/text.h"
#include "client/event_recorder.h"
#include "controllers/testing/objects.h"

namespace skiff::controllers {
namespace {

using namespace std::chrono_literals;

// The plan at 12:10 for an hourly CronJob that last ran at `last`. Its Jobs are written "HOUR:TRAIT:TRAIT", and are
// running and in the status unless a trait says otherwise.
std::string SketchCronJobPlan(std::string_view spec, int last, std::string_view jobs) {
  const auto at = [](int hour) { return kNoon + std::chrono::hours(hour - 12); };
  const auto name_at = [&](int hour) { return fmt::format("report-{}", at(hour).time_since_epoch() / 1min); };
  auto cron = FromYaml<batch::v1::CronJob>(
      "{metadata: {name: report}, spec: {schedule: '@hourly', successfulJobsHistoryLimit: 1, failedJobsHistoryLimit: "
      "0}}");
  cron.MergeFrom(FromYaml<batch::v1::CronJob>(fmt::format("spec: {{{}}}", spec)));
  *cron.mutable_status()->mutable_last_schedule_time() = api::Timestamp(at(last));
  std::deque<Object> storage;
  ChildJobs children;
  for (const std::string_view text : Split(jobs, ' ')) {
    const std::vector<std::string_view> traits = Split(text, ':');
    const int hour = ParseInteger<int>(traits[0]).value();
    auto job = FromYaml<batch::v1::Job>(fmt::format("metadata: {{name: {0}, uid: {0}}}", name_at(hour)));
    if (!skiff::Contains(traits, "manual"))
      (*job.mutable_metadata()->mutable_annotations())["batch.kubernetes.io/cronjob-scheduled-timestamp"] =
          FormatTime(at(hour));
    *job.mutable_status()->mutable_start_time() = api::Timestamp(at(hour));
    for (const std::string_view end : {"Complete", "Failed"}) {
      if (skiff::Contains(traits, end))
        api::SetCondition(*job.mutable_status()->mutable_conditions(), {end, "True"}, kNoon);
    }
    if (!skiff::Contains(traits, "unlisted")) *cron.mutable_status()->add_active() = client::ReferenceTo(job);
    if (!skiff::Contains(traits, "gone")) children.emplace(name_at(hour), ChildJob(storage.emplace_back(Digest(job))));
  }

  const Plan plan = PlanCronJob(cron, children, /*may_start=*/true, kNoon + 10min);
  const auto time_of_day = [](Time time) { return FormatTime(time).substr(11, 5); };
  const auto time_in = [&](std::string_view name) {
    return time_of_day(Time(std::chrono::minutes(ParseInteger(Cut(name, '-').second).value())));
  };
  std::vector<std::string> words;
  for (const std::vector<Action>& stage : plan.stages) {
    for (const auto& [request, event] : stage) {
      if (request.verb == client::Verb::kDelete) words.push_back("-" + time_in(request.name));
      if (request.verb == client::Verb::kCreate) words.push_back("+" + time_in(api::MetaView(request.body).name()));
      if (request.verb != client::Verb::kUpdate) continue;
      const batch::v1::CronJobStatus status = api::Decode<batch::v1::CronJob>(request.body).status();
      words.push_back(fmt::format("[{} active, last {}]", status.active_size(),
                                  time_of_day(api::TimeOf(status.last_schedule_time()))));
    }
  }
  for (const Event& event : plan.events) words.push_back(event.reason);
  if (plan.again_at) words.push_back("next " + time_of_day(*plan.again_at));
  return fmt::to_string(fmt::join(words, " "));
}

TEST(CronJobPlanTest, RecordsTrimsAndStarts) {
  const struct {
    std::string_view spec;
    int last;
    std::string_view jobs, plan;
  } cases[] = {
      {"", 12, "12", "next 13:00"},
      {"", 9, "9", "+12:00 next 13:00"},
      {"", -200, "", "+12:00 TooManyMissedTimes next 13:00"},
      {"startingDeadlineSeconds: 601", -200, "", "+12:00 next 13:00"},
      {"startingDeadlineSeconds: 600", 11, "", "MissSchedule next 13:00"},
      {"suspend: true", 9, "9:gone", "[0 active, last 09:00] MissingJob"},
      {"timeZone: Asia/Kolkata", 11, "", "+11:30 next 12:30"},
      {"schedule: '@every 25m'", 11, "", "+11:50 next 12:15"},
      {"timeZone: Mars/Olympus", 11, "", "UnknownTimeZone"},
      {"schedule: '0 0 31 4 *'", 11, "", "InvalidSchedule"},
      {"concurrencyPolicy: Forbid", 11, "11", "JobAlreadyActive next 13:00"},
      {"concurrencyPolicy: Forbid", 11, "11:Complete", "[0 active, last 11:00] +12:00 SawCompletedJob next 13:00"},
      {"concurrencyPolicy: Forbid", 10, "11:unlisted:manual", "+12:00 UnexpectedJob next 13:00"},
      {"concurrencyPolicy: Replace", 11, "10 11", "-10:00 -11:00 [0 active, last 11:00] +12:00 next 13:00"},
      {"", 12, "9:unlisted:Complete 10:unlisted:Failed 11:unlisted:Complete", "-09:00 -10:00 next 13:00"},
      // A Job was created, and nothing more.
      {"concurrencyPolicy: Replace", 11, "12:unlisted", "[1 active, last 12:00] next 13:00"},
      {"concurrencyPolicy: Forbid", 10, "11:unlisted", "[1 active, last 11:00] JobAlreadyActive next 13:00"},
      {"", 11, "12:unlisted:Failed", "[0 active, last 12:00] -12:00 SawCompletedJob next 13:00"},
  };
  for (const auto& [spec, last, jobs, plan] : cases)
    EXPECT_EQ(SketchCronJobPlan(spec, last, jobs), plan) << spec << "; " << jobs;
}

}  // namespace
}  // namespace skiff::controllers
