#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <utility>
#include <vector>

#include "storage/store.h"

namespace skiff::apiserver {

// A value computed from the objects under some key prefixes, and computed again when it is next wanted after they
// change. Where the objects may be many, use an IncrementalView. Thread-safe.
template <typename T>
class CachedView {
 public:
  // `compute` must not wait.
  CachedView(storage::Store& store, const std::vector<std::string>& prefixes, std::function<T()> compute)
      : compute_(std::move(compute)) {
    for (const std::string& prefix : prefixes) sources_.push_back(&store.Track(prefix));
  }

  std::shared_ptr<const T> Get() {
    const std::lock_guard lock(mutex_);
    storage::Revision sum = 0;  // Each source only rises, so the sum changes whenever one does.
    for (const auto* source : sources_) sum += source->load();
    if (!value_ || sum != computed_at_) {
      value_ = std::make_shared<const T>(compute_());
      computed_at_ = sum;
    }
    return value_;
  }

 private:
  const std::function<T()> compute_;
  std::vector<const std::atomic<storage::Revision>*> sources_;
  std::mutex mutex_;
  std::shared_ptr<const T> value_;
  storage::Revision computed_at_ = 0;
};

}  // namespace skiff::apiserver
