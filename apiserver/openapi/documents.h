#pragma once

#include <string>

#include "api/json.h"
#include "apiserver/registry/catalog.h"

namespace skiff::apiserver {

// "/api/v1" or "/apis/apps/v1".
std::string GroupVersionPath(const api::ResourceId& id);

// The kinds' paths and schemas.
api::Json OpenApiV3Document(const Kinds& kinds);
// Their schemas alone.
api::Json OpenApiV2Document(const Kinds& kinds);

}  // namespace skiff::apiserver
