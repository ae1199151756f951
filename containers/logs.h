#pragma once

#include <memory>

#include "client/client.h"
#include "containers/site.h"

namespace skiff::containers {

// The log of the run that the options select, as the pod's status names it.
Result<std::unique_ptr<client::LogStream>> OpenContainerLog(const Site& site, const core::v1::Pod& pod,
                                                            const client::LogOptions& options);

}  // namespace skiff::containers
