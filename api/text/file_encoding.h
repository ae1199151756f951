#pragma once

#include <string>
#include <string_view>

#include "base/result.h"

namespace skiff::api {

// A saved file's text without its byte-order mark. UTF-16 is converted into `storage`.
Result<std::string_view> DecodeSavedText(std::string_view bytes, std::string& storage);

}  // namespace skiff::api
