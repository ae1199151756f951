#include "containers/volume_controller.h"

#include <system_error>
#include <utility>

#include "base/text.h"
#include "containers/engine/folders.h"
#include "containers/pod/persistent_volumes.h"
#include "controllers/volumes/provisioner.h"

namespace skiff::containers {
namespace {

constexpr char kDataFinalizer[] = "node.skiff/delete-data";

// Besides a provisioner's own volumes, Kubernetes deletes only host paths below /tmp.
bool IsDataToBeDeleted(const core::v1::PersistentVolume& volume) {
  if (volume.spec().persistent_volume_reclaim_policy() != "Delete" || volume.spec().claim_ref().uid().empty())
    return false;
  if (IsInDataFolder(volume)) return true;
  if (volume.metadata().annotations().contains(controllers::volumes::kProvisionedByAnnotation)) return false;
  std::error_code ignored;
  const std::string& path = volume.spec().persistent_volume_source().host_path().path();
  const std::string resolved = std::filesystem::weakly_canonical(path, ignored);
  return path.starts_with("/tmp/") && resolved.starts_with("/tmp/") && resolved != "/tmp/";
}

}  // namespace

VolumeController::VolumeController(controllers::Context context, const NodeState& node)
    : context_(std::move(context)), node_(node) {}

void VolumeController::Notice(const controllers::Delta& delta) {
  if (delta.object().Is<core::v1::PersistentVolume>()) context_.queue.Add(delta.object().key());
}

controllers::Plan VolumeController::Reconcile(const controllers::Key& key, Time now) {
  const controllers::Object* object = context_.cache.Find(key);
  if (object == nullptr || node_.stopping) return {};
  auto volume = object->Decode<core::v1::PersistentVolume>();
  const bool held = Contains(volume.metadata().finalizers(), kDataFinalizer);
  const bool wanted = IsDataToBeDeleted(volume);
  if (wanted && !held && !object->terminating) {
    volume.mutable_metadata()->add_finalizers(kDataFinalizer);
    return controllers::PlanOf(controllers::Update(volume, "its data must be removed before it goes"));
  }
  if (!held) return {};
  controllers::Plan release =
      controllers::PlanOf(controllers::RemoveFinalizer(*object, kDataFinalizer, "it has no data to remove"));
  if (!wanted) return release;
  if (!object->terminating || volume.status().phase() == "Bound") return {};
  const Result<> removed = RemoveFolder(node_.runtime, DataPathOf(node_.runtime, volume));
  if (removed.ok()) return release;
  return {.events = {controllers::WarningEvent("VolumeFailedDelete", removed.error().message)},
          .again_at = now + std::chrono::seconds(10)};
}

}  // namespace skiff::containers
