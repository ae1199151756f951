#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>

#include "apiserver/flowcontrol/background_pool.h"
#include "apiserver/flowcontrol/inflight.h"
#include "apiserver/flowcontrol/recent_costs.h"
#include "apiserver/flowcontrol/write_pacer.h"
#include "apiserver/request/call.h"

// Keeps one client's requests from costing the others: too many are refused, and heavy ones run apart from the loops
// that serve the rest. Calls from within the process are not subject to it.
namespace skiff::apiserver {

class FlowControl;
class Registry;

// A request that has been let in. It runs the request's steps, each on the loop where it belongs.
class Ticket {
 public:
  using Step = std::function<Result<>()>;

  Ticket() = default;  // Counts nothing, and runs every step in place.

  Result<client::Response> Serve(Registry& registry, Call& call);
  Result<> Run(const Step& step);
  // For a step that is known to be heavy.
  Result<> RunApart(const Step& step);
  // Runs the step that encodes and sends a reply. A read's may be refused instead, if others that are not being read
  // hold too much memory.
  Result<> Send(const client::Response& response, const Step& send);
  Result<> Send(std::span<const client::WatchEvent> events, const Step& send);

  Result<> Hold(size_t bytes) { return seat_.Hold(bytes); }

 private:
  friend class FlowControl;

  Result<> RunMeasured(uint64_t sort, const Step& step);
  Result<> RunPaced(const Step& step);

  FlowControl* control_ = nullptr;
  InflightLimiter::Seat seat_;
  RequestKind kind_ = RequestKind::kReadOnly;
  uint64_t user_ = 0;
  uint64_t sort_ = 0;         // As RecentCosts knows it.
  bool large_ = false;        // By its body, or by the object that it changes.
  size_t written_bytes_ = 0;  // About as many as it will store.
};

// One for both fronts. Thread-safe.
class FlowControl {
 public:
  FlowControl(Registry& registry, const InflightLimits& limits);

  // For a request about a resource, whose user is authenticated. Else kTooManyRequests.
  Result<Ticket> Admit(const Call& call, bool long_running = false);
  // For any other, such as one for a path.
  Result<Ticket> Admit(const Call& call, RequestKind kind, std::string_view what);

  std::string Exposition() const { return limiter_.Exposition(); }

 private:
  friend class Ticket;

  Result<Ticket> Issue(RequestKind kind, Flow flow, uint64_t sort, bool exempt);
  size_t StoredBytes(const client::Request& request) const;

  Registry& registry_;
  InflightLimiter limiter_;
  RecentCosts costs_;
  WritePacer pacer_;
  BackgroundPool pool_;
};

// Whether an object, or a reply, is too large to be handled among ordinary requests.
inline bool IsLarge(size_t bytes) { return bytes > (64 << 10); }

}  // namespace skiff::apiserver
