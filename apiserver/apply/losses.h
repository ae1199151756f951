#pragma once

#include "apiserver/registry/strategy.h"

namespace skiff::apiserver {

// Whether a change to an existing object is a client's apply: it writes a new last-applied, or says that it is one.
bool IsClientSideApply(const Change& change);

// For an apply to an existing object. Kubernetes loses the same things, and says nothing.
void WarnOfApplyLosses(const Change& change);

}  // namespace skiff::apiserver
