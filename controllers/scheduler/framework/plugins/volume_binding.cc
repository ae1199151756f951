// Each claim of a pod needs a volume that the node can reach: its own, an available one, or a new one.

#include "controllers/scheduler/framework/plugins/volume_binding.h"

#include "controllers/scheduling/node_affinity.h"

namespace skiff::controllers::scheduler {
namespace {

// Older volumes say where they are by labels, in which "__" separates several zones.
bool IsInVolumeZone(const core::v1::PersistentVolume& volume, const NodeInfo& node) {
  for (const char* key : {"topology.kubernetes.io/zone", "topology.kubernetes.io/region"}) {
    const std::string_view wanted = api::ValueOf(volume.metadata().labels(), key);
    if (wanted.empty()) continue;
    const std::string* own = node.Label(key);
    if (own != nullptr && fmt::format("__{}__", wanted).find(fmt::format("__{}__", *own)) == std::string::npos) {
      return false;
    }
  }
  return true;
}

bool CanReachVolume(const NodeInfo& node, const core::v1::PersistentVolume& volume) {
  const core::v1::VolumeNodeAffinity& affinity = volume.spec().node_affinity();
  return (!affinity.has_required() || MatchesNodeSelector(affinity.required(), node.node)) &&
         IsInVolumeZone(volume, node);
}

bool CanProvisionOn(const NodeInfo& node, const storage::v1::StorageClass& storage_class) {
  const auto has_label = [&](const core::v1::TopologySelectorLabelRequirement& wanted) {
    const std::string* value = node.Label(wanted.key());
    return value != nullptr && Contains(wanted.values(), *value);
  };
  const auto allows = [&](const core::v1::TopologySelectorTerm& term) {
    return !term.match_label_expressions().empty() && std::ranges::all_of(term.match_label_expressions(), has_label);
  };
  const auto& allowed = storage_class.allowed_topologies();
  return storage_class.provisioner() != kNoProvisioner && (allowed.empty() || std::ranges::any_of(allowed, allows));
}

class VolumeBinding final : public Filter {
 public:
  VolumeBinding(const IncomingPod& incoming, const ClusterState& state) : state_(state) {
    for (const PodClaim& claim : incoming.claims) {
      if (obstacle_.empty()) obstacle_ = Admit(claim, incoming.pod.metadata());
    }
    // The smaller claims choose first, so that they do not take what a larger one needs.
    std::ranges::stable_sort(delayed_, {}, [](const DelayedClaim& delayed) {
      return StorageOf(delayed.claim.spec().resources().requests());
    });
  }

  std::optional<Rejection> CheckPod() const override {
    if (obstacle_.empty()) return std::nullopt;
    return Unresolvable(kPodClaims, obstacle_);
  }

  std::optional<Rejection> CheckNode(const NodeInfo& node) const override {
    for (const Claim& claim : bound_) {
      const Volume* volume = state_.volumes().Find(claim.spec().volume_name());
      if (volume == nullptr) return Unresolvable(kVolumeSupply, "node(s) unavailable because a claim's volume is gone");
      if (!CanReachVolume(node, *volume))
        return Unresolvable(kVolumeSupply, "node(s) had volume node affinity conflict");
    }
    if (MatchDelayedClaims(node)) return std::nullopt;
    return Unresolvable(kVolumeSupply, "node(s) didn't find available persistent volumes to bind");
  }

  std::vector<ClaimBinding> PendingBindings(const NodeInfo& node) const {
    const std::vector<const Volume*> volumes = MatchDelayedClaims(node).value();
    std::vector<ClaimBinding> pending;
    for (size_t i = 0; i < delayed_.size(); ++i) pending.push_back({delayed_[i].claim, volumes[i]});
    for (const Claim& claim : bound_) {
      if (claim.status().phase() != "Bound")
        pending.push_back({claim, state_.volumes().Find(claim.spec().volume_name())});
    }
    return pending;
  }

 private:
  using Claim = core::v1::PersistentVolumeClaim;
  using Volume = core::v1::PersistentVolume;

  // One that waits for its first consumer.
  struct DelayedClaim {
    Claim claim;
    storage::v1::StorageClass storage_class;
  };

  // Returns why the claim rules out every node, if it does.
  std::string Admit(const PodClaim& wanted, const meta::v1::ObjectMeta& pod) {
    const auto fault = [&](std::string_view what) {
      return fmt::format(R"(persistentvolumeclaim "{}" {})", wanted.name, what);
    };
    const Object* object = state_.cache().Find(KeyFor<Claim>(pod.namespace_(), wanted.name));
    if (object == nullptr) return fault(wanted.ephemeral ? "has not been made for the pod yet" : "not found");
    if (object->terminating) return fault("is being deleted");
    if (wanted.ephemeral && (object->controller() == nullptr || object->controller()->uid != pod.uid())) {
      return fault("was not made for this pod");
    }
    Claim claim = object->Decode<Claim>();
    if (claim.status().phase() == "Lost") return fault("has lost its volume");
    if (IsBindCompleted(claim) && !claim.spec().volume_name().empty()) {
      bound_.push_back(std::move(claim));
      return "";
    }
    const Object* of_class = state_.cache().Find(KeyFor<storage::v1::StorageClass>("", StorageClassNameOf(claim)));
    auto storage_class =
        of_class != nullptr ? of_class->Decode<storage::v1::StorageClass>() : storage::v1::StorageClass();
    if (!WaitsForFirstConsumer(storage_class) || !claim.spec().volume_name().empty()) {
      return "pod has unbound immediate PersistentVolumeClaims";
    }
    const auto same = [&](const DelayedClaim& other) { return other.claim.metadata().name() == wanted.name; };
    if (std::ranges::none_of(delayed_, same)) delayed_.push_back({std::move(claim), std::move(storage_class)});
    return "";
  }

  // For each delayed claim its volume, or null for a new one. Nothing if one of them can have neither on this node.
  std::optional<std::vector<const Volume*>> MatchDelayedClaims(const NodeInfo& node) const {
    std::vector<const Volume*> chosen;
    const auto usable = [&](const Volume& volume) {
      return !Contains(chosen, &volume) && CanReachVolume(node, volume);
    };
    for (const DelayedClaim& delayed : delayed_) {
      const std::string_view selected = api::ValueOf(delayed.claim.metadata().annotations(), kSelectedNodeAnnotation);
      if (!selected.empty() && selected != node.name()) return std::nullopt;
      const Volume* volume = state_.volumes().FindReserved(delayed.claim);
      if (volume == nullptr && selected.empty()) volume = state_.volumes().FindAvailable(delayed.claim, usable);
      if (volume != nullptr ? !usable(*volume) : !CanProvisionOn(node, delayed.storage_class)) return std::nullopt;
      chosen.push_back(volume);
    }
    return chosen;
  }

  const ClusterState& state_;
  std::string obstacle_;
  std::vector<Claim> bound_;
  std::vector<DelayedClaim> delayed_;
};

}  // namespace

std::unique_ptr<Filter> VolumeBindingFilter(const IncomingPod& incoming, const ClusterState& state) {
  if (incoming.claims.empty()) return nullptr;
  return std::make_unique<VolumeBinding>(incoming, state);
}

std::vector<ClaimBinding> PendingClaimBindings(const IncomingPod& incoming, const ClusterState& state,
                                               const NodeInfo& node) {
  return VolumeBinding(incoming, state).PendingBindings(node);
}

}  // namespace skiff::controllers::scheduler
