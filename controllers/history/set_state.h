#pragma once

#include <functional>
#include <string_view>
#include <vector>

#include "controllers/runner/controller_ref_manager.h"
#include "proto/apps/v1/deployment.pb.h"
#include "proto/apps/v1/sets.pb.h"

// What the controllers of StatefulSets and DaemonSets share. In this folder, a Set is either.
namespace skiff::controllers {

// All that one pass over a set looks at, apart from pods.
template <typename Set>
struct SetState {
  Set set;                                              // With managedFields, of which the apply record is made.
  std::vector<apps::v1::ControllerRevision> revisions;  // Those that it controls, lowest first.
  bool fixes = true;
  // It or its namespace is being deleted, so only its status may change.
  bool leaving = false;
  std::function<bool(std::string_view name)> is_revision_name_taken;
};

// Follows the sets of one kind and their ControllerRevisions.
template <typename Set>
class SetLister {
 public:
  explicit SetLister(const Context& context);

  // Queues a set that changed, and those that a changed revision concerns.
  void Notice(const Delta& delta) { ref_manager_.Notice(delta); }
  // Adds adoptions and releases of revisions to `corrections`. Until they are done, the state is not the whole truth.
  SetState<Set> Read(const Object& object, std::vector<Action>& corrections);

 private:
  const Cache& cache_;
  const bool fixes_;
  ControllerRefManager ref_manager_;
};

// False for a change to a pod that no set acts on or counts, such as a binding or a container's restart.
bool ChangesPodForSet(const Delta& delta);

}  // namespace skiff::controllers
