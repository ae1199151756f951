#pragma once

#include <string>

#include "api/json.h"
#include "apiserver/registry/strategy.h"

// The object in a request's body.
namespace skiff::apiserver {

// Whether bodies of this type follow the rules for custom objects. `strategy` is null for a subresource's own type.
inline bool TreatedAsCustom(const api::Type& type, const Strategy* strategy) {
  return type.unstructured() && (strategy == nullptr || !strategy->traits().typed_in_kubernetes);
}

// Refuses, warns of or ignores unknown and repeated fields, as the call asks.
Result<> ReportFieldWarnings(Call& call, const api::Type& type, const api::FieldWarnings& warnings);

// The whole object in the body, as canonical bytes.
Result<std::string> DecodeObject(Call& call, const api::Type& type, const Strategy* strategy = nullptr);

}  // namespace skiff::apiserver
