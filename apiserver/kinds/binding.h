#pragma once

#include "apiserver/registry/registry.h"

namespace skiff::apiserver {

// Serves pods/NAME/binding, and the older collection "bindings", whose body alone names the pod.
Result<client::Response> BindPod(Registry& registry, Call& call);

}  // namespace skiff::apiserver
