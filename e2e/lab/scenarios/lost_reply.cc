#include "e2e/lab/scenario.h"

namespace skiff::lab {
namespace {

Verdict RetryAfterLostReply(Run& run, const client::RollbackOrder& order) {
  run.Release({"app:1", "app:2"});
  run.Meanwhile({});
  bool lost = false;
  run.before_request = [&](client::Request& request) -> Result<> {
    if (IsRead(request) || std::exchange(lost, true)) return {};
    run.Tell("The caller's next write will be stored, but its reply will be lost.");
    v1::Fault fault;
    fault.set_user(kCaller);
    fault.set_effect("lost-reply");
    fault.set_times(1);
    return run.cluster().controls().AddFault(fault);
  };
  if (run.RollBack(order).Is(Reason::kTimeout)) std::ignore = run.RollBack(order);
  run.Finish();
  const bool twice = run.Restored() && run.TemplateImage() == "app:2";
  return {run.SettledOn("app:1"), fmt::format("{}{}", twice ? "undone twice; " : Refusal(run), run.Serving())};
}

const Registered kBlindRetry({80, "lost-reply", "Retry after a lost reply",
                              "The first write succeeds but its reply is lost, and the caller asks for the previous "
                              "revision again. Good: app:1 runs.",
                              [](Run& run) { return RetryAfterLostReply(run, {}); }});

const Registered kGuardedRetry(
    {85, "lost-reply-guarded", "The same, with fromRevision",
     "The same, but the caller says that it is rolling back from revision 2. Good: app:1 runs.",
     [](Run& run) { return RetryAfterLostReply(run, {.from_revision = 2}); }});

const Registered kIdentifiedRetry({87, "lost-reply-id", "The same, with requestID",
                                   "The same, but both tries carry one ID. A patch has no place for it, so there the "
                                   "caller has the rollback leave it "
                                   "in an annotation, and looks for that first. Good: app:1 runs.",
                                   [](Run& run) { return RetryAfterLostReply(run, {.request_id = "incident-7"}); }});

}  // namespace
}  // namespace skiff::lab
