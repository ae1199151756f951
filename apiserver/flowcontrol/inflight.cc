#include "apiserver/flowcontrol/inflight.h"

#include <algorithm>
#include <string_view>
#include <utility>

#include "base/exposition.h"

namespace skiff::apiserver {
namespace {

// In the order of RequestKind. The first two are Kubernetes' own.
constexpr std::string_view kRequestKindLabels[] = {"readOnly", "mutating", "longRunning", "arriving", "control"};
constexpr std::string_view kRequestKindNouns[] = {"reads", "writes", "watches and other streams",
                                                  "calls that await their message", "test controls"};

size_t FibersOf(RequestKind kind) { return kind == RequestKind::kLongRunning ? 1 : 2; }

}  // namespace

Error TooManyRequests(std::string_view why) {
  Error error = Fail(Reason::kTooManyRequests, "Too many requests, please try again later: {}", why);
  error.details.retry_after_seconds = 1;
  return error;
}

size_t InflightLimiter::Shares::Of(uint64_t holder) const {
  const auto found = parts.find(holder);
  return found == parts.end() ? 0 : found->second;
}

void InflightLimiter::Shares::Add(uint64_t holder, size_t amount) {
  parts[holder] += amount;
  total += amount;
}

void InflightLimiter::Shares::Remove(uint64_t holder, size_t amount) {
  if (amount == 0) return;
  const auto found = parts.find(holder);
  total -= amount;
  if ((found->second -= amount) == 0) parts.erase(found);
}

// With a limit of 400, up to 450 may be in flight if the request's flow has fewer than 40, and up to 500 if its user
// has. So a user who varies its requests still leaves seats for the others.
bool InflightLimiter::Level::HasSeatFor(Flow flow) const {
  const size_t taken = by_user.total;
  if (limit == 0 || taken < limit) return true;
  const size_t few = std::max<size_t>(limit / 10, 1);
  const size_t eighth = std::max<size_t>(limit / 8, 1);
  return (taken < limit + eighth && by_flow.Of(flow.id) < few) ||
         (taken < limit + 2 * eighth && by_user.Of(flow.user) < few);
}

void InflightLimiter::Level::Add(Flow flow, size_t seats) {
  by_user.Add(flow.user, seats);
  by_flow.Add(flow.id, seats);
}

void InflightLimiter::Level::Remove(Flow flow, size_t seats) {
  by_user.Remove(flow.user, seats);
  by_flow.Remove(flow.id, seats);
}

InflightLimiter::InflightLimiter(const InflightLimits& limits)
    : max_bytes_(limits.bytes),
      levels_{{{limits.read_only}, {limits.mutating}, {limits.long_running}, {limits.arriving}, {limits.control}}},
      fibers_{limits.fibers} {}

Result<InflightLimiter::Seat> InflightLimiter::Admit(RequestKind kind, Flow flow) {
  Seat seat;
  const std::lock_guard lock(mutex_);
  Level& level = LevelOf(kind);
  if (!level.HasSeatFor(flow)) {
    ++level.rejected;
    return TooManyRequests(
        fmt::format("the limit on {} in flight is {}", kRequestKindNouns[static_cast<size_t>(kind)], level.limit));
  }
  if (!fibers_.HasSeatFor(flow)) {
    ++level.rejected;
    return TooManyRequests("no more requests fit within the server's limits on connections and memory");
  }
  level.Add(flow, 1);
  fibers_.Add(flow, FibersOf(kind));
  seat.limiter_ = this;
  seat.kind_ = kind;
  seat.flow_ = flow;
  return seat;
}

std::string InflightLimiter::Exposition() const {
  MetricFamily current("apiserver_current_inflight_requests", "gauge", "Requests in flight.");
  MetricFamily rejected("apiserver_flowcontrol_rejected_requests_total", "counter",
                        "Requests that were answered with 429.");
  const std::lock_guard lock(mutex_);
  for (size_t i = 0; i < levels_.size(); ++i) {
    const std::string label = fmt::format("request_kind=\"{}\"", kRequestKindLabels[i]);
    current.Add(label, levels_[i].by_user.total);
    rejected.Add(label, levels_[i].rejected);
  }
  return current.text() + rejected.text();
}

InflightLimiter::Seat::Seat(Seat&& other) noexcept
    : limiter_(std::exchange(other.limiter_, nullptr)), kind_(other.kind_), flow_(other.flow_), bytes_(other.bytes_) {}

InflightLimiter::Seat& InflightLimiter::Seat::operator=(Seat other) noexcept {
  std::swap(limiter_, other.limiter_);
  std::swap(kind_, other.kind_);
  std::swap(flow_, other.flow_);
  std::swap(bytes_, other.bytes_);
  return *this;
}

InflightLimiter::Seat::~Seat() {
  if (limiter_ == nullptr) return;
  const std::lock_guard lock(limiter_->mutex_);
  limiter_->LevelOf(kind_).Remove(flow_, 1);
  limiter_->fibers_.Remove(flow_, FibersOf(kind_));
  limiter_->bytes_.Remove(flow_.user, bytes_);
}

Result<> InflightLimiter::Seat::Hold(size_t bytes) {
  if (limiter_ == nullptr || bytes == 0) return {};
  const std::lock_guard lock(limiter_->mutex_);
  Shares& held = limiter_->bytes_;
  const size_t most = limiter_->max_bytes_;
  const size_t users = held.Of(flow_.user);
  if (most != 0 && ((users > bytes_ && users + bytes > most) || held.total > 2 * most)) {
    ++limiter_->LevelOf(kind_).rejected;
    return TooManyRequests(fmt::format("one user's large requests and replies may hold {} MiB", most >> 20));
  }
  held.Add(flow_.user, bytes);
  bytes_ += bytes;
  return {};
}

}  // namespace skiff::apiserver
