#include "e2e/lab/scenario.h"

namespace skiff::lab {
namespace {

Verdict PlayApplyAfterUndo(Run& run) {
  const Manifest newer{"app:2", "bar"};
  for (const Manifest& manifest : {Manifest{"app:1", "foo"}, newer}) {
    run.Apply(manifest).value();
    run.ControllerPass();
  }
  std::ignore = run.RollBack();
  run.Finish();
  if (!run.Restored()) return {false, "nothing was undone"};
  if (const Result<client::Response> applied = run.Apply(newer); !applied.ok()) {
    run.Tell("The pipeline's apply is refused: " + applied.error().message);
    return {false, "the apply conflicts"};
  }
  run.ControllerPass();
  return {run.SettledOn("app:2"), run.Serving()};
}

const Registered kApplyAfterUndo(
    {90, "apply-after-undo", "Apply after undo",
     "Container foo is applied, then container bar in its place; after the undo, bar is applied again. Good: no "
     "conflict, and bar alone runs.",
     PlayApplyAfterUndo});

}  // namespace
}  // namespace skiff::lab
