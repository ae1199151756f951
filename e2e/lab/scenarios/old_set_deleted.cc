#include "e2e/lab/scenario.h"

namespace skiff::lab {
namespace {

Verdict PlayOldSetDeleted(Run& run) {
  run.Release({"app:1", "app:2"});
  for (const apps::v1::ReplicaSet& set : run.cluster().replica_sets().List().value()) {
    if (set.spec().replicas() == 0) run.cluster().replica_sets().Delete(set.metadata().name()).value();
  }
  run.ControllerPass();
  std::ignore = run.RollBack();
  run.Finish();
  return {run.SettledOn("app:1"), fmt::format("{}{}", Refusal(run), run.Serving())};
}

const Registered kOldSetDeleted({130, "old-set-deleted", "Old ReplicaSet deleted",
                                 "The ReplicaSet of app:1 is deleted before the rollback. Good: app:1 runs.",
                                 PlayOldSetDeleted});

}  // namespace
}  // namespace skiff::lab
