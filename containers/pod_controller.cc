#include "containers/pod_controller.h"

#include <utility>
#include <vector>

#include "containers/lister.h"
#include "kubelet/pod_phase.h"
#include "proto/core/v1/config.pb.h"
#include "proto/core/v1/node.pb.h"
#include "proto/core/v1/persistent_volume.pb.h"

namespace skiff::containers {
namespace {

// Null unless the object is a pod on this node.
std::shared_ptr<const core::v1::Pod> BoundPod(const controllers::Object* object) {
  if (object == nullptr || !object->Is<core::v1::Pod>()) return nullptr;
  auto pod = std::make_shared<const core::v1::Pod>(object->Decode<core::v1::Pod>());
  return pod->spec().node_name() == kNodeName ? pod : nullptr;
}

}  // namespace

// The Services are queued before any pod, whose containers expect their names and variables from the start.
PodController::PodController(controllers::Context context, NodeState& node)
    : context_(std::move(context)), node_(node) {
  node_.record = context_.record;
  node_.room_for = [this](const core::v1::Pod& pod) { return RoomFor(pod); };
  context_.queue.Add(references_key_);
}

void PodController::Notice(const controllers::Delta& delta) {
  const controllers::Object& object = delta.object();
  if (object.Is<core::v1::Pod>()) {
    context_.queue.Add(object.key());
    for (const controllers::Key& key : std::exchange(resizing_, {})) context_.queue.Add(key);
  } else if (object.Is<core::v1::Service>() || object.Is<discovery::v1::EndpointSlice>() ||
             object.Is<core::v1::ConfigMap>() || object.Is<core::v1::Secret>() ||
             object.Is<core::v1::ServiceAccount>() || object.Is<core::v1::PersistentVolumeClaim>()) {
    context_.queue.Add(references_key_);
  }
}

controllers::Plan PodController::Reconcile(const controllers::Key& key, Time now) {
  if (node_.stopping) return {};
  if (key == orphans_key_) {
    if (RemoveOrphans().ok()) return {};
    return {.again_at = now + std::chrono::seconds(1)};
  }
  if (key != references_key_) return ReconcilePod(key);
  node_.services = ListDecoded<core::v1::Service>(context_.cache);
  node_.slices = ListDecoded<discovery::v1::EndpointSlice>(context_.cache);
  WakeWorkers();
  return {};
}

void PodController::Resync(std::string_view uid) {
  if (const auto found = assignments_.find(uid); found != assignments_.end()) found->second.worker->Resync();
}

void PodController::ResyncAll() {
  for (const auto& [uid, assignment] : assignments_) assignment.worker->Resync();
  context_.enqueue(orphans_key_);
}

void PodController::Join() {
  WakeWorkers();
  fibers_.Join();
}

controllers::Plan PodController::ReconcilePod(const controllers::Key& key) {
  const std::shared_ptr<const core::v1::Pod> pod = BoundPod(context_.cache.Find(key));
  // An earlier pod of this name may still be stopping.
  for (const auto& [uid, assignment] : assignments_) {
    if (assignment.key == key)
      assignment.worker->Update(pod != nullptr && pod->metadata().uid() == uid ? pod : nullptr);
  }
  if (pod == nullptr) return {};
  if (!assignments_.contains(pod->metadata().uid())) StartWorker(key, pod);
  const std::shared_ptr<PodWorker> worker = assignments_.at(pod->metadata().uid()).worker;  // It may end meanwhile.
  return worker->Reconcile();
}

void PodController::StartWorker(const controllers::Key& key, const std::shared_ptr<const core::v1::Pod>& pod) {
  const auto worker = std::make_shared<PodWorker>(node_, pod, [this, key] { context_.enqueue(key); });
  assignments_.emplace(pod->metadata().uid(), Assignment{key, worker});
  fibers_.Spawn(*Loop::Current(), [this, key, worker, uid = pod->metadata().uid()] {
    worker->Run();
    assignments_.erase(uid);
    context_.enqueue(key);  // A restored snapshot may have brought the pod back.
  });
}

kubelet::NodeRoom PodController::RoomFor(const core::v1::Pod& pod) {
  resizing_.insert(controllers::KeyFor<core::v1::Pod>(pod.metadata().namespace_(), pod.metadata().name()));
  kubelet::NodeRoom room;
  if (const controllers::Object* node = context_.cache.Find(controllers::KeyFor<core::v1::Node>("", kNodeName)))
    room.allocatable = api::ResourceList(node->Decode<core::v1::Node>().status().allocatable());
  for (const auto& [uid, assignment] : assignments_) {
    const std::shared_ptr<const core::v1::Pod> other = BoundPod(context_.cache.FindUid(uid));
    if (other != nullptr && uid != pod.metadata().uid() && !kubelet::IsTerminal(other->status()))
      room.allocated_to_others += kubelet::AllocatedRequests(*other);
  }
  return room;
}

void PodController::WakeWorkers() {
  for (const auto& [uid, assignment] : assignments_) assignment.worker->Wake();
}

// A pod is in the cache before it has anything else, and has its worker until it has nothing.
Result<> PodController::RemoveOrphans() {
  const std::vector<std::string> owners = SKIFF_TRY(node_.runtime.Owners());
  for (const std::string& owner : owners) {
    if (owner.starts_with(kFolderOwnerPrefix)) continue;  // It may be at work. If not, its next run replaces it.
    if (owner == kGateway || assignments_.contains(owner) || BoundPod(context_.cache.FindUid(owner))) continue;
    SKIFF_TRY(node_.runtime.Remove(owner));
  }
  return {};
}

}  // namespace skiff::containers
