#pragma once

#include <atomic>
#include <cstdint>
#include <string>

namespace skiff {

// The source of names and UIDs: the same seed gives the same sequence. Not for secrets. Thread-safe.
class Random {
 public:
  // Seeded by the system.
  Random();
  explicit Random(uint64_t seed) : state_(seed) {}

  uint64_t Next();
  // In [0, bound). The bound must not be 0.
  uint64_t Below(uint64_t bound) { return Next() % bound; }
  // A version 4 UUID.
  std::string Uid();
  // Characters that spell no words, as at the end of a generated name.
  std::string Suffix(int length);

 private:
  std::atomic<uint64_t> state_;
};

}  // namespace skiff
