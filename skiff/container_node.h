#pragma once

#include <filesystem>
#include <memory>
#include <string>

#include "containers/node.h"
#include "skiff/options.h"

namespace skiff {

// Two lines: the id that marks this cluster's containers, and the engine's socket.
inline constexpr char kContainersFileName[] = "containers";

// The node for --node containers. Records in the data folder which containers are this cluster's, and on what engine.
Result<std::unique_ptr<containers::Node>> CreateContainerNode(const Options& options,
                                                              const std::filesystem::path& data_dir,
                                                              const std::string& api_server_ip = "",
                                                              int api_server_port = 0);

// `skiff down`: stops the cluster that holds the data folder and removes its containers. Returns the line to print.
Result<std::string> TakeDown(const Options& options);
// For after that. The engine removes what containers wrote as other users.
Result<> RemoveClaimsData(const Options& options);

}  // namespace skiff
