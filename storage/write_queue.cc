#include "storage/write_queue.h"

#include <set>
#include <string_view>

namespace skiff::storage {
namespace {

bool DependsOn(const Mutation& mutation, const std::set<std::string_view>& keys) {
  if (keys.contains(mutation.key)) return true;
  if (!mutation.guard) return false;
  const auto nearest = keys.lower_bound(mutation.guard->prefix);
  return nearest != keys.end() && nearest->starts_with(mutation.guard->prefix);
}

size_t BytesIn(const Mutation& mutation) {
  return mutation.key.size() + (mutation.value ? mutation.value->size() : 0) +
         (mutation.audit ? mutation.audit->size() : 0);
}

}  // namespace

Result<Event> WriteQueue::Submit(Mutation mutation) {
  PendingWrite write(std::move(mutation));
  {
    const std::lock_guard lock(mutex_);
    if (closed_) return Fail(Reason::kServiceUnavailable, "the store is closing");
    waiting_.push_back(&write);
  }
  arrived_.notify_one();
  return write.AwaitAnswer();
}

std::vector<PendingWrite*> WriteQueue::TakeGroup() {
  std::unique_lock lock(mutex_);
  arrived_.wait(lock, [this] { return closed_ || !waiting_.empty(); });

  std::vector<PendingWrite*> group;
  std::vector<PendingWrite*> postponed;
  std::set<std::string_view> keys;
  size_t bytes = 0;
  for (; !waiting_.empty() && group.size() < limits_.writes; waiting_.pop_front()) {
    PendingWrite* write = waiting_.front();
    if (DependsOn(write->mutation, keys)) {
      postponed.push_back(write);
      continue;
    }
    bytes += BytesIn(write->mutation);
    if (bytes > limits_.bytes && !group.empty()) break;
    keys.insert(write->mutation.key);
    group.push_back(write);
  }
  waiting_.insert(waiting_.begin(), postponed.begin(), postponed.end());
  return group;
}

void WriteQueue::Close() {
  const std::lock_guard lock(mutex_);
  closed_ = true;
  arrived_.notify_one();
}

}  // namespace skiff::storage
