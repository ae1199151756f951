#pragma once

#include <atomic>
#include <functional>
#include <memory>

#include "apiserver/registry/registry.h"
#include "client/controls.h"
#include "controllers/manager.h"
#include "controls/history.h"
#include "controls/snapshots.h"

namespace skiff {

// The test controls of the cluster in this process.
class LocalControls : public client::Controls {
 public:
  // `manager` holds null where the controllers run elsewhere; the controls that need them then answer 501.
  LocalControls(apiserver::Registry& registry, const std::unique_ptr<controllers::Manager>& manager)
      : registry_(registry), manager_(manager), history_(registry) {}

  Result<v1::ControlState> State() override;
  Result<> Settle(Duration timeout) override;
  Result<v1::ClockState> Advance(Duration by, Duration timeout) override;
  Result<> Pause(const std::string& controller) override;
  Result<> Resume(const std::string& controller) override;
  Result<v1::StepResult> Step(const std::string& controller) override;
  Result<> SaveSnapshot(const std::string& name) override;
  Result<> RestoreSnapshot(const std::string& name) override;
  Result<> DeleteSnapshot(const std::string& name) override { return snapshots_.Delete(name); }
  Result<> AddFault(const v1::Fault& fault) override;
  Result<> ClearFaults() override;
  Result<v1::History> History(const v1::HistoryRequest& request) override { return history_.Read(request); }
  Result<> SettleUser(const std::string& user, Duration quiet, Duration timeout) override;
  Result<v1::Requests> Requests(const v1::RequestsRequest& request) override;

  std::vector<api::Resource> ServedResources() const { return registry_.catalog().Resources(); }
  v1::ClockState ReadClock() const;
  HistoryReader& history_reader() { return history_; }
  // As MakeStoreHold, with this process's controllers stopped meanwhile and during `then`.
  Result<> Restore(const Records& records, std::string reason, const std::function<Result<>()>& then = nullptr,
                   storage::ClockMark clock = {});
  // Ends the calls that are waiting for a write, or for a user.
  void Stop() {
    stopped_ = true;
    history_.Stop();
  }

 private:
  Result<controllers::Manager*> Controllers() const;

  apiserver::Registry& registry_;
  const std::unique_ptr<controllers::Manager>& manager_;
  Snapshots snapshots_;
  HistoryReader history_;
  std::atomic<bool> stopped_ = false;
};

}  // namespace skiff
