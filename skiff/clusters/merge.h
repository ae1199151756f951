#pragma once

#include <filesystem>

#include "skiff/clusters/cluster.h"

// A cluster's place in the user's kubeconfig files: those that KUBECONFIG lists, or else ~/.kube/config.
namespace skiff::clusters {

// Adds a running cluster where kubectl would, and selects it. Returns the file, which the cluster remembers.
Result<std::filesystem::path> MergeKubeconfig(const Cluster& cluster);

// Brings the entries of a running cluster up to date, in the files that it was merged into and that still have them.
Result<> RefreshMergedKubeconfigs(const Cluster& cluster);

// Removes its entries from those files and from the user's present ones, and unsets a current-context that led to it.
Result<> UnmergeKubeconfigs(const Cluster& cluster);

}  // namespace skiff::clusters
