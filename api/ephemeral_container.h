#pragma once

#include <tuple>

#include "proto/core/v1/container.pb.h"

namespace skiff::api {

// The two messages have the same fields under the same numbers.
inline core::v1::Container AsContainer(const core::v1::EphemeralContainer& ephemeral) {
  core::v1::Container container;
  std::ignore = container.ParseFromString(ephemeral.ephemeral_container_common().SerializeAsString());
  return container;
}

}  // namespace skiff::api
