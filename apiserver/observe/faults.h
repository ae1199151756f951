#pragma once

#include <atomic>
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
  enum class Effect { kConflict, kError, kLostReply, kDelay, kEndWatch };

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
  };

  // An end-watch fault ends open watches at once, and later ones while its `times` lasts.
  Result<> Add(const v1::Fault& fault);
  void Clear();
  std::vector<v1::Fault> List() const;

  // The first fault that matches, which counts towards its `times`.
  std::optional<Injection> Take(const Call& call);

  // The same watch, which end-watch faults can reach for as long as it lives.
  std::unique_ptr<client::Watch> Expose(const Call& call, std::unique_ptr<client::Watch> watch);

 private:
  class ExposedWatch;

  struct Armed {
    v1::Fault fault;
    Injection injection;
  };

  std::optional<Injection> TakeMatching(const Target& target, bool ending_watch);  // With mutex_ held.

  mutable std::mutex mutex_;
  std::vector<Armed> armed_;
  std::vector<ExposedWatch*> watches_;
  std::atomic<bool> any_ = false;  // Spares ordinary calls the lock.
};

}  // namespace skiff::apiserver
