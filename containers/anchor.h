#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "net/stream.h"

// skiff's side of anchor/main.cc.
namespace skiff::containers {

// Where the anchor's folder is mounted in its container.
inline constexpr char kAnchorMount[] = "/run/skiff";

// Defined by the build.
std::string_view AnchorProgram();

// The image's name, which changes with the program, and its files as a tar archive.
const std::string& AnchorImage();
std::string AnchorArchive();

enum class AnchorRole { kOnHostNetwork, kPod, kGateway };

// `service_range` is such as "10.96.0.0/16".
Result<std::vector<std::string>> AnchorCommand(AnchorRole role, std::string_view service_range);

// Sockets in the network namespace of the anchor that has this folder mounted.
net::SocketSource SocketsOfAnchor(std::filesystem::path folder);

// Returns once an anchor that has just been started hands out sockets.
Result<> AwaitAnchor(const std::filesystem::path& folder, const net::SocketGroup& cancellation);

}  // namespace skiff::containers
