#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <mutex>
#include <string>
#include <string_view>
#include <unordered_map>

#include "base/result.h"

namespace skiff::apiserver {

// Each is counted on its own, so that a flood of one does not shut out the others.
enum class RequestKind {
  kReadOnly,
  kMutating,
  kLongRunning,  // Watches, logs, exec and the like.
  kArriving,     // gRPC calls whose message has yet to come.
  kControl,      // Test controls that change something, or wait.
};

// 0 stands for no limit.
struct InflightLimits {
  size_t read_only = 400;
  size_t mutating = 200;
  size_t long_running = 7000;
  size_t arriving = 400;
  size_t control = 200;
  size_t bytes = 256 << 20;  // That one user's requests hold apart from the store's. All users' may hold twice as much.
  size_t fibers = 0;  // Of all kinds together. A stream counts as one, and any other request as two: it may run apart.
};

// Who sends a request, and which of that user's requests it is like. Both are hashes.
struct Flow {
  uint64_t user = 0;
  uint64_t id = 0;
};

// Counts the requests in flight. Past a limit, a quarter as many seats again are kept for those who hold few, so that
// it is whoever floods the server that is refused. Thread-safe.
class InflightLimiter {
 public:
  // One request's place, until it is destroyed.
  class Seat {
   public:
    Seat() = default;  // Of a request that is exempt.
    Seat(Seat&& other) noexcept;
    Seat& operator=(Seat other) noexcept;
    ~Seat();

    // Counts memory that the request holds from now on. Too much is kTooManyRequests, unless the user holds no other.
    Result<> Hold(size_t bytes);

   private:
    friend class InflightLimiter;

    InflightLimiter* limiter_ = nullptr;
    RequestKind kind_ = RequestKind::kReadOnly;
    Flow flow_;
    size_t bytes_ = 0;
  };

  explicit InflightLimiter(const InflightLimits& limits);

  // Else kTooManyRequests.
  Result<Seat> Admit(RequestKind kind, Flow flow);
  // In Prometheus' text format.
  std::string Exposition() const;

 private:
  // A sum, and its parts by user or by flow.
  struct Shares {
    size_t Of(uint64_t holder) const;
    void Add(uint64_t holder, size_t amount);
    void Remove(uint64_t holder, size_t amount);

    size_t total = 0;
    std::unordered_map<uint64_t, size_t> parts;
  };

  struct Level {
    bool HasSeatFor(Flow flow) const;
    void Add(Flow flow, size_t seats);
    void Remove(Flow flow, size_t seats);

    size_t limit = 0;
    Shares by_user;
    Shares by_flow;
    uint64_t rejected = 0;
  };

  Level& LevelOf(RequestKind kind) { return levels_[static_cast<size_t>(kind)]; }

  const size_t max_bytes_;
  mutable std::mutex mutex_;
  std::array<Level, 5> levels_;  // Guarded by mutex_.
  Level fibers_;                 // Guarded by mutex_.
  Shares bytes_;                 // Guarded by mutex_.
};

// kTooManyRequests in Kubernetes' words, to be tried again in a second.
Error TooManyRequests(std::string_view why);

}  // namespace skiff::apiserver
