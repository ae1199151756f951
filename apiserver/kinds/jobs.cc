#include "api/batch/cron_schedule.h"
#include "api/batch/job.h"
#include "apiserver/kinds/strategies.h"
#include "apiserver/kinds/workload.h"
#include "apiserver/registry/decode.h"
#include "apiserver/validation/equivalence.h"
#include "apiserver/validation/job.h"

namespace skiff::apiserver {
namespace {

void DefaultJobTemplate(batch::v1::JobSpec& spec) {
  DefaultPodSpec(*spec.mutable_template_()->mutable_spec());
  if (!spec.has_pod_failure_policy()) return;
  for (auto& rule : *spec.mutable_pod_failure_policy()->mutable_rules()) {
    for (auto& pattern : *rule.mutable_on_pod_conditions()) FillIn(pattern.mutable_status(), "True");
  }
}

// Labels that no other Job's pods have.
api::StringMap GeneratedJobLabels(const meta::v1::ObjectMeta& job) {
  api::StringMap labels;
  for (const std::string prefix : {"", "batch.kubernetes.io/"}) {
    labels[prefix + "job-name"] = job.name();
    labels[prefix + "controller-uid"] = job.uid();
  }
  return labels;
}

// Defaulting has hidden this by now.
bool WasSentWithLabels(const Change& change) {
  Call unheard;
  unheard.request = change.call.request;
  unheard.request.field_validation = client::FieldValidation::kIgnore;
  if (unheard.request.format == client::BodyFormat::kApply) unheard.request.format = client::BodyFormat::kYaml;
  const Result<std::string> sent = DecodeObject(unheard, change.resource.type);
  return sent.ok() && !api::MetaView(*sent).Decode().labels().empty();
}

// A Job that took its labels from its template gets the generated ones too.
void GenerateJobSelector(batch::v1::Job& job, const Change& change) {
  api::StringMap& labels = *job.mutable_spec()->mutable_template_()->mutable_metadata()->mutable_labels();
  const bool labels_follow_template =
      SameStrings(job.metadata().labels(), labels) && (labels.empty() || !WasSentWithLabels(change));
  const api::StringMap generated = GeneratedJobLabels(job.metadata());
  labels.insert(generated.begin(), generated.end());
  job.mutable_spec()->mutable_selector()->mutable_match_labels()->insert(
      {"batch.kubernetes.io/controller-uid", job.metadata().uid()});
  if (labels_follow_template) *job.mutable_metadata()->mutable_labels() = labels;
}

// Catches a copy of another Job that still has that one's labels.
void ValidateGeneratedJobSelector(const batch::v1::Job& job, const FieldPath& at) {
  if (job.spec().manual_selector()) return;
  const api::StringMap generated = GeneratedJobLabels(job.metadata());
  for (const auto& [key, value] : generated) {
    const std::string_view given = api::ValueOf(job.spec().template_().metadata().labels(), key);
    if (given != value) at("template.metadata.labels").Key(key).Invalid(given, fmt::format("must be '{}'", value));
  }
  const Result<api::LabelSelector> selector = api::LabelSelector::From(job.spec().selector());
  if (selector.ok() && !selector->Matches(generated)) at("selector").Invalid("`selector` not auto-generated");
}

// The name of the last pod's host must be a DNS label.
void ValidateIndexedJobName(const batch::v1::Job& job, const FieldPath& root) {
  if (!api::IsIndexed(job.spec()) || job.spec().completions() <= 0) return;
  const std::string host = fmt::format("{}-{}", job.metadata().name(), job.spec().completions() - 1);
  if (!api::CheckDnsLabel(host).empty())
    root("metadata.name").Invalid(job.metadata().name(), fmt::format("a pod would get the invalid hostname {}", host));
}

// A suspended Job that never started may still be told where to run.
core::v1::PodTemplateSpec WithoutSchedulingDirectives(core::v1::PodTemplateSpec pod) {
  pod.mutable_metadata()->clear_labels();
  pod.mutable_metadata()->clear_annotations();
  pod.mutable_spec()->mutable_affinity()->clear_node_affinity();
  pod.mutable_spec()->clear_node_selector();
  pod.mutable_spec()->clear_tolerations();
  pod.mutable_spec()->clear_scheduling_gates();
  return pod;
}

class JobStrategy final : public WorkloadStrategy<batch::v1::Job> {
 public:
  JobStrategy() : WorkloadStrategy({.orphans_by_default = true}) {}

