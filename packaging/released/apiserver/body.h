#pragma once

#include "apiserver/custom/definition.h"
#include "apiserver/custom/definition_strategy.h"
#include "apiserver/registry/decode.h"
#include "apiserver/verbs/patch.h"

namespace skiff::apiserver {

namespace released {

// These functions knew a definition by its type alone.
inline std::shared_ptr<const Strategy> StrategyOfBody(const api::Type& type) {
  return type.api_version == DefinitionResource().type.api_version ? DefinitionStrategy() : nullptr;
}

}  // namespace released

[[deprecated("use DecodeObject")]] inline Result<std::string> ReadBody(Call& call, const api::Type& type) {
  return DecodeObject(call, type, released::StrategyOfBody(type).get());
}

[[deprecated("use DecodePatch")]] inline Result<api::Json> ReadPatch(const client::Request& request,
                                                                     api::FieldWarnings& warnings) {
  Call call{.request = request};
  call.request.field_validation = client::FieldValidation::kWarn;
  Result<api::Json> patch = DecodePatch(call, {});
  warnings.insert(warnings.end(), call.warnings.begin(), call.warnings.end());
  return patch;
}

[[deprecated("use ApplyPatch")]] inline Result<std::string> Patched(Call& call, const api::Type& type,
                                                                    std::string_view live, const api::Json& patch) {
  return ApplyPatch(call, type, live, patch, released::StrategyOfBody(type).get());
}

}  // namespace skiff::apiserver
