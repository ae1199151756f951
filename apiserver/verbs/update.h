#pragma once

#include <functional>

#include "apiserver/registry/registry.h"

namespace skiff::apiserver {

Result<client::Response> UpdateObject(Registry& registry, Call& call, const Kind& kind);

// An update whose new object is what `edit` makes of the stored one.
Result<client::Response> EditObject(Registry& registry, Call& call, const Kind& kind,
                                    const std::function<Result<>(api::Message&)>& edit);

}  // namespace skiff::apiserver
