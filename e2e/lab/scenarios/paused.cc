#include "e2e/lab/scenario.h"

namespace skiff::lab {
namespace {

Verdict PlayPaused(Run& run) {
  const auto set_paused = [&](bool paused) {
    run.cluster().deployments().Patch("web", fmt::format(R"({{"spec":{{"paused":{}}}}})", paused)).value();
    run.ControllerPass();
  };
  run.Release({"app:1", "app:2"});
  run.BeginReplay();
  set_paused(true);
  const bool refused = !run.RollBack().ok();
  run.Finish();
  const std::string meanwhile = run.Serving();
  set_paused(false);
  return {run.SettledOn(refused ? "app:2" : "app:1"),
          fmt::format("{}{}; on resume {}", Refusal(run), meanwhile, run.Serving())};
}

const Registered kPaused(
    {100, "paused", "Paused",
     "The Deployment is paused during the request, and resumed later. Good: it is refused, or app:1 runs in the end.",
     PlayPaused});

}  // namespace
}  // namespace skiff::lab
