#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>

#include "client/reflector.h"
#include "controllers/runner/cache.h"
#include "controllers/runner/condition_variable.h"

namespace skiff::controllers {

// Keeps a cache up to date from one watch of everything. For the fibers of one loop.
class Informer final : private client::Reflector::Handler {
 public:
  // `on_change` is called after each batch of changes.
  Informer(client::Client& client, Cache& cache, std::function<void()> on_change);

  // Returns once Stop has been called.
  void Run();
  void Stop();

  // Whether the cache is following the cluster, and if not, why.
  bool live() const { return live_; }
  const std::string& last_error() const { return last_error_; }

  // Waits for the cache to reach the revision. False if the watch ends first.
  bool Await(int64_t revision);
  // Waits until the cache has all that the watch has to give: in process, every write that has been acknowledged.
  bool Drain(Deadline deadline);

 private:
  Result<> OnList(std::span<const client::WatchEvent> objects, int64_t revision) override;
  Result<> OnEvents(std::span<const client::WatchEvent> events) override;
  client::Reflector::Recovery OnError(const Error& error, bool opened) override;

  Result<> BeginBatch(std::span<const client::WatchEvent> events);
  void EndBatch();

  client::Client& client_;
  Cache& cache_;
  const std::function<void()> on_change_;
  client::Reflector reflector_;
  ConditionVariable progress_;
  std::string last_error_ = "the first list has not arrived";
  uint64_t batches_ = 0;
  int failures_ = 0;  // In a row.
  bool live_ = false;
  bool receiving_ = false;  // The reflector is in Watch::Next.
  bool stopped_ = false;
};

}  // namespace skiff::controllers
