#include "controllers/job/job_pod.h"

#include <algorithm>
#include <utility>

#include "api/conditions.h"
#include "api/wire.h"
#include "base/text.h"
#include "controllers/runner/pod_control.h"

namespace skiff::controllers {
namespace {

constexpr char kCompletionIndexKey[] = "batch.kubernetes.io/job-completion-index";
constexpr char kIndexFailureCountKey[] = "batch.kubernetes.io/job-index-failure-count";
constexpr char kIndexIgnoredFailureCountKey[] = "batch.kubernetes.io/job-index-ignored-failure-count";

std::string_view JobPodStatusBytes(const Object& pod) {
  return api::wire::Find(*pod.bytes, core::v1::Pod::kStatusFieldNumber).bytes;
}

JobPod::State StateOfJobPod(const Object& pod) {
  if (pod.pod.phase == Phase::kFinished) {
    const std::string_view phase = api::wire::Dig(JobPodStatusBytes(pod), {core::v1::PodStatus::kPhaseFieldNumber});
    return phase == "Succeeded" ? JobPod::State::kSucceeded : JobPod::State::kFailed;
  }
  if (!pod.terminating) return JobPod::State::kActive;
  // No node will ever report the end of a pod that was deleted before it had one.
  return pod.pod.bound ? JobPod::State::kTerminating : JobPod::State::kFailed;
}

void ReadJobPodAnnotation(JobPod& pod, std::string_view entry) {
  const std::string_view key = api::wire::Find(entry, 1).bytes;
  const int32_t number = ParseInteger<int32_t>(api::wire::Find(entry, 2).bytes).value_or(-1);
  if (number < 0) return;
  if (key == kCompletionIndexKey) pod.index = number;
  if (key == kIndexFailureCountKey) pod.earlier_failures.counted = number;
  if (key == kIndexIgnoredFailureCountKey) pod.earlier_failures.ignored = number;
}

// Nothing unless every main container has said when it ended.
std::optional<Time> LastContainerExit(const core::v1::PodStatus& status) {
  std::optional<Time> last;
  for (const core::v1::ContainerStatus& container : status.container_statuses()) {
    const meta::v1::Time& exit = container.state().terminated().finished_at();
    if (exit.seconds() <= 0) return std::nullopt;
    last = std::max(last.value_or(Time()), api::TimeOf(exit));
  }
  if (!last) return std::nullopt;
  for (const core::v1::ContainerStatus& sidecar : status.init_container_statuses())
    last = std::max(*last, api::TimeOf(sidecar.state().terminated().finished_at()));
  return last;
}

void AddCompletionIndexVariable(core::v1::Container& container) {
  constexpr char kName[] = "JOB_COMPLETION_INDEX";
  if (std::ranges::any_of(container.env(), [&](const core::v1::EnvVar& given) { return given.name() == kName; }))
    return;
  core::v1::EnvVar& variable = *container.add_env();
  variable.set_name(kName);
  variable.mutable_value_from()->mutable_field_ref()->set_field_path(
      fmt::format("metadata.labels['{}']", kCompletionIndexKey));
}

core::v1::Pod WithTrackingFinalizer(core::v1::Pod pod) {
  if (!Contains(pod.metadata().finalizers(), kJobTrackingFinalizer))
    pod.mutable_metadata()->add_finalizers(std::string(kJobTrackingFinalizer));
  return pod;
}

}  // namespace

bool HasTrackingFinalizer(const Object& pod) {
  api::wire::Reader reader(pod.meta().bytes());
  for (api::wire::Field field; reader.Next(field);) {
    if (field.number == meta::v1::ObjectMeta::kFinalizersFieldNumber && field.bytes == kJobTrackingFinalizer)
      return true;
  }
  return false;
}

JobPod::JobPod(const Object& pod) : object(&pod), state(StateOfJobPod(pod)), tracked(HasTrackingFinalizer(pod)) {
  api::wire::Reader reader(pod.meta().bytes());
  for (api::wire::Field field; reader.Next(field);) {
    if (field.number == meta::v1::ObjectMeta::kAnnotationsFieldNumber) ReadJobPodAnnotation(*this, field.bytes);
  }
}

core::v1::PodStatus JobPod::DecodeStatus() const {
  return api::Decode<core::v1::PodStatus>(JobPodStatusBytes(*object));
}

Time JobPod::FinishTime() const {
  const core::v1::PodStatus status = DecodeStatus();
  if (const std::optional<Time> exit = LastContainerExit(status)) return *exit;
  const core::v1::PodCondition* ready = api::FindCondition(status.conditions(), "Ready");
  if (ready != nullptr && ready->status() == "False" && ready->last_transition_time().seconds() > 0)
    return api::TimeOf(ready->last_transition_time());
  const meta::v1::ObjectMeta metadata = object->meta().Decode();
  if (!object->terminating) return api::TimeOf(metadata.creation_timestamp());
  return api::TimeOf(metadata.deletion_timestamp()) - std::chrono::seconds(metadata.deletion_grace_period_seconds());
}

int64_t RestartsOf(const Object& pod) {
  using Status = core::v1::PodStatus;
  int64_t restarts = 0;
  api::wire::Reader reader(JobPodStatusBytes(pod));
  for (api::wire::Field field; reader.Next(field);) {
    if (field.number != Status::kContainerStatusesFieldNumber &&
        field.number != Status::kInitContainerStatusesFieldNumber) {
      continue;
    }
    restarts +=
        static_cast<int32_t>(api::wire::Find(field.bytes, core::v1::ContainerStatus::kRestartCountFieldNumber).integer);
  }
  return restarts;
}

Action AdoptJobPod(const Object& orphan, const std::vector<meta::v1::OwnerReference>& owners, std::string reason) {
  core::v1::Pod pod = WithTrackingFinalizer(orphan.Decode<core::v1::Pod>());
  pod.mutable_metadata()->mutable_owner_references()->Assign(owners.begin(), owners.end());
  return Update(pod, std::move(reason));
}

Action ResumeTracking(const Object& pod) {
  return Update(WithTrackingFinalizer(pod.Decode<core::v1::Pod>()), "its Job must learn how it ends");
}

core::v1::Pod NewJobPod(const batch::v1::Job& job) {
  return WithTrackingFinalizer(PodFromTemplate(job.spec().template_(), job));
}

core::v1::Pod NewIndexedJobPod(const batch::v1::Job& job, int32_t index, IndexFailures earlier_failures) {
  // The server cuts a longer prefix short, and the index with it.
  constexpr size_t kMaxGeneratedNamePrefix = 58;
  const std::string& name = job.metadata().name();
  const std::string infix = fmt::format("-{}-", index);
  core::v1::Pod pod = NewJobPod(job);
  meta::v1::ObjectMeta& metadata = *pod.mutable_metadata();
  metadata.set_generate_name(name.substr(0, kMaxGeneratedNamePrefix - infix.size()) + infix);
  api::StringMap& annotations = *metadata.mutable_annotations();
  (*metadata.mutable_labels())[kCompletionIndexKey] = annotations[kCompletionIndexKey] = std::to_string(index);
  if (job.spec().has_backoff_limit_per_index())
    annotations[kIndexFailureCountKey] = std::to_string(earlier_failures.counted);
  if (earlier_failures.ignored > 0)
    annotations[kIndexIgnoredFailureCountKey] = std::to_string(earlier_failures.ignored);
  core::v1::PodSpec& spec = *pod.mutable_spec();
  spec.set_hostname(fmt::format("{}-{}", name, index));
  std::ranges::for_each(*spec.mutable_init_containers(), AddCompletionIndexVariable);
  std::ranges::for_each(*spec.mutable_containers(), AddCompletionIndexVariable);
  return pod;
}

}  // namespace skiff::controllers