 private:
  void SetDefaults(Object& job) const override {
    batch::v1::JobSpec& spec = *job.mutable_spec();
    DefaultJobTemplate(spec);
    if (!spec.has_completions() && !spec.has_parallelism()) spec.set_completions(1);
    if (!spec.has_parallelism()) spec.set_parallelism(1);
    if (!spec.has_backoff_limit()) spec.set_backoff_limit(spec.has_backoff_limit_per_index() ? INT32_MAX : 6);
    if (!spec.has_completion_mode()) spec.set_completion_mode("NonIndexed");
    if (!spec.has_pod_replacement_policy()) {
      spec.set_pod_replacement_policy(spec.has_pod_failure_policy() ? "Failed" : "TerminatingOrFailed");
    }
    spec.set_suspend(spec.suspend());
    spec.set_manual_selector(spec.manual_selector());
    if (job.metadata().labels().empty())
      *job.mutable_metadata()->mutable_labels() = spec.template_().metadata().labels();
  }

  Result<> PrepareObject(Object& job, const Object* old, Change& change) const override {
    if (old == nullptr && !job.spec().manual_selector()) GenerateJobSelector(job, change);
    return WorkloadStrategy::PrepareObject(job, old, change);
  }

  void Check(const Object& job, const FieldPath& root) const override {
    const FieldPath at = root("spec");
    ValidateJobSpec(job.spec(), at);
    ValidateIndexedJobName(job, root);
    if (!job.spec().has_selector()) at("selector").Required();
    ValidateLabelSelector(job.spec().selector(), at("selector"));
    const Result<api::LabelSelector> selector = api::LabelSelector::From(job.spec().selector());
    if (!job.spec().has_selector() ||
        (selector.ok() && !selector->Matches(job.spec().template_().metadata().labels()))) {
      at("template.metadata.labels").Invalid("`selector` does not match template `labels`");
    }
  }

  void CheckCreate(const Object& job, const FieldPath& root) const override {
    ValidateGeneratedJobSelector(job, root("spec"));
  }

  void CheckUpdate(const Object& job, const Object& old, const FieldPath& root) const override {
    const batch::v1::JobSpec& spec = job.spec();
    const FieldPath at = root("spec");
    WorkloadStrategy::CheckUpdate(job, old, root);
    if (SameMessage(spec, old.spec())) return;
    if (spec.manual_selector() != old.spec().manual_selector() ||
        !SameStrings(spec.template_().metadata().labels(), old.spec().template_().metadata().labels())) {
      ValidateGeneratedJobSelector(job, at);
    }
    const bool elastic = api::IsIndexed(spec) && spec.completions() == spec.parallelism();
    at("completions")
        .Immutable(elastic || (spec.has_completions() == old.spec().has_completions() &&
                               spec.completions() == old.spec().completions()));
    at("backoffLimitPerIndex")
        .Immutable(spec.has_backoff_limit_per_index() == old.spec().has_backoff_limit_per_index() &&
                   spec.backoff_limit_per_index() == old.spec().backoff_limit_per_index());
    at("successPolicy").Immutable(SameMessage(spec.success_policy(), old.spec().success_policy()));
    at("completionMode").Immutable(spec.completion_mode() == old.spec().completion_mode());
    at("podFailurePolicy")
        .Immutable(spec.has_pod_failure_policy() == old.spec().has_pod_failure_policy() &&
                   SameMessage(spec.pod_failure_policy(), old.spec().pod_failure_policy()));
    at("managedBy").Immutable(spec.managed_by() == old.spec().managed_by());
    const bool movable = old.spec().suspend() && !old.status().has_start_time();
    at("template")
        .Immutable(movable ? EquivalentMessages(WithoutSchedulingDirectives(spec.template_()),
                                                WithoutSchedulingDirectives(old.spec().template_()))
                           : EquivalentMessages(spec.template_(), old.spec().template_()));
  }

