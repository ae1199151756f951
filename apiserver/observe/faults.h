#pragma once

#include <atomic>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "apiserver/request/call.h"
#include "base/clock.h"
#include "client/client.h"
#include "proto/control.pb.h"

namespace skiff::apiserver {

// The failures that a test has asked for. Thread-safe.
class Faults {
 public:
  enum class Effect { kConflict, kError, kLostReply, kDelay, kEndWatch, kThrottle, kLag, kExpireWatch };

  struct Injection {
    Effect effect;
    Duration delay;
  };

  // Which calls a fault applies to.
  struct Target {
    std::string verb;
    std::string resource;
    std::string namespace_name;
    std::string user;
    std::string name;
  };

  // A fault of watches strikes the open ones at once, and later ones while its `times` lasts.
  Result<> Add(const v1::Fault& fault);
  // Also sends the events that lag.
  void Clear();
  std::vector<v1::Fault> List() const;
  bool any() const { return any_; }

  // The first fault that matches, which counts towards its `times`.
  std::optional<Injection> Take(const Call& call);
  // The same for a call whose object is named only in its body.
  std::optional<Injection> TakeFor(const Call& call, std::string_view name);

  // The same watch, which faults of watches can reach for as long as it lives.
  std::unique_ptr<client::Watch> Expose(const Call& call, std::unique_ptr<client::Watch> watch);
  // Whether an event for this user is being held back.
  bool Lagging(std::string_view user) const;

 private:
  class ExposedWatch;

  struct Armed {
    v1::Fault fault;
    Injection injection;
  };

  std::optional<Armed> TakeMatching(const Target& target, bool of_watches);  // With mutex_ held.

  mutable std::mutex mutex_;
  std::vector<Armed> armed_;
  std::map<uint64_t, ExposedWatch*> watches_;  // Oldest first.
  uint64_t watches_opened_ = 0;
  std::atomic<bool> any_ = false;  // Spares ordinary calls the lock.
};

// What a client hears of a conflict, an error, a lost reply or a throttle.
Error InjectedFailure(const Faults::Injection& injection, const client::Request& request);

}  // namespace skiff::apiserver
