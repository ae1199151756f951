#pragma once

#include <string>
#include <string_view>

#include "api/json.h"
#include "api/resource.h"
#include "base/clock.h"
#include "proto/meta/v1/meta.pb.h"

// Who owns which field: metadata.managedFields, and server-side apply. `live` is empty when the object is new.
// Where a resource has a status subresource, writes to the object and to its status each own only their own half.
namespace skiff::api {

struct FieldManager {
  std::string name;
  std::string subresource;
  Time now;
};

// For any write but an apply. `metadata` is that of `requested`; its managedFields are brought up to date, starting
// from its own if the writer set or cleared them, and else from live's.
void RecordUpdate(const Resource& resource, std::string_view live, std::string_view requested,
                  const FieldManager& manager, meta::v1::ObjectMeta& metadata);

// The object that results, managedFields included and not yet defaulted. kConflict names each field and its owner.
// A field that the schema lacks is kBadRequest whatever the field validation, since nobody could own it.
Result<std::string> ServerSideApply(const Resource& resource, std::string_view live, const Json& configuration,
                                    const FieldManager& manager, bool force, FieldWarnings* warnings);

// Whether the object is live but for the times in its managedFields. A write that comes to no more than that, once it
// has been defaulted and admitted, changes nothing.
bool SameButForManagerTimes(std::string_view live, std::string_view object);

}  // namespace skiff::api
