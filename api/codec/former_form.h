#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "api/type.h"

namespace skiff::api {

// Where an object keeps its former content, if not all of that fits its kind's message.
inline constexpr char kFormerContentAnnotation[] = "storage.skiff/former-content";

// The canonical bytes of an object that was stored as an Unstructured, before its kind had a message. Nothing for any
// other object.
std::optional<std::string> FromFormerForm(const Type& type, std::string_view stored);

}  // namespace skiff::api
