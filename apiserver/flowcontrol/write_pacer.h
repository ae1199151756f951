#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <mutex>

#include "base/fiber.h"

namespace skiff::apiserver {

// The store syncs one batch at a time, so every write waits while a megabyte goes to the disk. This spaces out each
// user's large writes for as long as they meet smaller ones, so that few of those wait. Thread-safe.
class WritePacer {
 public:
  static constexpr size_t kPacedBytes = 256 << 10;  // Less takes about as long as any other sync.

  // Books a large write, and says when it may begin.
  Deadline Book(uint64_t user, size_t bytes, Deadline now);
  void BeginLarge() { ++large_writes_; }
  void EndLarge() { --large_writes_; }
  void NoteSmall(Deadline now);

 private:
  std::atomic<size_t> large_writes_ = 0;
  std::mutex mutex_;
  Deadline contended_until_;
  std::array<Deadline, 61> next_turns_{};  // By user. Those who share one are paced together.
};

}  // namespace skiff::apiserver
