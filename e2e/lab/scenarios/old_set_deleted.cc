#include "api/rollout/revisions.h"
#include "e2e/lab/scenario.h"

namespace skiff::lab {
namespace {

Verdict PlayOldSetDeleted(Run& run) {
  run.Release({"app:1", "app:2"});
  run.BeginReplay();
  for (const apps::v1::ReplicaSet& set : run.cluster().replica_sets().List().value()) {
    if (set.spec().replicas() == 0) run.cluster().replica_sets().Delete(set.metadata().name()).value();
  }
  run.ControllerPass();
  if (run.cluster().controller_revisions().Get(api::SavedRevisionName("web")).ok()) {
    run.Tell(
        "No ReplicaSet has the template of app:1 now. The cluster keeps a copy in a ControllerRevision, which a "
        "client that reads only ReplicaSets does not find.");
  }
  std::ignore = run.RollBack();
  run.Finish();
  return {run.SettledOn("app:1"), fmt::format("{}{}", Refusal(run), run.Serving())};
}

const Registered kOldSetDeleted({130, "old-set-deleted", "Old ReplicaSet deleted",
                                 "The ReplicaSet of app:1 is deleted before the rollback. Good: app:1 runs.",
                                 PlayOldSetDeleted});

}  // namespace
}  // namespace skiff::lab
