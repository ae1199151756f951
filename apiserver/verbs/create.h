#pragma once

#include "apiserver/registry/registry.h"

namespace skiff::apiserver {

Result<client::Response> CreateObject(Registry& registry, Call& call, const Kind& kind);

}  // namespace skiff::apiserver
