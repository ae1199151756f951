#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "storage/testing/rig.h"

// Records what concurrent clients saw of a store, and then holds it against a model.
namespace skiff::storage {

struct Operation {
  enum class Kind { kWrite, kConflict, kGet, kList };

  Kind kind = Kind::kGet;
  uint64_t began = 0;  // On a counter that all clients share.
  uint64_t ended = 0;
  Mutation mutation;  // Of a get, only the key.
  Event change;       // Of a get, only `after`.
  Range range;
  Page page;
};

// One cursor's life.
struct WatchSession {
  std::string prefix;
  Revision after = 0;
  std::vector<Event> changes;
  Revision position = 0;
};

struct Transcript {
  std::vector<Operation> operations;
  std::vector<WatchSession> watches;
  std::vector<std::string> surprises;  // Errors that the store had no reason to give.
};

// Readers, writers and watchers on a few keys, with a history small enough to lose some watchers, and restarts between
// rounds. The seed fixes what each client tries; the scheduler decides how they interleave. `disturb` runs beside
// the clients, once in each round.
Transcript RunWorkload(const Rig& rig, uint64_t seed, const std::function<void(int round)>& disturb = nullptr);

// The promises that were broken, each with its first example: "unique revisions", "compare-and-swap", "linearizable",
// "ordered", "no repeat", "no gap", "faithful" and "no surprise".
std::map<std::string, std::string> CheckAgainstModel(const Transcript& transcript);

}  // namespace skiff::storage
