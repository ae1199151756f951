#pragma once

#include <string>

#include "base/clock.h"
#include "base/result.h"
#include "proto/control.pb.h"

namespace skiff::client {

inline constexpr Duration kDefaultSettleTimeout = std::chrono::seconds(10);
inline constexpr Duration kDefaultQuiet = std::chrono::milliseconds(200);

// The test controls, in process or over gRPC. Timeouts are in real time. Thread-safe.
class Controls {
 public:
  virtual ~Controls() = default;

  virtual Result<v1::ControlState> State() = 0;

  // Returns once no running controller has work that is due. Else kTimeout, naming who is busy with what.
  virtual Result<> Settle(Duration timeout = kDefaultSettleTimeout) = 0;
  // Settles, then jumps from deadline to deadline, settling at each.
  virtual Result<v1::ClockState> Advance(Duration by, Duration timeout = kDefaultSettleTimeout) = 0;

  virtual Result<> Pause(const std::string& controller) = 0;
  virtual Result<> Resume(const std::string& controller) = 0;
  // Has a paused controller reconcile one key.
  virtual Result<v1::StepResult> Step(const std::string& controller) = 0;

  virtual Result<> SaveSnapshot(const std::string& name) = 0;
  // Writes the difference as ordinary events, which controllers see only once all of it is there.
  virtual Result<> RestoreSnapshot(const std::string& name) = 0;
  virtual Result<> DeleteSnapshot(const std::string& name) = 0;

  virtual Result<> AddFault(const v1::Fault& fault) = 0;
  virtual Result<> ClearFaults() = 0;

  virtual Result<v1::History> History(const v1::HistoryRequest& request) = 0;

  // Settle, for a controller outside skiff: also waits until its user has been sent every event, and has then made no
  // request for `quiet`. Leases don't count.
  virtual Result<> SettleUser(const std::string& user, Duration quiet = kDefaultQuiet,
                              Duration timeout = kDefaultSettleTimeout);
  // The latest requests: reads and refusals too, and each watch as it opens.
  virtual Result<v1::Requests> Requests(const v1::RequestsRequest& request);
};

}  // namespace skiff::client
