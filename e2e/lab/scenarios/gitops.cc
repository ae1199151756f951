#include "e2e/lab/scenario.h"

namespace skiff::lab {
namespace {

constexpr int kSyncs = 3;

// How many of the tool's syncs changed the Deployment.
int SyncRepeatedly(Run& run, const Manifest& manifest) {
  int changes = 0;
  for (int sync = 0; sync < kSyncs; ++sync) {
    const int64_t before = run.Generation();
    run.Tell(fmt::format("The tool applies its manifest: sync {} of {}.", sync + 1, kSyncs));
    run.Apply(manifest, true).value();
    changes += run.Generation() != before ? 1 : 0;
    run.ControllerPass();
  }
  return changes;
}

Verdict PlayGitOps(Run& run) {
  run.Release({"app:1", "app:2"});
  const Result<client::RollbackReceipt> receipt = run.RollBack();
  run.Finish();
  SyncRepeatedly(run, {"app:2"});
  const bool warned = receipt.ok() && !receipt->warnings.empty();
  return {warned && run.SettledOn("app:2"),
          fmt::format("{}; back to {}", warned ? "warned" : "no warning", run.Serving())};
}

Verdict PlayRollbackInGit(Run& run) {
  run.Release({"app:1", "app:2"});
  run.Begin();
  Manifest manifest{"app:1"};
  if (run.design().has_spec_field()) manifest = {.image = "app:2", .more_spec = "rollbackTo: {revision: 0},"};
  const int changes = SyncRepeatedly(run, manifest);
  return {changes == 1 && run.SettledOn("app:1"),
          fmt::format("{} of {} syncs write; {}", changes, kSyncs, run.Serving())};
}

const Registered kGitOps(
    {60, "gitops", "GitOps applies the same manifest",
     "After the rollback, a tool applies the manifest of app:2 three times. No design can outlast that. Good: the "
     "caller was warned, and the cluster ends as the manifest says.",
     PlayGitOps});

const Registered kRollbackInGit(
    {70, "gitops-rollback-to", "GitOps manifest with rollbackTo",
     "The rollback is committed instead: as rollbackTo where the design has that field, and else as the old template. "
     "A tool applies it three times. Good: only the first sync writes, and app:1 runs.",
     PlayRollbackInGit});

}  // namespace
}  // namespace skiff::lab
