#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <optional>
#include <set>
#include <utility>
#include <vector>

#include "base/fiber.h"
#include "storage/store.h"

namespace skiff::storage {

// A write whose caller waits. It lives on that caller's stack, so it is gone once answered.
class PendingWrite {
 public:
  explicit PendingWrite(Mutation mutation) : mutation(std::move(mutation)) {}

  void Answer(Result<Event> outcome) {
    outcome_.emplace(std::move(outcome));
    answered_.Notify();
  }

  Result<Event> AwaitAnswer() {
    answered_.Wait();
    return std::move(*outcome_);
  }

  Mutation mutation;

 private:
  std::optional<Result<Event>> outcome_;
  Signal answered_;
};

size_t BytesIn(const Mutation& mutation);

// Claims fall into this many classes, and those of one class count as the same. Part of the format in etcd.
inline constexpr size_t kClaimClasses = 4096;
std::set<size_t> ClaimClassesOf(const Mutation& mutation);

// Hands the writes of many callers to one committer in groups, so that they share a sync. Thread-safe.
class WriteQueue {
 public:
  struct Limits {
    size_t writes;
    size_t bytes;  // A larger write travels alone.
  };

  explicit WriteQueue(Limits limits) : limits_(limits) {}

  // Waits for the committer's answer.
  Result<Event> Submit(Mutation mutation);

  // Waits for the committer to run this between two groups, inside TakeGroup.
  Result<> RunAlone(const std::function<Result<>()>& work);

  // Blocks the thread until there are writes, each of which must then be answered. None of them affects what a later
  // one requires, so all can be checked against the same state. Empty once closed and drained.
  std::vector<PendingWrite*> TakeGroup();

  void Close();

 private:
  struct Task {
    const std::function<Result<>()>& work;
    Result<> outcome;
    Signal done;
  };

  void RunTasks(std::unique_lock<std::mutex>& lock);

  const Limits limits_;
  std::mutex mutex_;
  std::condition_variable arrived_;
  std::deque<PendingWrite*> waiting_;
  std::vector<Task*> tasks_;
  bool closed_ = false;
};

}  // namespace skiff::storage
