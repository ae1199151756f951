#pragma once

#include <memory>

#include "client/client.h"
#include "containers/engine/runtime.h"

namespace skiff::containers {

// The log of the run that the options select, as the pod's status names it.
Result<std::unique_ptr<client::LogStream>> OpenContainerLog(const Runtime& runtime, const core::v1::Pod& pod,
                                                            const client::LogOptions& options);

}  // namespace skiff::containers
