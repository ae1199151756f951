#include "client/request.h"

namespace skiff::client {

std::string_view VerbName(Verb verb) {
  constexpr std::string_view kNames[] = {"get",    "list",  "watch",  "create",
                                         "update", "patch", "delete", "deletecollection"};
  return kNames[static_cast<size_t>(verb)];
}

std::string_view EventTypeName(EventType type) {
  constexpr std::string_view kNames[] = {"ADDED", "MODIFIED", "DELETED", "BOOKMARK"};
  return kNames[static_cast<size_t>(type)];
}

}  // namespace skiff::client
