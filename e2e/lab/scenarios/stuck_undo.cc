#include "e2e/lab/scenario.h"

namespace skiff::lab {
namespace {

Verdict PlayStuckUndo(Run& run) {
  const auto serving_pods = [&] {
    return run.cluster().pods().Get("web-0")->metadata().uid() + run.cluster().pods().Get("web-1")->metadata().uid();
  };
  run.Release({"app:1"});
  const std::string before = serving_pods();
  run.BeginReplay();
  run.Apply({"app:2-crash-loop"}).value();
  run.Meanwhile({}, CallerGoes::kLast);
  std::ignore = run.RollBack();
  run.Finish();
  if (!run.SettledOn("app:1")) return {false, fmt::format("{}stuck at {}", Refusal(run), run.Serving())};
  const bool kept = serving_pods() == before;
  return {kept, fmt::format("{}{}", kept ? "" : "healthy pods were replaced; ", run.Serving())};
}

const Registered kStuckUndo(
    {150, "stuck-undo", "StatefulSet with a broken pod",
     "A StatefulSet gets a template whose pods never turn Ready, and the caller goes back at any point of that "
     "rollout. Good: app:1 runs with no further help, and the two pods that were serving are left alone.",
     PlayStuckUndo, api::ResourceOf<apps::v1::StatefulSet>});

}  // namespace
}  // namespace skiff::lab
