#include <cstddef>
#include <cstdint>
#include <string_view>

#include "api/quantity.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  namespace api = skiff::api;
  const std::string_view text(reinterpret_cast<const char*>(data), size);
  const skiff::Result<std::string> canonical = api::CanonicalQuantity(text);
  if (!canonical.ok()) return 0;
  if (api::CanonicalQuantity(*canonical).value() != *canonical) skiff::Fatal("a canonical quantity changed");
  if (api::MilliValue(*canonical).value() != api::MilliValue(text).value()) skiff::Fatal("a quantity lost its value");
  return 0;
}
