#pragma once

#include "controllers/roster.h"
#include "controllers/runner/runner.h"

namespace skiff::controllers {

// The first base keeps the descriptor that the second refers to.
class [[deprecated("use Runner")]] Lane : private ControllerDescriptor, public Runner {
 public:
  using Commons = Shared;

  Lane(const RosterEntry& entry, Commons& commons)
      : ControllerDescriptor{entry.name, entry.component, entry.make, entry.housekeeping},
        Runner(static_cast<const ControllerDescriptor&>(*this), commons),
        entry_(entry) {}

  const RosterEntry& entry() const { return entry_; }
  void Forget() { Reset(); }

 private:
  const RosterEntry& entry_;
};

}  // namespace skiff::controllers
