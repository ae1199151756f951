#include "e2e/lab/stepped_controller.h"

#include <utility>

namespace skiff::lab {

SteppedController::SteppedController(harness::Cluster& cluster, std::string name, bool fixes)
    : cluster_(cluster),
      name_(std::move(name)),
      clock_(cluster.clock().Now()),
      client_(cluster.client(), [this](client::Request request) { return Hold(std::move(request)); }),
      manager_(
          controllers::Manager::Start(client_, clock_, {.controllers = {name_}, .fixes = fixes, .lockstep = true})) {}

SteppedController::~SteppedController() {
  crashed_ = true;
  if (holding_) Step();
}

bool SteppedController::Step() {
  const bool writes = std::exchange(holding_, false);
  if (writes) {
    may_write_.Notify();
  } else {
    clock_.AdvanceTo(cluster_.clock().Now());
    reconciling_.Spawn([this] {
      manager_->Step(name_).value();
      stands_still_.Notify();
    });
  }
  stands_still_.Wait();
  return writes || holding_;
}

Result<client::Response> SteppedController::Hold(client::Request request) {
  if (IsRead(request)) return cluster_.client().Do(std::move(request));
  if (!crashed_ && request.resource.name != "events") {
    holding_ = true;
    stands_still_.Notify();
    may_write_.Wait();
  }
  if (crashed_) return Fail(Reason::kServiceUnavailable, "the controller has crashed");
  return cluster_.client().Do(std::move(request));
}

}  // namespace skiff::lab
