#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/text.h"
#include "controllers/runner/plan.h"

namespace skiff::controllers::volumes {

// Lifts the finalizer from a deleted claim or volume that nothing uses. Admission adds it to new ones, and this to
// those that were stored without.
template <typename T>
std::optional<Action> KeepProtection(const T& object, const std::string& finalizer, bool in_use,
                                     std::string_view user) {
  const bool deleted = object.metadata().has_deletion_timestamp();
  const bool has_it = Contains(object.metadata().finalizers(), finalizer);
  if (deleted ? !has_it || in_use : has_it) return std::nullopt;
  T updated = object;
  auto& finalizers = *updated.mutable_metadata()->mutable_finalizers();
  if (deleted) {
    finalizers.erase(std::find(finalizers.begin(), finalizers.end(), finalizer));
    return Update(updated, fmt::format("it is deleted, and no {} uses it", user));
  }
  *finalizers.Add() = finalizer;
  return Update(updated, fmt::format("it must not go while a {} uses it", user));
}

}  // namespace skiff::controllers::volumes
