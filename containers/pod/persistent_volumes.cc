#include "containers/pod/persistent_volumes.h"

namespace skiff::containers {

bool IsInDataFolder(const core::v1::PersistentVolume& volume) {
  const std::filesystem::path path = volume.spec().persistent_volume_source().host_path().path();
  return path.parent_path() == "/volumes" && path.filename().string().starts_with("pvc-");
}

std::filesystem::path DataPathOf(const Runtime& runtime, const core::v1::PersistentVolume& volume) {
  const core::v1::PersistentVolumeSource& source = volume.spec().persistent_volume_source();
  const std::filesystem::path path = source.has_local() ? source.local().path() : source.host_path().path();
  if (IsInDataFolder(volume)) return runtime.volumes_folder() / path.filename();
  return path.empty() ? path : "/" / path;
}

}  // namespace skiff::containers
