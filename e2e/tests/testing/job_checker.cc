#include "e2e/tests/testing/job_checker.h"

#include <utility>

#include "api/batch/index_set.h"
#include "api/batch/job.h"
#include "base/text.h"

namespace skiff::e2e {

JobChecker::JobChecker(client::Client& client)
    : watch_(client.OpenWatch({.verb = client::Verb::kWatch, .resource = client::kEverything}).value()) {}

const std::vector<std::string>& JobChecker::Violations() {
  for (std::vector<client::WatchEvent> events; !(events = watch_->Next(Deadline()).value()).empty();) {
    for (const client::WatchEvent& event : events) {
      const bool removed = event.type == client::EventType::kDeleted;
      if (event.stored_as == "pods") {
        SeePod(api::Decode<core::v1::Pod>(*event.object), removed);
      } else if (event.stored_as == "jobs.batch" && removed) {
        jobs_.erase(std::string(api::MetaView(*event.object).uid()));
      } else if (event.stored_as == "jobs.batch") {
        SeeJob(api::Decode<batch::v1::Job>(*event.object));
      }
    }
  }
  return violations_;
}

void JobChecker::SeeJob(const batch::v1::Job& job) {
  const std::string& name = job.metadata().name();
  const batch::v1::JobStatus before = std::exchange(jobs_[job.metadata().uid()], job).status();
  const batch::v1::JobStatus& after = job.status();
  const auto check_counter = [&](int rise, const auto& was_listed, const auto& listed) {
    int left = 0;
    for (const std::string& uid : was_listed) left += skiff::Contains(listed, uid) ? 0 : 1;
    if (rise != left)
      violations_.push_back(
          fmt::format("{}: {} counted {} for {} pods", rise > left ? "twice" : "lost", name, rise, left));
    for (const std::string& uid : listed) {
      if (!skiff::Contains(was_listed, uid) && !ever_listed_.insert(uid).second)
        violations_.push_back(fmt::format("twice: {} lists {} again", name, uid));
    }
  };
  const batch::v1::UncountedTerminatedPods& listed = after.uncounted_terminated_pods();
  check_counter(after.failed() - before.failed(), before.uncounted_terminated_pods().failed(), listed.failed());
  if (!api::IsIndexed(job.spec()))
    check_counter(after.succeeded() - before.succeeded(), before.uncounted_terminated_pods().succeeded(),
                  listed.succeeded());

  const int reported = after.succeeded() + listed.succeeded_size();
  if (reported > job.spec().completions())
    violations_.push_back(fmt::format("completions: {} reports {} of {}", name, reported, job.spec().completions()));
  if (reported > std::ssize(successes_[job.metadata().uid()]))
    violations_.push_back(fmt::format("twice: {} reports {} successes, which is more than there were", name, reported));
}

void JobChecker::SeePod(const core::v1::Pod& pod, bool removed) {
  const meta::v1::ObjectMeta& metadata = pod.metadata();
  const meta::v1::OwnerReference* owner = api::ControllerOf(metadata);
  const PodSummary summary{
      metadata.name(),
      owner != nullptr ? owner->uid() : "",
      std::string(api::ValueOf(metadata.annotations(), "batch.kubernetes.io/job-completion-index")),
      pod.status().phase(),
      metadata.has_deletion_timestamp(),
      !removed && skiff::Contains(metadata.finalizers(), "batch.kubernetes.io/job-tracking")};
  const auto known = pods_.extract(metadata.uid());
  if (const auto job = jobs_.find(summary.job); job != jobs_.end()) {
    if (!known) CheckCreation(job->second, summary);
    if (known && known.mapped().tracked && !summary.tracked) CheckRelease(job->second, metadata.uid(), known.mapped());
    if (summary.tracked && summary.phase == "Succeeded" && !ever_listed_.contains(metadata.uid()))
      successes_[summary.job].insert(summary.index.empty() ? metadata.uid() : summary.index);
  }
  if (!removed) pods_[metadata.uid()] = summary;
}

void JobChecker::CheckCreation(const batch::v1::Job& job, const PodSummary& pod) {
  const std::set<std::string>& successes = successes_[pod.job];
  const bool holds_places = job.spec().pod_replacement_policy() == "Failed";
  int active = 1;
  bool index_taken = successes.contains(pod.index);
  for (const auto& [uid, other] : pods_) {
    const bool stopping = other.terminating && other.phase == "Running";
    if (other.job != pod.job || !(other.active() || (holds_places && stopping))) continue;
    ++active;
    index_taken |= !pod.index.empty() && other.index == pod.index;
  }
  if (active > (job.spec().suspend() ? 0 : job.spec().parallelism()))
    violations_.push_back(fmt::format("parallelism: {} makes {} pods at once", pod.name, active));
  if (index_taken || active + std::ssize(successes) > job.spec().completions())
    violations_.push_back(fmt::format("completions: no work is left for {}", pod.name));
}

void JobChecker::CheckRelease(const batch::v1::Job& job, const std::string& uid, const PodSummary& pod) {
  const bool given_up = pod.terminating && job.spec().pod_replacement_policy() != "Failed";
  if ((pod.phase != "Succeeded" && pod.phase != "Failed" && !given_up) || ever_listed_.contains(uid)) return;
  const auto completed = api::IndexSet::Read(job.status().completed_indexes(), job.spec().completions());
  if (pod.phase == "Succeeded" && completed.Has(ParseInteger<int32_t>(pod.index).value_or(-1))) return;
  violations_.push_back(fmt::format("lost: {} lost its finalizer before its Job took note of its end", pod.name));
}

std::vector<std::string> JobChecker::Unconverged() {
  Violations();
  std::vector<std::string> faults;
  for (const auto& [uid, job] : jobs_) {
    const bool complete = api::Holds(job.status().conditions(), "Complete");
    if (!api::IsJobFinished(job.status())) faults.push_back(job.metadata().name() + ": has not finished");
    if (complete && job.status().succeeded() != job.spec().completions())
      faults.push_back(job.metadata().name() + ": is Complete without its completions");
  }
  for (const auto& [uid, pod] : pods_) {
    if (pod.tracked || pod.terminating || pod.active()) faults.push_back(pod.name + ": is not at rest");
  }
  return faults;
}

}  // namespace skiff::e2e
