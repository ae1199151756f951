#pragma once

#include <string>
#include <string_view>

#include "api/json.h"
#include "apiserver/registry/registry.h"

namespace skiff::apiserver {

// A JSON, merge or strategic merge patch. Passes an apply patch on to ApplyObject.
Result<client::Response> PatchObject(Registry& registry, Call& call, const Kind& kind);

// The document in the body of a patch or an apply to an object of this type.
Result<api::Json> DecodePatch(Call& call, const api::Type& type);

// `live` with that document applied as the call's kind of patch. `strategy` is null for a subresource's own type.
Result<std::string> ApplyPatch(Call& call, const api::Type& type, std::string_view live, const api::Json& patch,
                               const Strategy* strategy = nullptr);

}  // namespace skiff::apiserver
