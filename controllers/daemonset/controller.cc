#include "controllers/daemonset/controller.h"

#include <map>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "controllers/daemonset/plan.h"

namespace skiff::controllers {
namespace {

using apps::v1::DaemonSet;

bool MayBeDaemonPod(const Object* pod) {
  return pod != nullptr && (pod->controller() == nullptr || pod->controller()->kind == "DaemonSet");
}

class DaemonSetController final : public Controller {
 public:
  explicit DaemonSetController(const Context& context)
      : cache_(context.cache),
        queue_(context.queue),
        sets_(context),
        ref_manager_(context, api::ResourceOf<DaemonSet>(), api::ResourceOf<core::v1::Pod>(), {.finished_pods = true}) {
  }

  void Notice(const Delta& delta) override {
    const Object& object = delta.object();
    if (object.Is<core::v1::Node>()) return NoticeNode(delta);
    if (object.Is<core::v1::Pod>()) {
      NoticePod(delta);
      const bool concerned = (MayBeDaemonPod(delta.before) || MayBeDaemonPod(delta.after)) && ChangesPodForSet(delta);
      if (!concerned) return;
    }
    if (object.Is<DaemonSet>() && (!delta.before || !delta.after || SpecBytes(*delta.before) != SpecBytes(object))) {
      placements_.erase(object.key().path);
    }
    sets_.Notice(delta);
    ref_manager_.Notice(delta);
  }

  Plan Reconcile(const Key& key, Time now) override {
    const Object* object = cache_.Find(key);
    if (object == nullptr) return {};
    std::vector<Action> corrections;
    const SetState<DaemonSet> state = sets_.Read(*object, corrections);
    Placement& placement = PlacementOf(*object, state.set);
    ControllerRefManager::Claimed pods = ref_manager_.Claim(*object, ControlledBy(state.set), placement.changed_pods);
    if (!corrections.empty() || !pods.corrections.empty()) {
      return {.stages = {std::move(corrections), std::move(pods.corrections)}};
    }
    placement.changed_pods.clear();
    for (const Object* pod : pods.owned) placement.summary.Add(*pod);
    return PlanDaemonSet(state, placement.summary, placement.nodes, placement.back_offs, now);
  }

 private:
  // Kept for as long as a DaemonSet's spec stays the same, so that a pass looks only at what has changed.
  struct Placement {
    core::v1::PodSpec pod;
    DaemonFits nodes;
    FailedDaemonBackOffs back_offs;
    DaemonSummary summary;
    Cache::Objects changed_pods;  // They join the summary once they have been claimed.
  };

  Placement& PlacementOf(const Object& object, const DaemonSet& set) {
    const auto [found, is_new] = placements_.try_emplace(object.key().path);
    Placement& placement = found->second;
    if (!is_new) return placement;
    placement.pod = set.spec().template_().spec();
    AddDaemonTolerations(placement.pod);
    for (const Object* node : cache_.List<core::v1::Node>()) {
      placement.nodes.emplace(node->name, DaemonFitOf(placement.pod, node->Decode<core::v1::Node>()));
    }
    for (const Object* pod : cache_.DependentsOf(object.uid)) {
      if (pod->Is<core::v1::Pod>() && PlacementOfController(pod) == &placement) placement.changed_pods.insert(pod);
    }
    return placement;
  }

  Placement* PlacementOfController(const Object* pod) {
    const Object* set = pod != nullptr && !placements_.empty() ? cache_.ControllerOf<DaemonSet>(*pod) : nullptr;
    const auto found = set != nullptr ? placements_.find(set->key().path) : placements_.end();
    return found != placements_.end() ? &found->second : nullptr;
  }

  void NoticePod(const Delta& delta) {
    if (Placement* placement = PlacementOfController(delta.before)) {
      placement->summary.Remove(&delta.object(), TargetNodeOf(*delta.before));
      placement->changed_pods.erase(delta.before);
    }
    if (Placement* placement = PlacementOfController(delta.after)) placement->changed_pods.insert(delta.after);
  }

  // A DaemonSet without a placement is waiting for a pass already.
  void NoticeNode(const Delta& delta) {
    const Object& object = delta.object();
    const bool same = delta.before && delta.after && delta.before->labels == object.labels &&
                      SpecBytes(*delta.before) == SpecBytes(object);
    if (same || placements_.empty()) return;
    const auto node = object.Decode<core::v1::Node>();
    const std::string& name = node.metadata().name();
    for (auto& [path, placement] : placements_) {
      if (delta.after == nullptr) {
        placement.nodes.erase(name);
        placement.back_offs.erase(name);
      } else {
        // A node that is new and unfit matters too: it may have come back to pods that are still bound to it.
        const DaemonFit fit = DaemonFitOf(placement.pod, node);
        const auto [known, is_new] = placement.nodes.try_emplace(name, fit);
        if (!is_new && std::exchange(known->second, fit) == fit) continue;
      }
      placement.summary.Touch(name);
      queue_.Add({&api::ResourceOf<DaemonSet>(), path});
    }
  }

  const Cache& cache_;
  WorkQueue& queue_;
  SetLister<DaemonSet> sets_;
  ControllerRefManager ref_manager_;
  std::map<std::string, Placement> placements_;  // By path.
};

}  // namespace

std::unique_ptr<Controller> MakeDaemonSetController(const Context& context) {
  return std::make_unique<DaemonSetController>(context);
}

}  // namespace skiff::controllers
