#pragma once

#include <span>
#include <string_view>

namespace skiff::apiserver {

// What `kubectl explain` says of a message's field, or of the message itself where `field` is empty. One without a
// message holds for the field of that name in any.
struct FieldDescription {
  std::string_view message;
  std::string_view field;
  std::string_view text;
};

std::span<const FieldDescription> FieldDescriptions();

// Empty if there is none.
std::string_view OpenApiDescription(std::string_view message, std::string_view field);

}  // namespace skiff::apiserver
