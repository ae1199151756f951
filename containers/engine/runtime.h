#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "containers/engine/engine.h"
#include "containers/engine/node_options.h"
#include "containers/engine/pause.h"
#include "proto/core/v1/pod.pb.h"

namespace skiff::containers {

inline constexpr char kNodeName[] = "node-1";
inline constexpr char kNodeAddress[] = "127.0.0.1";

inline constexpr char kClusterLabel[] = "skiff.cluster";
inline constexpr char kOwnerLabel[] = "skiff.owner";          // A pod's UID, or kGateway.
inline constexpr char kContainerLabel[] = "skiff.container";  // Absent from a sandbox.
inline constexpr char kAttemptLabel[] = "skiff.attempt";
inline constexpr char kTargetLabel[] = "skiff.target";  // The container whose processes an ephemeral one sees.
inline constexpr char kPauseLabel[] = "skiff.pause";    // A sandbox's image. Absent from those of skiff 0.1.0.

// The owner of the sandbox that answers for the Services' addresses.
inline constexpr char kGateway[] = "gateway";
// What the owner starts with, of a container that changes a folder for skiff.
inline constexpr char kFolderOwnerPrefix[] = "folder-";

std::string_view LabelOf(const Labels& labels, std::string_view key);
// The engine's ID in a status's "docker://ID".
std::string_view EngineIdOf(std::string_view container_id);

// The container runtime: one cluster's sandboxes, containers and folders on an engine. Containers are reached only
// through it, and it hands out none that lacks the cluster's label. Thread-safe.
class Runtime {
 public:
  static Result<Runtime> Open(const NodeOptions& options);
  // The same runtime, with calls that end when the group is shut down.
  Runtime Within(std::shared_ptr<net::SocketGroup> group) const;

  const Engine& engine() const { return engine_; }
  const NodeOptions& options() const { return options_; }
  const std::string& service_range() const { return options_.service_cluster_ip_range; }
  const std::string& network() const { return name_; }

  // Of the volumes that skiff provisions. It outlasts RemoveEverything.
  std::filesystem::path volumes_folder() const { return folder_.parent_path() / "volumes"; }
  std::filesystem::path FolderOf(std::string_view owner) const { return folder_ / owner; }
  std::filesystem::path SandboxFolderOf(std::string_view owner) const { return FolderOf(owner) / "anchor"; }
  net::SocketSource SocketsOf(std::string_view owner) const { return SocketsOfSandbox(SandboxFolderOf(owner)); }
  net::SocketSource UdpSocketsOf(std::string_view owner) const { return UdpSocketsOfSandbox(SandboxFolderOf(owner)); }
  // Of the whole cluster, if the owner is empty.
  Labels LabelsOf(std::string_view owner = "") const;
  // What the names of a pod's containers start with.
  std::string NameOf(const core::v1::Pod& pod) const;

  Result<> EnsurePauseImage() const;

  // kNotFound unless the container is this owner's.
  Result<InspectedContainer> Inspect(std::string_view owner, std::string_view id) const;
  // Replaces a container of the same name and owner, which an interrupted attempt left behind.
  Result<CreatedContainer> Create(std::string_view owner, std::string_view name, const api::JsonObject& config) const;
  // Has the owner's sandbox running, making it first if need be.
  Result<InspectedContainer> StartSandbox(std::string_view owner, std::string_view name,
                                          const api::JsonObject& config) const;

  // Everyone who has a container or a folder.
  Result<std::vector<std::string>> Owners() const;
  // Removes the owner's containers and folder, and counts the containers.
  Result<int> Remove(std::string_view owner) const;
  Result<int> RemoveEverything() const;

 private:
  Runtime(Engine engine, const NodeOptions& options, std::filesystem::path folder);

  Engine engine_;
  std::shared_ptr<net::SocketGroup> group_ = std::make_shared<net::SocketGroup>();
  std::string cluster_id_;
  std::string name_;
  NodeOptions options_;
  std::filesystem::path folder_;
};

// Makes the folder and any above it, and gives the last these permissions.
Result<> MakeFolder(const std::filesystem::path& path, unsigned mode);

}  // namespace skiff::containers
