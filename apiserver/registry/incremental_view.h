#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "apiserver/registry/change_feed.h"

namespace skiff::apiserver {

// A value made from the objects under some key prefixes, and brought up to date with their changes when it is next
// wanted. So a role, a webhook or a definition is in force when its write returns, and costs nothing for the others of
// its kind. Readers keep the version that they got, so T should copy cheaply, as a PersistentMap does. Thread-safe.
template <typename T>
class IncrementalView {
 public:
  // It is given the changes as ChangeFeed tells them, and must not wait.
  using Update = std::function<void(T& value, std::span<const storage::Event> changes)>;

  IncrementalView(storage::Store& store, const std::vector<std::string>& prefixes, Update update)
      : update_(std::move(update)), feed_(store, prefixes) {}

  // The same pointer for as long as nothing changes.
  std::shared_ptr<const T> Get() {
    const std::lock_guard lock(mutex_);
    if (const std::vector<storage::Event> changes = feed_.Take(); !changes.empty()) {
      auto next = std::make_shared<T>(*value_);
      update_(*next, changes);
      value_ = std::move(next);
    }
    return value_;
  }

 private:
  const Update update_;
  std::mutex mutex_;
  ChangeFeed feed_;
  std::shared_ptr<const T> value_ = std::make_shared<const T>();
};

}  // namespace skiff::apiserver
