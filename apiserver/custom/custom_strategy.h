#pragma once

#include <map>
#include <memory>
#include <string>

#include "apiserver/custom/conversion.h"
#include "apiserver/custom/schema.h"

namespace skiff::apiserver {

// What all the versions of one definition share.
struct CustomVersions {
  std::map<std::string, StructuralSchema, std::less<>> structures;  // By apiVersion.
  std::string storage_api_version;
  // An object written after this has been pruned and defaulted by these very schemas.
  storage::Revision defined_at = 0;
  VersionConverter converter;
};

// For one version of a custom resource. `scale` is its subresources.scale, or null.
std::shared_ptr<const Strategy> CustomStrategy(std::shared_ptr<const CustomVersions> versions, std::string api_version,
                                               const api::Json& scale);

}  // namespace skiff::apiserver
