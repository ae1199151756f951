#include <cstddef>
#include <cstdint>
#include <string_view>

#include "api/testing/invariants.h"
#include "proto/apps/v1/deployment.pb.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  namespace api = skiff::api;
  const std::string_view text(reinterpret_cast<const char*>(data), size);
  api::HoldsForPatches(api::ResourceOf<skiff::apps::v1::Deployment>(), text).value();
  api::HoldsForPatches({.type = api::TypeNamed("apps/v1", "Widget")}, text).value();
  return 0;
}
