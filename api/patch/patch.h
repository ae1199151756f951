#pragma once

#include "api/json.h"
#include "api/type.h"

// A patch of the wrong shape is kBadRequest; one that does not fit the document is kInvalid.
namespace skiff::api {

// A JSON patch past either limit is kRequestEntityTooLarge.
inline constexpr size_t kMaxPatchOperations = 10'000;
inline constexpr size_t kMaxPatchCopyBytes = 3 << 20;

// RFC 6902, as lenient as Kubernetes is: a member that is absent reads as null and can be replaced, and a negative
// index counts from the end.
Result<Json> ApplyJsonPatch(Json document, const Json& patch);
// RFC 7386.
Json ApplyMergePatch(Json document, const Json& patch);
Result<Json> ApplyStrategicPatch(const Type& type, Json document, const Json& patch);

}  // namespace skiff::api
