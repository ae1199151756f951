#pragma once

#include <string_view>

namespace skiff::client {

// Of a HOST:PORT.
inline bool IsLoopback(std::string_view address) {
  return address.starts_with("127.") || address.starts_with("[::1]") || address.starts_with("localhost:");
}

}  // namespace skiff::client
