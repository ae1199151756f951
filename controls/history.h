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

  // What a reply is made from. It shares the store's records.
  struct Page {
    std::vector<storage::Event> changes;
    v1::History summary;  // All but the items.
  };

  Result<v1::History> Read(const v1::HistoryRequest& request);
  // The two halves of that, for a reply that is not to be held whole.
  Result<Page> Gather(const v1::HistoryRequest& request);
  v1::HistoryItem Describe(const storage::Event& change, bool with_objects) const;
  // Ends the reads that are waiting for a write, and refuses later ones.
  void Stop();

 private:
  Result<> Collect(const v1::HistoryRequest& request, Deadline wait_until, storage::Cursor& cursor, Page& page);

  apiserver::Registry& registry_;
  std::mutex mutex_;
  std::vector<storage::Cursor*> open_;
  bool stopped_ = false;
};

}  // namespace skiff
