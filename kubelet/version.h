#pragma once

namespace skiff::kubelet {

// The container node's kubeletVersion. It sends no heartbeats, so by this the control plane knows not to expect any.
inline constexpr char kContainerNodeVersion[] = "v1.34.0-skiff";

}  // namespace skiff::kubelet
