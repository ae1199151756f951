#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "e2e/tests/testing/workloads.h"

// Ways to drive and to read a Deployment's rollouts, in the namespace "default".
namespace skiff::e2e {

enum class UndoDesign { kSubresource, kSpecField, kSubresourceDeferred, kClient };
inline constexpr std::array kUndoDesigns = {UndoDesign::kSubresource, UndoDesign::kSpecField,
                                            UndoDesign::kSubresourceDeferred, UndoDesign::kClient};

std::string UndoDesignName(const ::testing::TestParamInfo<UndoDesign>& design);

apps::v1::DeploymentRollback RollbackRequestFor(const std::string& name, int64_t revision = 0,
                                                bool last_healthy = false);
Result<client::Response> PostRollback(harness::Cluster& cluster, const apps::v1::DeploymentRollback& rollback,
                                      bool dry_run = false);
// The client design does as `kubectl rollout undo`: it copies a ReplicaSet's template and all its annotations.
Result<client::Response> UndoBy(UndoDesign design, harness::Cluster& cluster,
                                const apps::v1::DeploymentRollback& rollback);

const std::string& FirstImageOf(const core::v1::PodSpec& spec);
std::string ImageWantedBy(harness::Cluster& cluster, const std::string& name);
// Keyed by image.
std::map<std::string, int> ReplicaSetSizes(harness::Cluster& cluster);
// How many pods that are ready and staying run each image.
std::map<std::string, int> ServingImages(harness::Cluster& cluster);
std::map<int64_t, std::string> RevisionImages(harness::Cluster& cluster);
std::string ProgressingReason(harness::Cluster& cluster, const std::string& name);
std::vector<std::string> EventMessages(harness::Cluster& cluster, std::string_view reason);

// Creates the Deployment, and rolls out its image and then each of these, with "ship IMAGE" as the change cause.
void ReleaseInTurn(harness::Cluster& cluster, apps::v1::Deployment deployment,
                   const std::vector<std::string>& later = {});

// An autoscaler of the Deployment at 50% CPU, and a Service that gives its pods this load to share. The pods must
// request CPU.
void AutoscaleUnderLoad(harness::Cluster& cluster, const std::string& name, int most, std::string_view load);
void SetServiceLoad(harness::Cluster& cluster, const std::string& name, std::string_view load);
// The same, requesting 100m of CPU.
apps::v1::Deployment Metered(apps::v1::Deployment deployment);

}  // namespace skiff::e2e
