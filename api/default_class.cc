#include "api/default_class.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "api/object.h"

namespace skiff::api {

std::string DefaultClassName(std::span<const Bytes> classes, std::initializer_list<std::string_view> annotations) {
  std::optional<std::pair<int64_t, std::string>> first;  // By the negated time of creation, and then by name.
  for (const Bytes& bytes : classes) {
    const meta::v1::ObjectMeta metadata = MetaView(*bytes).Decode();
    const auto is_true = [&](std::string_view key) { return ValueOf(metadata.annotations(), key) == "true"; };
    if (std::ranges::none_of(annotations, is_true)) continue;
    std::pair rank(-metadata.creation_timestamp().seconds(), metadata.name());
    if (!first || rank < *first) first = std::move(rank);
  }
  return first ? first->second : "";
}

}  // namespace skiff::api
