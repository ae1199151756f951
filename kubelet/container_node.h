#pragma once

#include "proto/core/v1/node.pb.h"

namespace skiff::kubelet {

// The container node's osImage. It sends no heartbeats, so by this the control plane knows not to expect any.
inline constexpr char kContainerNodeImage[] = "skiff's container node";

inline bool IsContainerNode(const core::v1::NodeSystemInfo& info) {
  constexpr char kVersionInOlderData[] = "v1.34.0-skiff";
  return info.os_image() == kContainerNodeImage || info.kubelet_version() == kVersionInOlderData;
}

}  // namespace skiff::kubelet
