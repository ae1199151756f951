#pragma once

#include "apiserver/registry/registry.h"

namespace skiff::apiserver {

// Makes rollbacks and applies get along, and warns where an apply loses something. Does nothing without the fixes.
void InstallApplyAids(Registry& registry);

}  // namespace skiff::apiserver
