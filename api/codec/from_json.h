#pragma once

#include <string>
#include <string_view>

#include "api/json.h"
#include "api/type.h"

namespace skiff::api {

// As FromJsonText, for an application/json body: UTF-8 without a byte-order mark.
Result<std::string> FromJsonBody(const Type& type, std::string_view body, FieldWarnings* warnings = nullptr);

}  // namespace skiff::api