  void CheckStatus(const Object& job, const Object& old, const FieldPath& at) const override {
    at("active").AtLeast(job.status().active(), 0);
    at("succeeded").AtLeast(job.status().succeeded(), 0);
    at("failed").AtLeast(job.status().failed(), 0);
    ValidateJobStatusUpdate(job, old, at);
  }

  void Warn(const Object& job, const Object* old, Call& call) const override {
    if (old == nullptr) WarnAboutHostname(job.metadata(), call);
    WorkloadStrategy::Warn(job, old, call);
  }
};

// Leaves room in a label for the 11 characters that each Job's name adds.
std::string_view CheckCronJobName(std::string_view name) {
  return name.size() > 52 ? "must be no more than 52 characters" : api::CheckDnsSubdomain(name);
}

void ValidateCronJobZone(const batch::v1::CronJobSpec& spec, const FieldPath& at) {
  if (!spec.has_time_zone()) return;
  const Result<TimeZone> zone = TimeZone::Load(spec.time_zone());
  if (!zone.ok()) at("timeZone").Invalid(spec.time_zone(), zone.error().message);
}

class CronJobStrategy final : public SpecStrategy<batch::v1::CronJob> {
 public:
  CronJobStrategy() : SpecStrategy({}, CheckCronJobName) {}

 private:
  void SetDefaults(Object& cron) const override {
    batch::v1::CronJobSpec& spec = *cron.mutable_spec();
    DefaultJobTemplate(*spec.mutable_job_template()->mutable_spec());
    FillIn(spec.mutable_concurrency_policy(), "Allow");
    spec.set_suspend(spec.suspend());
    if (!spec.has_successful_jobs_history_limit()) spec.set_successful_jobs_history_limit(3);
    if (!spec.has_failed_jobs_history_limit()) spec.set_failed_jobs_history_limit(1);
  }

  void DropDisabled(Object& cron, const DisabledFields& disabled, const FieldPath& root) const override {
    disabled.DropFromPod(
        *cron.mutable_spec()->mutable_job_template()->mutable_spec()->mutable_template_()->mutable_spec(),
        root("spec.jobTemplate.spec.template.spec"));
  }

  bool RechecksNamePrefix() const override { return false; }

  void Check(const Object& cron, const FieldPath& root) const override {
    const batch::v1::CronJobSpec& spec = cron.spec();
    const FieldPath at = root("spec");
    at("schedule").PresentAnd(spec.schedule(), api::CheckCronSchedule);
    at("startingDeadlineSeconds").AtLeast(spec.starting_deadline_seconds(), 0);
    at("concurrencyPolicy").OneOf(spec.concurrency_policy(), {"Allow", "Forbid", "Replace"});
    at("successfulJobsHistoryLimit").AtLeast(spec.successful_jobs_history_limit(), 0);
    at("failedJobsHistoryLimit").AtLeast(spec.failed_jobs_history_limit(), 0);
    ValidateJobSpec(spec.job_template().spec(), at("jobTemplate.spec"));
    if (spec.job_template().spec().has_selector())
      at("jobTemplate.spec.selector").Invalid("`selector` will be auto-generated");
    if (spec.job_template().spec().manual_selector())
      at.Add(NotSupportedCause(at("jobTemplate.spec.manualSelector").Text(), "true", "false"));
    ValidateCronJobZone(spec, at);
  }

  void Warn(const Object& cron, const Object* old, Call& call) const override {
    if (old == nullptr) WarnAboutHostname(cron.metadata(), call);
    WarnAboutPodSpec(cron.spec().job_template().spec().template_().spec(), "spec.jobTemplate.spec.template.spec", call);
  }
};

}  // namespace

StrategyPtr JobStrategies(const api::Resource& resource) {
  return StrategyAmong<JobStrategy, CronJobStrategy>(resource);
}

}  // namespace skiff::apiserver
