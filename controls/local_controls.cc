#include "controls/local_controls.h"

#include <tuple>

#include "apiserver/observe/activity.h"
#include "apiserver/observe/audit.h"
#include "apiserver/observe/request_log.h"
#include "apiserver/registry/last_written.h"
#include "base/cancellation.h"

namespace skiff {
namespace {

Result<> CheckNotNegative(std::string_view what, Duration duration) {
  if (duration >= Duration::zero()) return {};
  return Fail(Reason::kBadRequest, "{} is {}, but must be 0s or more, such as 90s or 1h30m", what,
              FormatDuration(duration));
}

}  // namespace

Result<controllers::Manager*> LocalControls::Controllers() const {
  if (manager_) return manager_.get();
  return Fail(Reason::kNotImplemented,
              "this control needs the controllers, which run in another process; `skiff up` runs them in its own");
}

v1::ClockState LocalControls::ReadClock() const {
  std::ignore = registry_.store().CatchUp();  // Another server may have moved it.
  v1::ClockState clock;
  clock.set_now(FormatTime(registry_.clock().Now(), 6));
  clock.set_mode(registry_.clock().manual() ? "manual" : "real");
  return clock;
}

Result<v1::ControlState> LocalControls::State() {
  v1::ControlState state;
  *state.mutable_clock() = ReadClock();
  if (manager_) {
    for (v1::ControllerState& controller : manager_->States()) *state.add_controllers() = std::move(controller);
  }
  for (std::string& name : snapshots_.Names()) state.add_snapshots(std::move(name));
  for (v1::Fault& fault : registry_.faults().List()) *state.add_faults() = std::move(fault);
  state.set_fixes(registry_.options().fixes);
  return state;
}

Result<> LocalControls::Settle(Duration timeout) {
  SKIFF_TRY(CheckNotNegative("the timeout", timeout));
  SKIFF_TRY(registry_.store().CatchUp());
  return SKIFF_TRY(Controllers())->Settle(After(timeout));
}

// Quiet counts from now at the earliest, since the event of a write that has just returned may yet be on its way.
Result<> LocalControls::SettleUser(const std::string& user, Duration quiet, Duration timeout) {
  constexpr std::chrono::milliseconds kPeriod(10);
  if (user.empty()) return Fail(Reason::kBadRequest, "quiet is that of a user, so name one");
  SKIFF_TRY(CheckNotNegative("quiet", quiet));
  SKIFF_TRY(CheckNotNegative("the timeout", timeout));
  const Deadline began = After({});
  Deadline since = began;
  while (!stopped_ && !Cancelled()) {
    const Duration left = timeout - (After({}) - began);
    const Result<> settled = manager_ ? Settle(std::max<Duration>(left, kPeriod)) : Result<>();
    if (!settled.ok()) return Within(fmt::format("waiting for the user {:?}", user), settled.error());
    SleepUntil(After(kPeriod));

    const bool lagging = registry_.faults().Lagging(user);
    if (lagging) since = After({});
    const std::optional<Duration> quiet_for = registry_.activity().QuietFor(user, since);
    if (!lagging && quiet_for >= quiet) return {};
    if (left > kPeriod) continue;
    const std::string why = lagging      ? "has events that lag"
                            : !quiet_for ? "is being answered, or sent an event"
                                         : fmt::format("has not been quiet for {}", FormatDuration(quiet));
    return Fail(Reason::kTimeout, "the user {:?} did not settle in time: it {}", user, why);
  }
  return Fail(Reason::kServiceUnavailable, "the server is stopping");
}

Result<v1::Requests> LocalControls::Requests(const v1::RequestsRequest& request) {
  return registry_.request_log().Read(request);
}

Result<v1::ClockState> LocalControls::Advance(Duration by, Duration timeout) {
  SKIFF_TRY(CheckNotNegative("the time to advance by", by));
  SKIFF_TRY(CheckNotNegative("the timeout", timeout));
  if (by > apiserver::kEndOfTime - registry_.clock().Now())
    return Fail(Reason::kBadRequest, "the clock cannot pass the year 2150");
  const Result<> advanced = SKIFF_TRY(Controllers())->Advance(by, After(timeout));
  SKIFF_TRY(registry_.store().SaveClock());  // However far it got.
  SKIFF_TRY(advanced);
  return ReadClock();
}

Result<> LocalControls::Pause(const std::string& controller) { return SKIFF_TRY(Controllers())->Pause(controller); }

Result<> LocalControls::Resume(const std::string& controller) { return SKIFF_TRY(Controllers())->Resume(controller); }

Result<v1::StepResult> LocalControls::Step(const std::string& controller) {
  return SKIFF_TRY(Controllers())->Step(controller);
}

Result<> LocalControls::SaveSnapshot(const std::string& name) {
  SKIFF_TRY(registry_.store().CatchUp());
  return snapshots_.Save(name, registry_.store());
}

Result<> LocalControls::RestoreSnapshot(const std::string& name) {
  const Records records = SKIFF_TRY(snapshots_.Find(name));
  SKIFF_TRY(Controllers());  // Others would see the state half restored.
  return Restore(records, "restoring the snapshot " + name);
}

Result<> LocalControls::Restore(const Records& records, std::string reason, const std::function<Result<>()>& then,
                                storage::ClockMark clock) {
  const apiserver::Call author{
      {"system:restore"}, {.verb = client::Verb::kUpdate, .reason = std::move(reason)}, "skiff"};
  const auto restore = [&]() -> Result<> {
    SKIFF_TRY(
        MakeStoreHold(registry_.store(), records, apiserver::AuditRecord(author, registry_.clock().Now()), clock));
    return then ? then() : Result<>();
  };
  return manager_ ? manager_->WhileStopped(restore) : restore();
}

Result<> LocalControls::AddFault(const v1::Fault& fault) { return registry_.faults().Add(fault); }

Result<> LocalControls::ClearFaults() {
  registry_.faults().Clear();
  return {};
}

}  // namespace skiff
