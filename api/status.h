#pragma once

#include <string_view>
#include <vector>

#include "api/resource.h"
#include "base/error.h"
#include "proto/meta/v1/protocol.pb.h"

// Errors in Kubernetes' words, and as Status objects.
namespace skiff::api {

meta::v1::Status ToStatus(const Error& error);
Error FromStatus(const meta::v1::Status& status);

Error NotFound(const ResourceId& resource, std::string_view name);
Error AlreadyExists(const ResourceId& resource, std::string_view name);
Error Conflict(const ResourceId& resource, std::string_view name, std::string_view why);
Error Forbidden(const ResourceId& resource, std::string_view name, std::string_view why);
Error Invalid(std::string_view group, std::string_view kind, std::string_view name, std::vector<Cause> causes);

}  // namespace skiff::api
