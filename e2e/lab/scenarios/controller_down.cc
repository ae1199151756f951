#include "e2e/lab/scenario.h"

namespace skiff::lab {
namespace {

Verdict PlayControllerDown(Run& run) {
  run.Release({"app:1", "app:2"});
  run.Tell("The deployment controller is away.");
  std::ignore = run.RollBack();
  const std::string meanwhile = fmt::format("template {}, {}", run.TemplateImage(), run.Serving());
  run.Tell("The deployment controller returns.");
  run.Finish();
  return {run.SettledOn("app:1"), fmt::format("{}; then {}", meanwhile, run.Serving())};
}

const Registered kControllerDown(
    {30, "controller-down", "Controller down",
     "The deployment controller is away during the request, and returns later. Good: app:1 runs in the end.",
     PlayControllerDown});

}  // namespace
}  // namespace skiff::lab
