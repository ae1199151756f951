#pragma once

#include <string_view>

#include "api/resource.h"
#include "base/result.h"

// What must hold for any input at all, refused or not. The fuzzers and the seeded tests share these; an error says
// which promise was broken.
namespace skiff::api {

Result<> HoldsForJsonText(std::string_view text);
Result<> HoldsForYamlText(std::string_view text);
Result<> HoldsForWireBytes(const Type& type, std::string_view bytes);
// The text is a JSON list: an object, and then values to use on it as every kind of patch and as an apply.
Result<> HoldsForPatches(const Resource& resource, std::string_view text);

}  // namespace skiff::api
