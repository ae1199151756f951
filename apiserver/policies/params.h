#pragma once

#include <string_view>
#include <vector>

#include "api/json.h"
#include "apiserver/registry/registry.h"
#include "proto/admissionregistration/v1/policies.pb.h"

// The objects that a binding gives its policy as `params`.
namespace skiff::apiserver {

// Null if no stored kind is served under this name.
KindPtr FindParamKind(const Catalog& catalog, const admissionregistration::v1::ParamKind& wanted);

// In the order of their names. `request_namespace` stands in where the reference names none. None is an error unless
// the reference allows it.
Result<std::vector<api::Json>> CollectParams(const Registry& registry, const Kind& kind,
                                             const admissionregistration::v1::ParamRef& reference,
                                             std::string_view request_namespace);

}  // namespace skiff::apiserver
