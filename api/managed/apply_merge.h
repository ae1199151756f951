#pragma once

#include "api/json.h"
#include "api/managed/field_set.h"
#include "api/schema.h"

// What server-side apply does to an object's content.
namespace skiff::api {

// Lays a configuration, whose lists repeat no key, over the object.
void MergeConfiguration(const Schema& schema, Json& object, const Json& configuration);

// Removes the fields that an applier held and that nobody holds now. An object in which nobody holds anything any more
// goes whole, with its defaults; as on Kubernetes, one that is left empty becomes null.
void PruneAbandoned(const Schema& root, Json& object, FieldSet held_before, FieldSet held_now);

}  // namespace skiff::api
