#include "e2e/lab/scenario.h"

namespace skiff::lab {
namespace {

Verdict PlayCrash(Run& run) {
  run.Release({"app:1", "app:2"});
  run.Meanwhile({[&] { run.RestartControllers(); }});
  run.before_request = [&](client::Request&) -> Result<> {
    const bool dies = run.tally().requests > 0 && run.choices().Choose(2) == 1;
    if (dies) return Fail(Reason::kInternalError, "the caller has crashed");
    return {};
  };
  const bool answered = run.RollBack().ok();
  run.Finish();
  return {run.SettledOn("app:1") || (!answered && run.SettledOn("app:2")), run.Serving()};
}

const Registered kCrash(
    {110, "crash", "Crash between the steps",
     "The controllers crash and restart at any point, and the caller may die between its requests. Good: one version "
     "runs, and it is app:1 if the caller got its answer.",
     PlayCrash});

}  // namespace
}  // namespace skiff::lab
