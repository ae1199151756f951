#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>

#include "client/client.h"
#include "controllers/runner/cache.h"
#include "controllers/runner/waiters.h"

namespace skiff::controllers {

// Keeps a cache up to date from one watch of everything, and lists again whenever that ends. For the fibers of one
// loop.
class Informer {
 public:
  // `on_news` is called after each batch of changes.
  Informer(client::Client& client, Cache& cache, std::function<void()> on_news);

  // Returns once Stop has been called.
  void Run();
  void Stop();

  // Whether the cache is following the cluster, and if not, why.
  bool live() const { return live_; }
  const std::string& trouble() const { return trouble_; }

  // Waits for the cache to reach the revision. False if the watch ends first.
  bool Await(int64_t revision);
  // Waits until the cache has all that the watch has to give: in process, every write that has been acknowledged.
  bool Drain(Deadline deadline);

 private:
  Result<> Follow();
  Result<> Load(client::Watch& watch);
  Result<> Discover(std::span<const client::WatchEvent> events);
  Result<std::vector<client::WatchEvent>> Receive(client::Watch& watch);

  client::Client& client_;
  Cache& cache_;
  const std::function<void()> on_news_;
  client::Watch* watch_ = nullptr;
  Waiters progress_;
  std::string trouble_ = "the first list has not arrived";
  uint64_t batches_ = 0;
  bool live_ = false;
  bool receiving_ = false;
  bool stopped_ = false;
};

}  // namespace skiff::controllers
