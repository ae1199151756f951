#include "controllers/runner/informer.h"

#include <algorithm>
#include <chrono>
#include <iterator>
#include <utility>
#include <vector>

#include "base/log.h"

namespace skiff::controllers {

Informer::Informer(client::Client& client, Cache& cache, std::function<void()> on_news)
    : client_(client), cache_(cache), on_news_(std::move(on_news)) {}

void Informer::Run() {
  // In real time, like every network timeout.
  constexpr std::chrono::milliseconds kFirstPause(1);
  constexpr std::chrono::milliseconds kMaxPause(1000);
  std::chrono::milliseconds pause = kFirstPause;
  while (!stopped_) {
    const Result<> ended = Follow();
    watch_ = nullptr;
    if (std::exchange(live_, false)) pause = kFirstPause;
    progress_.WakeAll();
    if (ended.ok() || stopped_) continue;
    trouble_ = ended.error().message;
    const bool lasting = pause < kMaxPause && 2 * pause >= kMaxPause;
    if (lasting) log::Warning("the controllers cannot watch the cluster, and keep trying: {}", trouble_);
    progress_.Until([this] { return stopped_; }, After(pause));
    pause = std::min(2 * pause, kMaxPause);
  }
}

void Informer::Stop() {
  stopped_ = true;
  if (watch_ != nullptr) watch_->Cancel();
  progress_.WakeAll();
}

bool Informer::Await(int64_t revision) {
  progress_.Until([&] { return !live_ || cache_.revision() >= revision; });
  return live_;
}

// A write wakes its watchers before it is acknowledged. So if the informer sleeps through a whole round of the loop, no
// acknowledged write is waiting for it.
bool Informer::Drain(Deadline deadline) {
  while (progress_.Until([this] { return stopped_ || (live_ && receiving_); }, deadline) && !stopped_) {
    const uint64_t before = batches_;
    Yield();
    if (batches_ == before) return true;
    if (std::chrono::steady_clock::now() >= deadline) break;
  }
  return false;
}

Result<> Informer::Follow() {
  client::Request request{.verb = client::Verb::kWatch, .resource = client::kEverything};
  request.list.send_initial_events = true;
  request.list.allow_watch_bookmarks = true;
  request.list.resource_version_match = "NotOlderThan";
  const std::unique_ptr<client::Watch> watch = SKIFF_TRY(client_.OpenWatch(std::move(request)));
  if (stopped_) return {};
  watch_ = watch.get();
  SKIFF_TRY(Load(*watch));
  live_ = true;
  while (true) {
    on_news_();
    progress_.WakeAll();
    const std::vector<client::WatchEvent> events = SKIFF_TRY(Receive(*watch));
    SKIFF_TRY(Discover(events));
    for (const client::WatchEvent& event : events) cache_.Apply(event);
  }
}

// The cache changes only once the whole list is here, so it is never a mixture of two moments.
Result<> Informer::Load(client::Watch& watch) {
  std::vector<client::WatchEvent> events;
  size_t listed = 0;
  while (listed == events.size()) {
    std::vector<client::WatchEvent> more = SKIFF_TRY(Receive(watch));
    std::move(more.begin(), more.end(), std::back_inserter(events));
    while (listed < events.size() && !events[listed].ends_initial_events) ++listed;
  }
  SKIFF_TRY(Discover(events));
  cache_.Replace(std::span(events).first(listed), events[listed].revision);
  for (const client::WatchEvent& event : std::span(events).subspan(listed + 1)) cache_.Apply(event);
  return {};
}

Result<> Informer::Discover(std::span<const client::WatchEvent> events) {
  const bool news = std::any_of(events.begin(), events.end(), [&](const client::WatchEvent& event) {
    return event.object &&
           (event.stored_as.starts_with("customresourcedefinitions.") || !cache_.Knows(event.stored_as));
  });
  if (!news) return {};
  const std::vector<api::Resource> served = SKIFF_TRY(client_.Discover());
  cache_.Learn(served);
  return {};
}

Result<std::vector<client::WatchEvent>> Informer::Receive(client::Watch& watch) {
  // Other threads may write faster than this one reads, and then Next never waits.
  constexpr uint64_t kBatchesBetweenYields = 16;
  if (batches_ % kBatchesBetweenYields == kBatchesBetweenYields - 1) {
    Yield();
    progress_.WakeAll();
  }
  receiving_ = true;
  Result<std::vector<client::WatchEvent>> events = watch.Next(kNever);
  receiving_ = false;
  ++batches_;
  return events;
}

}  // namespace skiff::controllers
