#pragma once

#include <atomic>
#include <chrono>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "client/client.h"
#include "proto/coordination/v1/lease.pb.h"

namespace skiff::controllers {

inline constexpr std::string_view kLeaseNamespace = "kube-system";
inline constexpr std::string_view kLeaseName = "skiff-controller-manager";

// A leader acts for less long after a renewal than its rivals wait. The difference is for writes still on their way.
inline constexpr std::chrono::seconds kLeaseDuration(5);
inline constexpr std::chrono::seconds kRenewDeadline(4);
inline constexpr std::chrono::seconds kRetryPeriod(1);

// One candidate for the Lease. It times the Lease by its own steady clock and ignores the times written there, so
// machines need not agree on the time.
class LeaderElector {
 public:
  using SteadyClock = std::function<Deadline()>;

  LeaderElector(client::Client& client, std::string identity, SteadyClock now = std::chrono::steady_clock::now);
  ~LeaderElector();

  // Renews the Lease, or takes it if it is free or has lapsed. Losing to a rival is no error.
  Result<> TryAcquireOrRenew();
  // Frees the Lease, so that a rival need not wait for it to lapse.
  Result<> Release();

  // These two are thread-safe.
  bool IsLeader() const { return now_() < acts_until_.load(); }
  // Refuses every write unless this elector leads at that moment, even while a renewal hangs.
  client::Client& fenced_client() { return *fenced_; }

 private:
  Result<> Claim(coordination::v1::Lease lease);

  client::Client& client_;
  const std::string identity_;
  const SteadyClock now_;
  const std::unique_ptr<client::Client> fenced_;
  std::atomic<Deadline> acts_until_ = Deadline::min();
  std::string seen_version_;
  Deadline seen_since_;
};

}  // namespace skiff::controllers
