#include "controllers/statefulset/controller.h"

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "api/selector/selector.h"
#include "controllers/statefulset/plan.h"

namespace skiff::controllers {
namespace {

using apps::v1::StatefulSet;

// Finds pods and claims by name and not by owner: a pod that has a set's name concerns the set whoever owns it, and a
// claim mostly has no owner.
class StatefulSetController final : public Controller {
 public:
  explicit StatefulSetController(const Context& context)
      : cache_(context.cache), queue_(context.queue), max_replicas_(context.options.max_replicas), sets_(context) {}

  void Notice(const Delta& delta) override {
    if (delta.object().Is<core::v1::Pod>()) return NoticePod(delta);
    if (delta.object().Is<core::v1::PersistentVolumeClaim>()) return NoticeClaim(delta);
    if (delta.object().Is<StatefulSet>() && delta.after == nullptr) memories_.erase(delta.object().key().path);
    sets_.Notice(delta);
  }

  Plan Reconcile(const Key& key, Time now) override {
    const Object* object = cache_.Find(key);
    if (object == nullptr) return {};
    std::vector<Action> corrections;
    const SetState<StatefulSet> state = sets_.Read(*object, corrections);
    StatefulPods no_pods;
    const auto found = pods_.find(key.path);
    StatefulPods& pods = found != pods_.end() ? found->second : no_pods;
    Memory& memory = MemoryOf(*object, pods);
    ClaimPods(state, memory, pods, corrections);
    if (!corrections.empty()) return {.stages = {std::move(corrections)}};

    const StatefulClaims no_claims;
    std::vector<const StatefulClaims*> claims;
    for (const core::v1::PersistentVolumeClaim& claim_template : state.set.spec().volume_claim_templates()) {
      const auto made = claims_.find(PathOf(key.namespace_name(), ClaimNameStem(state.set, claim_template)));
      claims.push_back(made != claims_.end() ? &made->second : &no_claims);
    }
    return PlanStatefulSet(state, pods, claims, memory.summary, now, max_replicas_);
  }

 private:
  struct Memory {
    StatefulSummary summary;
    Cache::Objects misnamed;  // Pods that someone has given the set, and that it must release.
  };

  template <typename ByOrdinal>
  using ByStem = std::map<std::string, ByOrdinal>;  // Keyed by "NAMESPACE/STEM".

  template <typename ByOrdinal>
  static void Forget(ByStem<ByOrdinal>& index, const std::string& path, int64_t ordinal) {
    index[path].erase(ordinal);
    if (index[path].empty()) index.erase(path);
  }

  static bool HasNameOf(const Object& set, const Object& pod) {
    const std::optional<OrdinalName> name = ParseOrdinalName(pod.name);
    return name && name->stem == set.name;
  }

  Memory& MemoryOf(const Object& set, const StatefulPods& pods) {
    const auto [slot, is_new] = memories_.try_emplace(set.key().path);
    Memory& memory = slot->second;
    if (!is_new) return memory;
    for (const auto& [ordinal, pod] : pods) memory.summary.Touch(ordinal);
    for (const Object* pod : cache_.DependentsOf(set.uid)) {
      if (pod->Is<core::v1::Pod>() && cache_.ControllerOf<StatefulSet>(*pod) == &set && !HasNameOf(set, *pod))
        memory.misnamed.insert(pod);
    }
    return memory;
  }

  // If there is such a set.
  void NoticeOrdinal(std::string_view namespace_name, std::string_view set, int64_t ordinal, bool needs_pass) {
    Key key = KeyFor<StatefulSet>(namespace_name, set);
    if (const auto memory = memories_.find(key.path); memory != memories_.end()) memory->second.summary.Touch(ordinal);
    if (needs_pass && cache_.Find(key) != nullptr) queue_.Add(std::move(key));
  }

