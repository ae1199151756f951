#pragma once

#include <cstddef>

// What Kubernetes demands of the name of a field manager.
namespace skiff::api {

inline constexpr size_t kMaxManagerBytes = 128;

constexpr bool IsBarredFromManagerName(char c) { return static_cast<unsigned char>(c) < ' ' || c == 0x7f; }

}  // namespace skiff::api
