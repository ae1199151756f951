#include "explore/run/supervisor.h"

#include <algorithm>
#include <tuple>

#include "apiserver/request/identities.h"
#include "proto/coordination/v1/lease.pb.h"

namespace skiff::explore {

Supervisor::Supervisor(apiserver::Registry& registry, Recorder& recorder, Watches& watches, Launch launch,
                       std::set<std::string> usual_watches, Duration patience)
    : registry_(registry),
      recorder_(recorder),
      watches_(watches),
      launch_(std::move(launch)),
      usual_watches_(std::move(usual_watches)),
      patience_(patience) {
  BecomeUnready();
}

Result<> Supervisor::Tend(Duration elapsed, Duration overslept) {
  using std::chrono::milliseconds;
  if (const std::optional<int> status = process_ ? process_->Poll() : std::nullopt) {
    last_status_ = status;
    Kill();
    next_start_ = After(milliseconds(50) * std::min<int64_t>(std::ssize(exits_), 10));
    exits_.push_back(After({}));
  }
  if (!process_ && After({}) >= next_start_) {
    DeleteLeases();
    process_ = SKIFF_TRY(launch_());
  }

  // It may have come to do without one of them.
  if (unready_ && After({}) - unready_->since > patience_ / 2 && !watches_.open().empty()) usual_watches_waived_ = true;
  if (HasItsWatches()) {
    unready_.reset();
  } else if (!unready_) {
    BecomeUnready();
  }

  // On a busy machine silence may mean only that the controller, or the server, has had no turn. Such time counts for
  // little, though not for nothing, or a program that spins would never be quiet.
  const bool matters = ready() && !IsQuiet(milliseconds(600));
  if (matters) registry_.activity().Discount(kControllerUser, (process_->Runnable() ? elapsed : overslept) * 9 / 10);
  return {};
}

void Supervisor::Kill() {
  BecomeUnready();
  if (process_) earlier_output_ = process_->output();
  process_.reset();
  watches_.Forget();
  usual_watches_waived_ = false;
}

bool Supervisor::IsQuiet(Duration span, Deadline since) const {
  return registry_.activity().QuietFor(kControllerUser, since) >= span;
}

bool Supervisor::HasItsWatches() const {
  const std::set<std::string> open = watches_.open();
  if (!process_ || open.empty()) return false;
  return usual_watches_waived_ || (!watches_.any_to_reopen() && std::ranges::includes(open, usual_watches_));
}

void Supervisor::BecomeUnready() { unready_ = Unready{After({}), registry_.activity().Begin(kControllerUser)}; }

// Or the next leader would wait for them to run out.
void Supervisor::DeleteLeases() {
  const api::ResourceId& leases = api::ResourceOf<coordination::v1::Lease>().id;
  for (const ObjectKey& lease : recorder_.TakeLeases()) {
    apiserver::Call call{apiserver::ApiServerIdentity(),
                         {client::Verb::kDelete, leases, lease.namespace_name, lease.name}};
    std::ignore = registry_.Perform(call);  // It may be gone.
  }
}

}  // namespace skiff::explore