  void NoticeMisnamed(const Object* pod, bool present) {
    const Object* set = pod != nullptr && !memories_.empty() ? cache_.ControllerOf<StatefulSet>(*pod) : nullptr;
    if (set == nullptr || HasNameOf(*set, *pod)) return;
    const auto memory = memories_.find(set->key().path);
    if (memory == memories_.end()) return;
    if (present) {
      memory->second.misnamed.insert(pod);
    } else {
      memory->second.misnamed.erase(pod);
    }
    queue_.Add(set->key());
  }

  void NoticePod(const Delta& delta) {
    const Object& pod = delta.object();
    if (const std::optional<OrdinalName> name = ParseOrdinalName(pod.name)) {
      const std::string path = PathOf(pod.namespace_name, name->stem);
      if (delta.after != nullptr) {
        pods_[path].insert_or_assign(name->ordinal, StatefulPod(pod));
      } else {
        Forget(pods_, path, name->ordinal);
      }
      NoticeOrdinal(pod.namespace_name, name->stem, name->ordinal, ChangesPodForSet(delta));
    }
    NoticeMisnamed(delta.before, false);
    NoticeMisnamed(delta.after, true);
  }

  void NoticeClaim(const Delta& delta) {
    const Object& claim = delta.object();
    const std::optional<OrdinalName> name = ParseOrdinalName(claim.name);
    if (!name) return;
    const std::string path = PathOf(claim.namespace_name, name->stem);
    if (delta.after == nullptr) {
      Forget(claims_, path, name->ordinal);
    } else if (delta.before == nullptr) {
      claims_[path][name->ordinal] = &claim;
    } else if (delta.before->owners == claim.owners && delta.before->terminating == claim.terminating) {
      return;
    }
    // The template's name may end at any dash.
    for (size_t dash = name->stem.find('-'); dash != std::string_view::npos; dash = name->stem.find('-', dash + 1)) {
      NoticeOrdinal(claim.namespace_name, name->stem.substr(dash + 1), name->ordinal, true);
    }
  }

  // Marks the pods that are the set's, and plans adoptions and releases. Unlike a ReplicaSet, it adopts a pod that has
  // ended too, since it needs the name.
  static void ClaimPods(const SetState<StatefulSet>& state, const Memory& memory, StatefulPods& pods,
                        std::vector<Action>& corrections) {
    const meta::v1::ObjectMeta& set = state.set.metadata();
    const Result<api::LabelSelector> selector = api::LabelSelector::From(state.set.spec().selector());
    if (!selector.ok()) return;
    const meta::v1::OwnerReference reference = ControlledBy(state.set);
    const auto is_controlled = [&](const Object& pod) {
      return pod.controller() && pod.controller()->uid == set.uid();
    };
    for (const int64_t ordinal : memory.summary.touched()) {
      const auto found = pods.find(ordinal);
      if (found == pods.end()) continue;
      StatefulPod& entry = found->second;
      const Object& pod = *entry.object;
      // A change to the pod clears the mark, and a set's selector cannot change.
      entry.owned = is_controlled(pod) && (entry.owned || selector->Matches(pod.meta()));
      if (entry.owned || state.leaving) continue;
      if (is_controlled(pod)) {
        corrections.push_back(ReleaseDependent(pod, reference, "it no longer matches " + selector->Text()));
      } else if (pod.controller() == nullptr && !pod.terminating && selector->Matches(pod.meta())) {
        corrections.push_back(AdoptDependent(pod, reference, *selector));
      }
    }
    if (state.leaving) return;
    for (const Object* pod : memory.misnamed) {
      corrections.push_back(ReleaseDependent(*pod, reference, "its name is not one of the set's"));
    }
  }

  const Cache& cache_;
  WorkQueue& queue_;
  const int64_t max_replicas_;
  SetLister<StatefulSet> sets_;
  ByStem<StatefulPods> pods_;
  ByStem<StatefulClaims> claims_;
  std::map<std::string, Memory> memories_;  // By path.
};

}  // namespace

std::unique_ptr<Controller> MakeStatefulSetController(const Context& context) {
  return std::make_unique<StatefulSetController>(context);
}

}  // namespace skiff::controllers
