#pragma once

#include "controllers/volumes/plan.h"

// The provisioner node.skiff/volumes. It makes only objects, to which the container node gives folders.
namespace skiff::controllers::volumes {

inline constexpr char kProvisionedByAnnotation[] = "pv.kubernetes.io/provisioned-by";

bool IsProvisionedBySkiff(const core::v1::PersistentVolume& volume);

// For a claim that no volume suits. Marks it for its class's provisioner, and makes the volume if that is skiff.
Plan PlanProvisioning(ClaimFacts facts);
// For a bound claim that asks for more than it has.
Plan PlanExpansion(const ClaimFacts& facts);

}  // namespace skiff::controllers::volumes
