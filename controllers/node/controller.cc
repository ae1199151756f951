#include "controllers/node/controller.h"

#include <map>
#include <memory>
#include <string>

#include "api/sim/simulation.h"
#include "api/wire.h"
#include "controllers/node/plan.h"

namespace skiff::controllers {
namespace {

bool IsOnSimulatedNode(const Object& pod) {
  return api::wire::Find(SpecBytes(pod), core::v1::PodSpec::kNodeNameFieldNumber).bytes == api::kSimulatedNode;
}

// Most changes to pods are of ones that are ready and will simply stay so.
bool IsAtRest(const Delta& delta) {
  const Object& pod = *delta.after;
  return pod.pod.ready && !pod.pod.scripted && !pod.terminating &&
         api::wire::Find(SpecBytes(pod), core::v1::PodSpec::kReadinessGatesFieldNumber).number == 0 &&
         (delta.before == nullptr || SpecBytes(*delta.before) == SpecBytes(pod));
}

class SimulatedNode final : public Controller {
 public:
  explicit SimulatedNode(const Context& context) : cache_(context.cache), queue_(context.queue) { queue_.Add(node_); }

  void Notice(const Delta& delta) override {
    const Object& object = delta.object();
    if (object.Is<core::v1::Node>() && object.name == api::kSimulatedNode) queue_.Add(node_);
    if (!object.Is<core::v1::Pod>() || !IsOnSimulatedNode(object)) return;
    if (delta.after == nullptr) {
      if (memories_.erase(object.key().path) > 0) queue_.Schedule(object.key(), std::nullopt);
    } else if (!IsAtRest(delta)) {
      queue_.Add(object.key());
    }
  }

  Plan Reconcile(const Key& key, Time now) override {
    const Object* object = cache_.Find(key);
    if (key == node_) {
      const auto node = object != nullptr ? object->Decode<core::v1::Node>() : core::v1::Node();
      return PlanSimulatedNode(object != nullptr ? &node : nullptr, now);
    }
    if (object == nullptr || !IsOnSimulatedNode(*object)) return {};
    const auto memory = memories_.try_emplace(key.path).first;
    Plan plan = PlanSimulatedPod(object->Decode<core::v1::Pod>(), memory->second, now);
    if (!plan.again_at) memories_.erase(memory);
    return plan;
  }

 private:
  const Cache& cache_;
  WorkQueue& queue_;
  const Key node_ = KeyFor<core::v1::Node>("", api::kSimulatedNode);
  std::map<std::string, PodMemory> memories_;  // Of the pods that have a timer.
};

}  // namespace

std::unique_ptr<Controller> MakeSimulatedNode(const Context& context) {
  return std::make_unique<SimulatedNode>(context);
}

}  // namespace skiff::controllers
