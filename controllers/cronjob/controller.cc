#include "controllers/cronjob/controller.h"

#include <map>
#include <memory>
#include <optional>
#include <string>

#include "controllers/cronjob/plan.h"

namespace skiff::controllers {
namespace {

class CronJobController final : public Controller {
 public:
  explicit CronJobController(const Context& context) : cache_(context.cache), queue_(context.queue) {}

  void Notice(const Delta& delta) override {
    if (delta.object().Is<batch::v1::CronJob>()) queue_.Add(delta.object().key());
    if (!delta.object().Is<batch::v1::Job>()) return;
    const std::optional<ChildJob::State> before = Forget(delta.before);
    const std::optional<ChildJob::State> after = Remember(delta.after);
    // Most writes to a Job only count its pods.
    if (before == after && (!before || delta.before->owners == delta.after->owners)) return;
    for (const Object* job : {delta.before, delta.after}) {
      const Object* cron = job != nullptr ? cache_.ControllerOf<batch::v1::CronJob>(*job) : nullptr;
      if (cron != nullptr) queue_.Add(cron->key());
    }
  }

  Plan Reconcile(const Key& key, Time now) override {
    static const ChildJobs none;
    const Object* object = cache_.Find(key);
    if (object == nullptr) return {};
    const auto jobs = jobs_.find(PathOf(object->namespace_name, object->uid));
    const bool may_start = !object->terminating && !cache_.IsNamespaceTerminating(object->namespace_name);
    return PlanCronJob(object->Decode<batch::v1::CronJob>(), jobs != jobs_.end() ? jobs->second : none, may_start, now);
  }

 private:
  // Empty unless a CronJob controls the Job.
  static std::string ParentOf(const Object* job) {
    const Owner* owner = job != nullptr ? job->controller() : nullptr;
    return owner != nullptr && owner->kind == "CronJob" ? PathOf(job->namespace_name, owner->uid) : "";
  }

  // These two return the state of a Job that is a CronJob's.
  std::optional<ChildJob::State> Remember(const Object* job) {
    const std::string parent = ParentOf(job);
    if (parent.empty()) return std::nullopt;
    return jobs_[parent].emplace(job->name, ChildJob(*job)).first->second.state;
  }

  std::optional<ChildJob::State> Forget(const Object* job) {
    const auto siblings = jobs_.find(ParentOf(job));
    if (siblings == jobs_.end()) return std::nullopt;
    const ChildJob::State state = siblings->second.extract(std::string(job->name)).mapped().state;
    if (siblings->second.empty()) jobs_.erase(siblings);
    return state;
  }

  const Cache& cache_;
  WorkQueue& queue_;
  std::map<std::string, ChildJobs> jobs_;  // By "NAMESPACE/UID" of their CronJob.
};

}  // namespace

std::unique_ptr<Controller> MakeCronJobController(const Context& context) {
  return std::make_unique<CronJobController>(context);
}

}  // namespace skiff::controllers
