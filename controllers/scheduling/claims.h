#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "api/resource_list.h"
#include "controllers/runner/plan.h"
#include "proto/core/v1/claim.pb.h"
#include "proto/core/v1/persistent_volume.pb.h"
#include "proto/storage/v1/storage.pb.h"

// What the scheduler and the volumes controller tell each other through claims and volumes.
namespace skiff::controllers {

inline constexpr char kSelectedNodeAnnotation[] = "volume.kubernetes.io/selected-node";
inline constexpr char kBindCompletedAnnotation[] = "pv.kubernetes.io/bind-completed";
inline constexpr char kBoundByControllerAnnotation[] = "pv.kubernetes.io/bound-by-controller";
inline constexpr std::string_view kNoProvisioner = "kubernetes.io/no-provisioner";

struct PodClaim {
  std::string name;
  bool ephemeral = false;  // It is made for the pod, and named after it.
};

// Read from the pod's bytes, without decoding it.
std::vector<PodClaim> ClaimsOfPod(const Object& pod);
std::string EphemeralClaimName(std::string_view pod, std::string_view volume);

// Empty for no class.
std::string_view StorageClassNameOf(const core::v1::PersistentVolumeClaim& claim);
std::string_view StorageClassNameOf(const core::v1::PersistentVolume& volume);
bool WaitsForFirstConsumer(const storage::v1::StorageClass& storage_class);
bool IsBindCompleted(const core::v1::PersistentVolumeClaim& claim);

// "NAMESPACE/NAME" of the claim that the volume refers to. Empty if there is none.
std::string ClaimPathOf(const core::v1::PersistentVolume& volume);
// A reference without a UID stands for any claim of that name.
bool RefersToClaim(const core::v1::PersistentVolume& volume, const core::v1::PersistentVolumeClaim& claim);
// The first half of a binding: the volume's reference to the claim.
Action BindVolumeToClaim(core::v1::PersistentVolume volume, const core::v1::PersistentVolumeClaim& claim);
core::v1::ObjectReference ReferenceToClaim(const core::v1::PersistentVolumeClaim& claim);

api::ResourceQuantity StorageOf(const api::QuantityMap& resources);
// Why the volume cannot serve the claim, whatever its class and labels and whoever holds it. Empty if it can.
std::string_view VolumeMismatch(const core::v1::PersistentVolume& volume, const core::v1::PersistentVolumeClaim& claim);

}  // namespace skiff::controllers
