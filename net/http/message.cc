#include "net/http/message.h"

#include "base/text.h"

namespace skiff::net {

std::string_view Header(const Fields& headers, std::string_view name) {
  for (const auto& [key, value] : headers) {
    if (EqualIgnoringCase(key, name)) return value;
  }
  return {};
}

bool HeaderHasToken(const Fields& headers, std::string_view name, std::string_view token) {
  for (const auto& [key, value] : headers) {
    if (!EqualIgnoringCase(key, name)) continue;
    for (const std::string_view item : Split(value, ',')) {
      if (EqualIgnoringCase(Trim(item), token)) return true;
    }
  }
  return false;
}

std::optional<std::string_view> Parameter(const Fields& query, std::string_view name) {
  for (const auto& [key, value] : query) {
    if (key == name) return value;
  }
  return std::nullopt;
}

}  // namespace skiff::net
