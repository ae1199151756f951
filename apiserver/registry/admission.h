#pragma once

#include <memory>
#include <mutex>

#include "apiserver/registry/strategy.h"
#include "base/fiber.h"

namespace skiff::apiserver {

// A step that every change goes through, in the order of admission/plugins.cc. May wait.
class AdmissionPlugin {
 public:
  virtual ~AdmissionPlugin() = default;

  // After defaults and field ownership, before the strategy prepares and validates.
  virtual Result<> Mutate(Change& /*change*/) { return {}; }
  // On the object as it would be stored.
  virtual Result<> Validate(const Change& /*change*/) { return {}; }
  // Once the change is stored, before the client hears of it. If the object is gone, `object` is null and `old` is
  // marked as deleted.
  virtual void Committed(const Change& /*change*/) {}
  // Once every plugin is in place, before the first request.
  virtual void PostStart() {}

  // Last of all, as the change is about to be stored, or would be but for a dry run. For a check that has to stay true
  // until then: the lock that it returns, if any, is held until the store has answered.
  using Reservation = std::unique_lock<FiberMutex>;
  virtual Result<Reservation> Reserve(Change& /*change*/) { return Reservation(); }
};
using AdmissionPluginPtr = std::shared_ptr<AdmissionPlugin>;

}  // namespace skiff::apiserver
