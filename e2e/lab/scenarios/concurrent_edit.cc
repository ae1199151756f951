#include "e2e/lab/scenario.h"

namespace skiff::lab {
namespace {

Verdict PlayConcurrentEdit(Run& run) {
  run.Release({"app:1", "app:2"});
  run.Meanwhile({[&] { run.Apply({"app:3"}, true).value(); }});
  const bool refused = !run.RollBack({.from_revision = 2}).ok();
  run.Finish();
  if (!run.SettledOn("app:3")) return {false, "the fix is lost; " + run.Serving(), 1};
  if (!refused && !run.Restored()) return {false, "the rollback is dropped; " + run.Serving()};
  return {true, fmt::format("{}{}", Refusal(run), run.Serving())};
}

const Registered kConcurrentEdit(
    {40, "concurrent-edit", "Concurrent template edit",
     "A colleague ships the fix app:3 while the caller rolls back from revision 2, and says so. Good: the rollback "
     "happens first or is refused, and app:3 runs.",
     PlayConcurrentEdit});

}  // namespace
}  // namespace skiff::lab
