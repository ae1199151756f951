#include "storage/write_queue.h"

#include <algorithm>
#include <string_view>

#include "base/text.h"

namespace skiff::storage {
namespace {

bool DependsOn(const Mutation& mutation, const std::set<std::string_view>& keys) {
  if (keys.contains(mutation.key)) return true;
  const auto is_written = [&](const Precondition& precondition) { return keys.contains(precondition.key); };
  if (std::ranges::any_of(mutation.preconditions, is_written)) return true;
  if (!mutation.guard) return false;
  const auto nearest = keys.lower_bound(mutation.guard->prefix);
  return nearest != keys.end() && nearest->starts_with(mutation.guard->prefix);
}

}  // namespace

size_t BytesIn(const Mutation& mutation) {
  return mutation.key.size() + (mutation.value ? mutation.value->size() : 0) +
         (mutation.audit ? mutation.audit->size() : 0);
}

std::set<size_t> ClaimClassesOf(const Mutation& mutation) {
  std::set<size_t> classes;
  for (const Precondition& precondition : mutation.preconditions) {
    for (const std::string& claim : precondition.claims) classes.insert(Fingerprint(claim) % kClaimClasses);
  }
  return classes;
}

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

Result<> WriteQueue::RunAlone(const std::function<Result<>()>& work) {
  Task task{work};
  {
    const std::lock_guard lock(mutex_);
    if (closed_) return Fail(Reason::kServiceUnavailable, "the store is closing");
    tasks_.push_back(&task);
  }
  arrived_.notify_one();
  task.done.Wait();
  return task.outcome;
}

void WriteQueue::RunTasks(std::unique_lock<std::mutex>& lock) {
  for (Task* task : std::exchange(tasks_, {})) {
    lock.unlock();
    task->outcome = task->work();
    task->done.Notify();
    lock.lock();
  }
}

std::vector<PendingWrite*> WriteQueue::TakeGroup() {
  std::unique_lock lock(mutex_);
  do {
    arrived_.wait(lock, [this] { return closed_ || !waiting_.empty() || !tasks_.empty(); });
    RunTasks(lock);
  } while (waiting_.empty() && !(closed_ && tasks_.empty()));

  std::vector<PendingWrite*> group;
  std::vector<PendingWrite*> postponed;
  std::set<std::string_view> keys;
  std::set<size_t> claimed;
  size_t bytes = 0;
  for (; !waiting_.empty() && group.size() < limits_.writes; waiting_.pop_front()) {
    PendingWrite* write = waiting_.front();
    std::set<size_t> claims = ClaimClassesOf(write->mutation);
    const auto is_claimed = [&](size_t claim) { return claimed.contains(claim); };
    if (DependsOn(write->mutation, keys) || std::ranges::any_of(claims, is_claimed)) {
      postponed.push_back(write);
      continue;
    }
    bytes += BytesIn(write->mutation);
    if (bytes > limits_.bytes && !group.empty()) break;
    keys.insert(write->mutation.key);
    claimed.merge(claims);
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
