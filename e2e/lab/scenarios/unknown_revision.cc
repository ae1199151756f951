#include "e2e/lab/scenario.h"

namespace skiff::lab {
namespace {

Verdict PlayUnknownRevision(Run& run) {
  run.Release({"app:1", "app:2"});
  const bool refused = !run.RollBack({.revision = 9}).ok();
  run.Finish();
  return {refused && run.SettledOn("app:2"), fmt::format("{}; {}", refused ? "refused" : "accepted", run.Serving())};
}

const Registered kUnknownRevision(
    {20, "unknown-revision", "Unknown revision",
     "The caller asks for revision 9 of 2. Good: the request is refused and nothing changes.", PlayUnknownRevision});

}  // namespace
}  // namespace skiff::lab
