#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "api/rollout/revisions.h"
#include "client/client.h"

// A client's side of each way to roll a workload back. StatefulSets and DaemonSets have only kSubresource and kClient.
namespace skiff::client {

enum class RollbackDesign {
  kSubresource,          // The API server restores the template, in that one write.
  kSpecField,            // Sets spec.rollbackTo for the controller to act on.
  kSubresourceDeferred,  // The subresource sets spec.rollbackTo.
  kClient,               // Reads the history and patches, as `kubectl rollout undo` does.
};

inline constexpr std::array kRollbackDesigns = {RollbackDesign::kSubresource, RollbackDesign::kSpecField,
                                                RollbackDesign::kSubresourceDeferred, RollbackDesign::kClient};

// "subresource", "spec-field", "subresource-deferred" or "client".
std::string_view RollbackDesignName(RollbackDesign design);
Result<RollbackDesign> RollbackDesignNamed(std::string_view name);

// A Deployment with what holds its history.
struct Rollout {
  apps::v1::Deployment deployment;
  std::vector<apps::v1::ReplicaSet> replica_sets;  // Those that it controls.
  std::optional<apps::v1::ControllerRevision> saved;

  std::vector<api::Revision> History() const;
};

// Leaves out the saved revision if the caller may not read it.
Result<Rollout> ReadRollout(Client& client, const std::string& namespace_name, const std::string& name);

// A Deployment, StatefulSet or DaemonSet, with its revisions.
struct WorkloadHistory {
  Bytes object;
  meta::v1::ObjectMeta metadata;
  std::vector<api::Revision> revisions;
};

Result<WorkloadHistory> ReadHistory(Client& client, const api::ResourceId& resource, const std::string& namespace_name,
                                    const std::string& name);

struct RollbackOrder {
  std::string namespace_name = "default";
  std::string name;
  int64_t revision = 0;  // 0 for the one before the current one.
  bool last_healthy = false;
  std::optional<int64_t> from_revision;  // kConflict unless the current template is this revision's.
  api::StringMap updated_annotations;
  bool dry_run = false;
  std::string field_manager;
  Identity impersonate;
  api::ResourceId resource = {"apps", "v1", "deployments"};
  std::string request_id;  // For the subresource, which does not repeat the last rollback that had it.
};

struct RollbackReceipt {
  apps::v1::Deployment deployment;  // As the request left it. Empty for another kind.
  bool pending = false;             // The controller has yet to act, and may yet fail.
  std::vector<std::string> warnings;
  core::v1::PodTemplateSpec pod_template;  // As the request left it, whatever the kind.
};

// Makes the fewest requests that the design allows, and never waits for the controller. A request to the subresource
// that has an ID is sent again for a few seconds if its reply is lost.
Result<RollbackReceipt> RequestRollback(Client& client, RollbackDesign design, const RollbackOrder& order);

// Waits for the event in which the controller tells how a pending rollback went, and returns its message. kNotFound
// if there was no such revision, and kTimeout if there is no word by the deadline.
Result<std::string> AwaitRollback(Client& client, const RollbackReceipt& receipt, Deadline deadline);

}  // namespace skiff::client
