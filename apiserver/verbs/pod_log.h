#pragma once

#include <memory>
#include <string>

#include "apiserver/registry/registry.h"

namespace skiff::apiserver {

// From the node's agent where containers are real; else the simulated node's account of what it did.
Result<std::unique_ptr<client::LogStream>> OpenPodLog(Registry& registry, const std::string& namespace_name,
                                                      const std::string& name, client::LogOptions options);

}  // namespace skiff::apiserver
