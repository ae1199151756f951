#include "controllers/scheduler/controller.h"

#include <algorithm>
#include <chrono>
#include <memory>
#include <set>
#include <utility>
#include <vector>

#include "api/conditions.h"
#include "client/token_bucket.h"
#include "controllers/scheduler/filter.h"

namespace skiff::controllers {
namespace {

using core::v1::Node;
using core::v1::Pod;

Action BindPod(const Pod& pod, const std::string& node) {
  core::v1::Binding binding;
  binding.mutable_metadata()->set_namespace_(pod.metadata().namespace_());
  binding.mutable_metadata()->set_name(pod.metadata().name());
  binding.mutable_metadata()->set_uid(pod.metadata().uid());
  binding.mutable_target()->set_kind("Node");
  binding.mutable_target()->set_name(node);
  return {{.verb = client::Verb::kCreate,
           .resource = api::ResourceOf<Pod>().id,
           .namespace_name = pod.metadata().namespace_(),
           .name = pod.metadata().name(),
           .subresource = "binding",
           .body = binding.SerializeAsString(),
           .reason = fmt::format("the pod has no node, and {} fits", node)}};
}

Plan ReportUnschedulable(Pod pod, const std::string& why, Time now) {
  const auto* reported = api::FindCondition(pod.status().conditions(), "PodScheduled");
  if (reported != nullptr && reported->message() == why) return {};
  api::SetCondition(*pod.mutable_status()->mutable_conditions(), {"PodScheduled", "False", "Unschedulable", why}, now);
  return PlanOf(UpdateStatus(pod, why).WithEvent(WarningEvent("FailedScheduling", why)));
}

bool AwaitsNode(const Object* object) { return object != nullptr && !object->pod.bound && IsActivePod(*object); }

class Scheduler final : public Controller {
 public:
  explicit Scheduler(const Context& context) : cache_(context.cache), queue_(context.queue) {}

  void Notice(const Delta& delta) override {
    if (delta.object().Is<Node>()) NoticeNode(delta);
    if (!delta.object().Is<Pod>()) return;
    if (AwaitsNode(delta.after)) {
      queue_.Add(delta.after->key());
    } else if (AwaitsNode(delta.before)) {
      unschedulable_.erase(delta.before->key());
    }
  }

  Plan Reconcile(const Key& key, Time now) override {
    const Object* object = cache_.Find(key);
    if (!AwaitsNode(object)) return {};
    Pod pod = object->Decode<Pod>();
    if (pod.spec().scheduler_name() != "default-scheduler" || !pod.spec().scheduling_gates().empty()) return {};
    const Result<std::string> node = ChooseNode(pod, nodes_);
    if (!node.ok()) {
      unschedulable_.insert(key);
      return ReportUnschedulable(std::move(pod), node.error().message, now);
    }
    Plan plan = PlanOf(BindPod(pod, *node));
    // An Event for each of thousands of pods would cost as much as binding them.
    constexpr int kScheduledEventBurst = 100;
    if (scheduled_events_.Take(now, kScheduledEventBurst, std::chrono::milliseconds(100))) {
      plan.events.push_back(NormalEvent("Scheduled", fmt::format("Successfully assigned {} to {}", key.path, *node)));
    }
    if (const std::string demands = UnweighedDemands(pod.spec()); !demands.empty()) {
      plan.events.push_back(WarningEvent("DemandIgnored", "skiff's scheduler does not weigh " + demands));
    }
    return plan;
  }

 private:
  void NoticeNode(const Delta& delta) {
    const auto named_before = [](const Node& node, std::string_view name) { return node.metadata().name() < name; };
    auto at = std::lower_bound(nodes_.begin(), nodes_.end(), delta.object().name, named_before);
    if (delta.before != nullptr) at = nodes_.erase(at);
    if (delta.after != nullptr) nodes_.insert(at, delta.after->Decode<Node>());
    for (const Key& key : unschedulable_) queue_.Add(key);
  }

  const Cache& cache_;
  WorkQueue& queue_;
  std::vector<Node> nodes_;  // By name.
  std::set<Key> unschedulable_;
  client::TokenBucket scheduled_events_;
};

}  // namespace

std::unique_ptr<Controller> MakeScheduler(const Context& context) { return std::make_unique<Scheduler>(context); }

}  // namespace skiff::controllers
