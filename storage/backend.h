#pragma once

#include "base/result.h"
#include "storage/store.h"

namespace skiff::storage {

class Replica;

// The durable log behind a store. It decides the order of writes and publishes every commit, whoever made it, to the
// store's replica: in revision order, and only once it is durable. Thread-safe once started.
class Backend {
 public:
  virtual ~Backend() = default;

  // Fills the replica with what is stored. The replica outlives the backend.
  virtual Result<> Start(Replica& replica) = 0;

  // As the Store's calls of the same names.
  virtual Result<Event> Write(Mutation mutation) = 0;
  virtual Result<> Rewrite(const RewritePlan& plan, ClockMark clock);
  virtual Result<> SaveClock() { return {}; }
  virtual Result<> CatchUp() { return {}; }
  virtual Result<> Health() const { return {}; }
};

}  // namespace skiff::storage
