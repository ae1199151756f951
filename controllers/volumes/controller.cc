#include "controllers/volumes/controller.h"

#include <algorithm>
#include <functional>
#include <map>
#include <memory>
#include <set>
#include <utility>

#include "api/storage_class.h"
#include "controllers/scheduling/volume_index.h"
#include "controllers/volumes/attributes_classes.h"
#include "controllers/volumes/plan.h"
#include "proto/core/v1/node.pb.h"

namespace skiff::controllers {
namespace volumes {
namespace {

using Claim = core::v1::PersistentVolumeClaim;
using PersistentVolume = core::v1::PersistentVolume;
using storage::v1::StorageClass;

// Objects by some name that they mention.
class MentionIndex {
 public:
  void Add(std::string_view name, const Object& object) { keys_[std::string(name)].insert(object.key()); }

  void Remove(std::string_view name, const Object& object) {
    const auto found = keys_.find(name);
    if (found == keys_.end()) return;
    found->second.erase(object.key());
    if (found->second.empty()) keys_.erase(found);
  }

  const std::set<Key>& Find(std::string_view name) const {
    static const std::set<Key> none;
    const auto found = keys_.find(name);
    return found == keys_.end() ? none : found->second;
  }

 private:
  std::map<std::string, std::set<Key>, std::less<>> keys_;
};

Key ClaimKey(std::string path) { return {&api::ResourceOf<Claim>(), std::move(path)}; }

// Its keys are claims, volumes, attributes classes, pods with ephemeral volumes, and storage classes whose available
// volumes are to be offered to the claims that wait.
class VolumesController final : public Controller {
 public:
  explicit VolumesController(const Context& context) : cache_(context.cache), queue_(context.queue) {}

  void Notice(const Delta& delta) override {
    const Object& object = delta.object();
    attributes_classes_.Notice(delta, queue_);
    if (object.Is<core::v1::Pod>()) {
      NoticePod(delta);
    } else if (object.Is<Claim>()) {
      NoticeClaim(delta);
    } else if (object.Is<PersistentVolume>()) {
      NoticeVolume(delta);
    } else if (object.Is<StorageClass>()) {
      NoticeClass(delta);
    }
  }

  Plan Reconcile(const Key& key, Time now) override {
    if (key.resource == &api::ResourceOf<StorageClass>()) {
      OfferVolumes(key.name());
      return {};
    }
    const Object* object = cache_.Find(key);
    if (object == nullptr) return {};
    if (object->Is<storage::v1::VolumeAttributesClass>()) return PlanAttributesClass(*object, cache_);
    if (object->Is<Claim>()) return PlanClaim(FactsOf(*object), now);
    if (object->Is<core::v1::Pod>()) return PlanEphemeralClaims(object->Decode<core::v1::Pod>(), cache_);
    const PersistentVolume& volume = *volumes_.Find(object->name);
    const Object* found = cache_.Find(ClaimKey(ClaimPathOf(volume)));
    if (found == nullptr) return PlanVolume(volume, nullptr, now);
    const auto claim = found->Decode<Claim>();
    return PlanVolume(volume, &claim, now);
  }

 private:
  // A pod's volumes never change, so only its coming and going matter.
  void NoticePod(const Delta& delta) {
    const Object& pod = delta.object();
    if (delta.before != nullptr && delta.after != nullptr && !pod.terminating) return;
    for (const PodClaim& claim : ClaimsOfPod(pod)) {
      const std::string path = PathOf(pod.namespace_name, claim.name);
      if (delta.before == nullptr) {
        users_.Add(path, pod);
        if (claim.ephemeral) queue_.Add(pod.key());
        continue;
      }
      if (delta.after == nullptr) users_.Remove(path, pod);
      const Object* used = cache_.Find(ClaimKey(path));
      if (used != nullptr && used->terminating) queue_.Add(used->key());
    }
  }

  void NoticeClass(const Delta& delta) {
    QueueAll(waiting_claims_.Find(delta.object().name));
    default_classes_.erase(&delta.object());
    if (delta.after == nullptr || api::DefaultStorageClassName({&delta.after->bytes, 1}).empty()) return;
    default_classes_.insert(delta.after);
    QueueAll(waiting_claims_.Find(""));
  }

  void NoticeClaim(const Delta& delta) {
    const Key key = delta.object().key();
    bool waits = false;
    if (delta.before != nullptr) {
      const auto claim = delta.before->Decode<Claim>();
      const auto [index, name] = IndexEntryOf(claim);
      index->Remove(name, *delta.before);
    }
    if (delta.after != nullptr) {
      const auto claim = delta.after->Decode<Claim>();
      const auto [index, name] = IndexEntryOf(claim);
      index->Add(name, *delta.after);
      waits = claim.spec().volume_name().empty();
      queue_.Add(key);
    } else {
      for (const Key& user : users_.Find(key.path)) queue_.Add(user);  // An ephemeral claim is made again.
    }
    const std::vector<std::string> volumes = volumes_.VolumesOf(key.path);
    if (!waits) volumes_.Forget(key.path);
    for (const std::string& name : volumes) QueueVolume(name);
  }

