#pragma once

#include "controllers/runner/cache.h"
#include "controllers/runner/plan.h"

namespace skiff::controllers {

// Deletes the object if no owner keeps it, drops its references to owners that are gone, and does what its own
// "orphan" or "foregroundDeletion" finalizer stands for.
//
// The cache is a true picture at one revision and UIDs are never reused, so an owner that it lacks is gone for good:
// there is no need to ask the server.
Plan PlanCollection(const Cache& cache, const Object& object);

// Whether some owner is of a kind or version that the cluster does not serve, and so cannot be judged yet.
bool HasOwnerOfUnknownKind(const Cache& cache, const Object& object);

}  // namespace skiff::controllers
