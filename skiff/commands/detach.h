#pragma once

#include <functional>

#include "base/result.h"

namespace skiff {

// Lets go of the caller's standard input and output, and has the caller return with status 0. Fails if the caller has
// been interrupted. Standard error must have been redirected already.
using ReleaseCaller = std::function<Result<>()>;

// Runs `serve` in a process and a session of its own. Until it releases the caller, what it prints is the caller's
// output; and if it ends first, its status is returned. There must be no other thread yet.
int RunDetached(const std::function<int(const ReleaseCaller&)>& serve);

}  // namespace skiff
