#pragma once

#include <memory>
#include <string>

#include "api/json.h"

namespace skiff::apiserver {

// What discovery says of an API that an extension server serves.
struct AggregatedVersion {
  std::string group;
  std::string version;
  int group_priority = 0;
  int version_priority = 0;
  std::shared_ptr<const api::Json> resource_list;  // An APIResourceList. Null if the server does not answer.
  bool has_openapi = false;
};

// Its entry in an APIGroupDiscoveryList.
api::JsonObject VersionDiscoveryOf(const AggregatedVersion& version);

}  // namespace skiff::apiserver
