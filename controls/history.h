#pragma once

#include <mutex>
#include <vector>

#include "apiserver/registry/registry.h"
#include "proto/control.pb.h"

namespace skiff {

// Tells the store's recent changes as who wrote what, and why. Thread-safe.
class HistoryReader {
 public:
  explicit HistoryReader(apiserver::Registry& registry) : registry_(registry) {}

  Result<v1::History> Read(const v1::HistoryRequest& request);
  // Ends the reads that are waiting for a write, and refuses later ones.
  void Stop();

 private:
  Result<> Collect(const v1::HistoryRequest& request, Deadline wait_until, storage::Cursor& cursor,
                   v1::History& history);

  apiserver::Registry& registry_;
  std::mutex mutex_;
  std::vector<storage::Cursor*> open_;
  bool stopped_ = false;
};

}  // namespace skiff
