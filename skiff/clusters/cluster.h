#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "base/result.h"

// Where clusters are, and which one a command means.
namespace skiff::clusters {

// Stands for the cluster in the default data folder.
inline constexpr char kDefaultName[] = "default";

struct Cluster {
  std::string name;              // Empty in the default folder, and in one from --data-dir.
  std::filesystem::path folder;  // Absolute.

  // Its name, kDefaultName, or else its folder.
  std::string Title() const;
  // What chooses it on a command line, such as "--name dev".
  std::string Flag() const;

  std::filesystem::path kubeconfig() const;
  std::filesystem::path log() const { return folder / "skiff.log"; }
  std::filesystem::path record() const { return folder / "skiff.json"; }
  std::filesystem::path merges() const { return folder / "merged-into.json"; }
};

// These two need not exist.
Cluster ClusterNamed(const std::string& name);
Cluster ClusterIn(const std::filesystem::path& folder);

// The default cluster, if it exists, and the named ones in order.
std::vector<Cluster> AllClusters();

// By its name, or its folder, or else KUBECONFIG's current context, or else the default one. Its folder exists.
Result<Cluster> FindCluster(const std::string& name, const std::string& data_dir);

// An error unless a cluster has ever held the folder.
Result<> MustBeSkiffs(const Cluster& cluster);

// Whether two paths, which need not exist, lead to one place.
bool SamePlace(const std::filesystem::path& a, const std::filesystem::path& b);

}  // namespace skiff::clusters
