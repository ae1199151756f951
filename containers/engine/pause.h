#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "net/stream.h"

// skiff's side of pause/main.cc. The program is called "anchor" in its image, and so is its folder on disk.
namespace skiff::containers {

// Where a sandbox's folder is mounted in it.
inline constexpr char kPauseMount[] = "/run/skiff";

// Defined by the build.
std::string_view PauseProgram();

// The image's name, which changes with the program, and its files as a tar archive.
const std::string& PauseImage();
std::string PauseArchive();

enum class SandboxRole { kOnHostNetwork, kPod, kGateway };

// `service_range` is such as "10.96.0.0/16".
Result<std::vector<std::string>> PauseCommand(SandboxRole role, std::string_view service_range);

// TCP sockets, or UDP ones, in the network namespace of the sandbox that has this folder mounted.
net::SocketSource SocketsOfSandbox(std::filesystem::path folder);
net::SocketSource UdpSocketsOfSandbox(std::filesystem::path folder);

// Returns once a sandbox that has just been started hands out sockets.
Result<> AwaitSandbox(const std::filesystem::path& folder, const net::SocketGroup& cancellation);

}  // namespace skiff::containers
