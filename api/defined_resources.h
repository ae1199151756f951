#pragma once

#include <string_view>
#include <vector>

#include "api/json.h"
#include "api/resource.h"
#include "api/schema.h"

// The resources that a CustomResourceDefinition adds. `content` is all of one but its metadata, and `version` an entry
// of its spec.versions.
namespace skiff::api {

ResourceId DefinedId(const Json& content, const Json& version);
Resource DefinedResource(const Json& content, const Json& version, SchemaPtr schema);
// Those that a stored definition serves, without their schemas, and with the preferred version first.
std::vector<Resource> ResourcesServedBy(std::string_view definition);

bool HasTrueCondition(const Json& content, std::string_view type);

// Kubernetes' order of preference: v2, v1, v1beta2, v1beta1, v1alpha1, then any other names alphabetically.
bool VersionPrecedes(std::string_view a, std::string_view b);

}  // namespace skiff::api
