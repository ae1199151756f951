#include "controllers/job/controller.h"

#include <chrono>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <utility>

#include "api/batch/job.h"
#include "controllers/job/plan.h"
#include "controllers/runner/controller_ref_manager.h"
#include "proto/core/v1/namespace.pb.h"

namespace skiff::controllers {
namespace {

// A client that waits for a Job, as Helm does for a hook, must see it finished before its time to live removes it.
constexpr Duration kFinishedJobStay = std::chrono::seconds(2);

bool IsFinishedJob(const Object* job) {
  return job != nullptr && api::IsJobFinished(api::DecodeJobStatus(*job->bytes));
}

// Empty unless the pod names a Job as its controller.
std::string_view ControllingJobUid(const Object* pod) {
  const Owner* owner = pod != nullptr ? pod->controller() : nullptr;
  return owner != nullptr && owner->kind == "Job" && owner->api_version.starts_with("batch/") ? owner->uid : "";
}

bool IsNoOtherKindsPod(const Object* pod) {
  return pod != nullptr && (pod->controller() == nullptr || !ControllingJobUid(pod).empty());
}

// Its keys are Jobs, and pods whose finalizer no Job is left to remove.
class JobController final : public Controller {
 public:
  explicit JobController(const Context& context)
      : cache_(context.cache),
        queue_(context.queue),
        max_replicas_(context.options.max_replicas),
        ref_manager_(context, api::ResourceOf<batch::v1::Job>(), api::ResourceOf<core::v1::Pod>(),
                     {.finished_pods = true, .set_owners = AdoptJobPod}) {}

  void Notice(const Delta& delta) override {
    const Object& object = delta.object();
    if (object.Is<batch::v1::Job>()) {
      NoticeJob(delta);
    } else if (object.Is<core::v1::Pod>()) {
      if (IsNoOtherKindsPod(delta.before) || IsNoOtherKindsPod(delta.after)) NoticePod(delta);
    } else if (object.Is<core::v1::Namespace>() && object.terminating) {
      for (const Object* job : cache_.List<batch::v1::Job>(object.name)) queue_.Add(job->key());
    }
  }

  Plan Reconcile(const Key& key, Time now) override {
    const Object* object = cache_.Find(key);
    if (object == nullptr) return {};
    if (object->Is<core::v1::Pod>()) {
      return IsAbandoned(*object) ? PlanOf(RemoveFinalizer(*object, kJobTrackingFinalizer, "it has no Job to count it"))
                                  : Plan();
    }
    const auto job = object->Decode<batch::v1::Job>();
    const bool managed = IsManagedByJobController(job.spec());
    Memory& memory = jobs_[job.metadata().uid()];
    if (api::IsJobFinished(job.status())) {
      Plan plan = managed ? PlanPodsOfFinishedJob(memory.pods) : Plan();
      return plan.stages.empty() && !queue_.WaitsInRealTime(key) ? PlanJobExpiry(job, now) : plan;
    }
    if (!managed) return {};
    ControllerRefManager::Claimed pods = ref_manager_.Claim(*object, ControlledBy(job), memory.changed);
    if (!pods.corrections.empty()) return {.stages = {std::move(pods.corrections)}};
    memory.changed.clear();
    for (const Object* pod : pods.owned) memory.claimed.Add(*pod);
    const bool leaving = object->terminating || cache_.IsNamespaceTerminating(object->namespace_name);
    return PlanJob(job, memory.claimed, memory.backoff, leaving, now, max_replicas_);
  }

 private:
  struct Memory {
    // Without those that have been counted, so that a pass costs no more as the completions mount.
    Cache::Objects pods;
    // Each of them is claimed and read after it has changed, and not in every pass.
    Cache::Objects changed;
    JobPods claimed;
    JobBackoff backoff;
  };

  void NoticeJob(const Delta& delta) {
    ref_manager_.Notice(delta);
    if (IsFinishedJob(delta.after) && !IsFinishedJob(delta.before))
      queue_.AddAfterRealTime(delta.after->key(), kFinishedJobStay);
    if (delta.after != nullptr) return;
    if (const auto gone = jobs_.extract(std::string(delta.before->uid))) {
      for (const Object* pod : gone.mapped().pods) queue_.Add(pod->key());
    }
  }

  void NoticePod(const Delta& delta) {
    ref_manager_.Notice(delta);
    if (const auto job = jobs_.find(ControllingJobUid(delta.before)); job != jobs_.end()) {
      job->second.pods.erase(delta.before);
      job->second.changed.erase(delta.before);
      job->second.claimed.Remove(*delta.before);
      if (job->second.pods.empty() && cache_.FindUid(job->first) == nullptr) jobs_.erase(job);
    }
    if (delta.after == nullptr) return;
    const Object& pod = *delta.after;
    if (IsAbandoned(pod)) queue_.Add(pod.key());
    const std::string uid(ControllingJobUid(&pod));
    if (uid.empty()) return;
    const bool ended = pod.pod.phase == Phase::kFinished;
    const bool may_be_released = delta.before != nullptr && delta.before->labels != pod.labels;
    if (!ended || may_be_released || HasTrackingFinalizer(pod)) {
      jobs_[uid].pods.insert(&pod);
      jobs_[uid].changed.insert(&pod);
    }
    // After a restart, the pods that remain tell how far the back-off had come.
    if (ended && delta.before == nullptr && !pod.terminating) jobs_[uid].backoff.Record(JobPod(pod));
  }

  bool IsAbandoned(const Object& pod) const {
    return IsNoOtherKindsPod(&pod) && cache_.ControllerOf<batch::v1::Job>(pod) == nullptr && HasTrackingFinalizer(pod);
  }

  const Cache& cache_;
  WorkQueue& queue_;
  const int64_t max_replicas_;
  ControllerRefManager ref_manager_;
  std::map<std::string, Memory, std::less<>> jobs_;  // By UID.
};

}  // namespace

std::unique_ptr<Controller> MakeJobController(const Context& context) {
  return std::make_unique<JobController>(context);
}

}  // namespace skiff::controllers
