#pragma once

#include "api/json.h"
#include "api/type.h"

// A patch of the wrong shape is kBadRequest; one that does not fit the document is kInvalid.
namespace skiff::api {

// RFC 6902.
Result<Json> ApplyJsonPatch(Json document, const Json& patch);
// RFC 7386.
Json ApplyMergePatch(Json document, const Json& patch);
Result<Json> ApplyStrategicPatch(const Type& type, Json document, const Json& patch);

}  // namespace skiff::api
