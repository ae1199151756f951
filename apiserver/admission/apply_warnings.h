#pragma once

#include "apiserver/registry/strategy.h"

namespace skiff::apiserver {

// Whether the change is to an existing object, beyond its status and scale, that has not opted out of skiff's fixes.
bool UpdatesWithFixes(const Change& change);

// Whether a change to an existing object is a client's apply: it writes a new last-applied, or says that it is one.
bool IsClientSideApply(const Change& change);

inline bool IsApply(const Change& change) {
  return change.call.request.format == client::BodyFormat::kApply || IsClientSideApply(change);
}

// For an apply to an existing object. Kubernetes loses the same things, and says nothing.
void WarnOfApplyLosses(const Change& change);

}  // namespace skiff::apiserver
