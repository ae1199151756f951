#include "controllers/runner/informer.h"

#include <algorithm>
#include <chrono>
#include <tuple>
#include <utility>
#include <vector>

#include "api/defined_resources.h"
#include "base/log.h"

namespace skiff::controllers {

Informer::Informer(client::Client& client, Cache& cache, std::function<void()> on_change)
    : client_(client),
      cache_(cache),
      on_change_(std::move(on_change)),
      reflector_(client, {.resource = client::kEverything}, *this) {}

void Informer::Run() {
  std::ignore = reflector_.Run();  // OnError never gives up.
  live_ = false;
  progress_.WakeAll();
}

void Informer::Stop() {
  stopped_ = true;
  reflector_.Stop();
  progress_.WakeAll();
}

bool Informer::Await(int64_t revision) {
  progress_.Until([&] { return !live_ || cache_.revision() >= revision; });
  return live_ && cache_.revision() >= revision;
}

// A write wakes its watchers before it is acknowledged. So if the informer sleeps through a whole round of the loop, no
// acknowledged write is waiting for it.
bool Informer::Drain(Deadline deadline) {
  while (progress_.Until([this] { return stopped_ || receiving_; }, deadline) && !stopped_) {
    const uint64_t before = batches_;
    Yield();
    if (receiving_ && batches_ == before) return true;
    if (std::chrono::steady_clock::now() >= deadline) break;
  }
  return false;
}

Result<> Informer::OnList(std::span<const client::WatchEvent> objects, int64_t revision) {
  SKIFF_TRY(BeginBatch(objects));
  cache_.Replace(objects, revision);
  live_ = true;
  failures_ = 0;
  EndBatch();
  return {};
}

Result<> Informer::OnEvents(std::span<const client::WatchEvent> events) {
  SKIFF_TRY(BeginBatch(events));
  for (const client::WatchEvent& event : events) cache_.Apply(event);
  EndBatch();
  return {};
}

// Never resumes: a server that comes back from a backup, or with its memory empty, has another history.
client::Reflector::Recovery Informer::OnError(const Error& error, bool /*opened*/) {
  constexpr int kFailuresBeforeWarning = 10;
  live_ = receiving_ = false;
  last_error_ = error.message;
  progress_.WakeAll();
  if (++failures_ == kFailuresBeforeWarning)
    log::Warning("the controllers cannot watch the cluster, and keep trying: {}", last_error_);
  return client::Reflector::Recovery::kRelist;
}

// The cache must know a kind before it is shown an object of it.
Result<> Informer::BeginBatch(std::span<const client::WatchEvent> events) {
  receiving_ = false;
  ++batches_;
  bool meets_unknown_kind = false;
  for (const client::WatchEvent& event : events) {
    if (!event.object) continue;
    meets_unknown_kind |= !cache_.Knows(event.stored_as);
    if (event.type != client::EventType::kDeleted && event.stored_as.starts_with("customresourcedefinitions."))
      cache_.Learn(api::ResourcesServedBy(*event.object));
  }
  if (meets_unknown_kind) cache_.Learn(SKIFF_TRY(client_.Discover()));
  return {};
}

void Informer::EndBatch() {
  on_change_();
  progress_.WakeAll();
  // Other threads may write faster than this one reads, and then the watch never waits.
  constexpr uint64_t kBatchesBetweenYields = 16;
  if (batches_ % kBatchesBetweenYields == kBatchesBetweenYields - 1) {
    Yield();
    progress_.WakeAll();
  }
  receiving_ = true;
}

}  // namespace skiff::controllers
