#include <cstddef>
#include <cstdint>
#include <string_view>

#include "api/testing/invariants.h"

// The first byte picks the kind.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  namespace api = skiff::api;
  if (size == 0) return 0;
  const api::Resource& resource = api::BuiltinResources()[data[0] % api::BuiltinResources().size()];
  api::HoldsForWireBytes(resource.type, std::string_view(reinterpret_cast<const char*>(data) + 1, size - 1)).value();
  return 0;
}
