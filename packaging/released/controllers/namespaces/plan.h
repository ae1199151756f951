#pragma once

#include <span>

namespace skiff::controllers {

inline Plan PlanNamespaceDeletion(const core::v1::Namespace& doomed, std::span<const Object* const> objects, Time now) {
  return PlanNamespaceDeletion(doomed, NamespaceContents(objects), now);
}

}  // namespace skiff::controllers