  std::pair<MentionIndex*, std::string_view> IndexEntryOf(const Claim& claim) {
    if (claim.spec().volume_name().empty()) return {&waiting_claims_, StorageClassNameOf(claim)};
    return {&claims_by_volume_, claim.spec().volume_name()};
  }

  void NoticeVolume(const Delta& delta) {
    const std::string_view name = delta.object().name;
    const std::string held_for(volumes_.ClaimOf(name));
    volumes_.Notice(delta);
    for (const std::string_view path : {std::string_view(held_for), volumes_.ClaimOf(name)}) {
      if (!path.empty()) queue_.Add(ClaimKey(std::string(path)));
    }
    QueueAll(claims_by_volume_.Find(name));
    if (delta.after != nullptr) QueueVolume(name);
  }

  void QueueVolume(std::string_view name) {
    queue_.Add(KeyFor<PersistentVolume>("", name));
    if (volumes_.ClaimOf(name).empty()) queue_.Add(KeyFor<StorageClass>("", StorageClassNameOf(*volumes_.Find(name))));
  }

  void QueueAll(const std::set<Key>& keys) {
    for (const Key& key : keys) queue_.Add(key);
  }

  // Wakes only the claims that get a volume, so that one more volume does not cost a pass over all that wait.
  void OfferVolumes(std::string_view class_name) {
    const std::optional<StorageClass> storage_class = FindClass(class_name);
    if (storage_class && WaitsForFirstConsumer(*storage_class)) return;
    for (const Key& key : waiting_claims_.Find(class_name)) {
      if (!volumes_.HasAvailable(class_name)) break;
      if (ChooseVolume(cache_.Find(key)->Decode<Claim>(), /*may_take=*/true) != nullptr) queue_.Add(key);
    }
  }

  // Many claims are reconciled at once, so the choice must count before it is written.
  const PersistentVolume* ChooseVolume(const Claim& claim, bool may_take) {
    const PersistentVolume* volume = volumes_.FindReserved(claim);
    if (volume != nullptr || !may_take || claim.metadata().has_deletion_timestamp()) return volume;
    volume = volumes_.FindAvailable(claim);
    if (volume != nullptr) volumes_.Assume(*volume, claim);
    return volume;
  }

  ClaimFacts FactsOf(const Object& object) {
    ClaimFacts facts{.claim = object.Decode<Claim>()};
    const Claim& claim = facts.claim;
    facts.storage_class = FindClass(StorageClassNameOf(claim));
    facts.in_use = object.terminating && IsInUse(object);
    if (!claim.spec().volume_name().empty()) {
      facts.volume = volumes_.Find(claim.spec().volume_name());
      return facts;
    }
    // Of a class that waits for a consumer, the scheduler chooses.
    facts.volume = ChooseVolume(claim, !facts.storage_class || !WaitsForFirstConsumer(*facts.storage_class));
    if (!claim.spec().has_storage_class_name()) facts.default_class = DefaultClassName();
    const std::string_view node = api::ValueOf(claim.metadata().annotations(), kSelectedNodeAnnotation);
    facts.selected_node_is_gone = !node.empty() && cache_.Find(KeyFor<core::v1::Node>("", node)) == nullptr;
    return facts;
  }

  // By a pod that has a node, even one that has finished. But a pod that has stopped and stays only for the sake of its
  // dependents must not hold on to its own ephemeral claim.
  bool IsInUse(const Object& claim) const {
    return std::ranges::any_of(users_.Find(claim.key().path), [&](const Key& key) {
      const Object& pod = *cache_.Find(key);
      const bool owns_it = claim.controller() != nullptr && claim.controller()->uid == pod.uid;
      const bool stopped = pod.terminating && pod.meta().Decode().deletion_grace_period_seconds() == 0;
      return pod.pod.bound && !(owns_it && stopped);
    });
  }

  std::optional<StorageClass> FindClass(std::string_view name) const {
    const Object* found = cache_.Find(KeyFor<StorageClass>("", name));
    return found != nullptr ? std::optional(found->Decode<StorageClass>()) : std::nullopt;
  }

  std::string DefaultClassName() const {
    std::vector<Bytes> classes;
    for (const Object* object : default_classes_) classes.push_back(object->bytes);
    return api::DefaultStorageClassName(classes);
  }

  const Cache& cache_;
  WorkQueue& queue_;
  VolumeIndex volumes_;
  AttributesClasses attributes_classes_;
  Cache::Objects default_classes_;  // Those that are marked so.
  MentionIndex waiting_claims_;     // Those that name no volume, by class.
  MentionIndex claims_by_volume_;
  MentionIndex users_;  // Pods, by the paths of their claims.
};

}  // namespace
}  // namespace volumes

std::unique_ptr<Controller> MakeVolumesController(const Context& context) {
  return std::make_unique<volumes::VolumesController>(context);
}

}  // namespace skiff::controllers
