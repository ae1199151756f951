#pragma once

#include <functional>

#include "api/json.h"
#include "apiserver/registry/registry.h"

// The verbs that write an object. Each works out what the object should become, and hands that to
// apiserver/verbs/pipeline.h.
namespace skiff::apiserver {

Result<client::Response> CreateObject(Registry& registry, Call& call, const Kind& kind);
Result<client::Response> UpdateObject(Registry& registry, Call& call, const Kind& kind);
Result<client::Response> PatchObject(Registry& registry, Call& call, const Kind& kind);
Result<client::Response> ApplyObject(Registry& registry, Call& call, const Kind& kind, const api::Json& configuration);
Result<client::Response> EditObject(Registry& registry, Call& call, const Kind& kind,
                                    const std::function<Result<>(api::Message&)>& edit);

}  // namespace skiff::apiserver
