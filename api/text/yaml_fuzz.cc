#include <cstddef>
#include <cstdint>
#include <string_view>

#include "api/testing/invariants.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  namespace api = skiff::api;
  const std::string_view text(reinterpret_cast<const char*>(data), size);
  api::HoldsForYamlText(text).value();
  return 0;
}
