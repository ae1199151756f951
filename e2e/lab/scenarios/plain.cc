#include "e2e/lab/scenario.h"

namespace skiff::lab {
namespace {

Verdict PlayPlainUndo(Run& run) {
  run.Release({"app:1", "app:2"});
  std::ignore = run.RollBack();
  run.Finish();
  return {run.SettledOn("app:1"), run.Serving()};
}

const Registered kPlainUndo({10, "plain", "Plain undo",
                             "app:1 and then app:2 are released, and the caller goes back. Good: app:1 runs.",
                             PlayPlainUndo});

}  // namespace
}  // namespace skiff::lab
