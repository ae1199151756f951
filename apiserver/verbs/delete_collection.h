#pragma once

#include "apiserver/registry/registry.h"

namespace skiff::apiserver {

// Deletes each object that the call selects, and answers with them as they were.
Result<client::Response> DeleteCollection(Registry& registry, Call& call, const Kind& kind);

}  // namespace skiff::apiserver
