#include <array>
#include <atomic>
#include <chrono>
#include <mutex>
#include <thread>
#include <utility>

#include "base/random.h"
#include "storage/testing/model_check.h"

namespace skiff::storage {
namespace {

class Workload {
 public:
  Workload(const Rig& rig, uint64_t seed) : rig_(rig), seeds_(seed) {}

  Transcript Run(const std::function<void(int)>& disturb) {
    for (int round = 0; round < kRounds; ++round) {
      if (round == 0 || rig_.durable) Restart();
      std::vector<std::jthread> watchers;
      for (size_t i = 0; i < kPrefixes.size(); ++i) {
        watchers.emplace_back([this, i, seed = seeds_.Next()](const std::stop_token& stop) { Follow(i, seed, stop); });
      }
      std::vector<std::jthread> clients;
      for (int i = 0; i < kClients; ++i) clients.emplace_back([this, seed = seeds_.Next()] { Act(seed); });
      if (disturb) disturb(round);
    }
    return std::move(transcript_);
  }

 private:
  static constexpr int kRounds = 3;
  static constexpr int kClients = 6;
  static constexpr int kSteps = 60;
  static constexpr std::array<const char*, 4> kPrefixes = {"", "a/", "b/", "b/0"};

  void Restart() {
    stores_.clear();
    // Every other history is so short that watchers fall off its end.
    const size_t history_bytes = ++restarts_ % 2 == 1 ? 1 << 20 : 1000 + seeds_.Below(4000);
    for (int i = 0; i < (rig_.shared ? 2 : 1); ++i) stores_.push_back(rig_.open({.history_bytes = history_bytes}));
  }

  Store& AnyStore(Random& random) { return *stores_[random.Below(stores_.size())]; }

  void Act(uint64_t seed) {
    Random random(seed);
    std::map<std::string, Revision> known;  // Often out of date.
    for (int step = 0; step < kSteps; ++step) {
      Store& store = AnyStore(random);
      const std::string key = fmt::format("{}/{}", "ab"[random.Below(2)], random.Below(4));
      const uint64_t choice = random.Below(10);
      if (choice < 7) known[key] = Get(store, key);
      if (choice >= 2 && choice < 9) Write(store, key, known[key], random);
      if (choice == 9) List(store, random);
    }
  }

  Revision Get(Store& store, const std::string& key) {
    Operation get{.kind = Operation::Kind::kGet, .began = ++ticks_, .mutation = {key}};
    if (const Result<> current = store.CatchUp(); !current.ok()) Surprise(current.error());
    get.change.after = store.Get(key);
    return Finish(get).change.after ? get.change.after->revision : 0;
  }

  void Write(Store& store, const std::string& key, Revision expected, Random& random) {
    Mutation mutation{key, expected};
    if (random.Below(4) != 0 || expected == 0) mutation.value = random.Suffix(8);
    if (random.Below(4) == 0) mutation.guard = {key.substr(0, 2), random.Below(2) == 0 ? expected : store.revision()};
    Operation write{.kind = Operation::Kind::kWrite, .began = ++ticks_, .mutation = mutation};
    const Result<Event> change = store.Write(std::move(mutation));
    if (!change.ok() && !change.Is(Reason::kConflict)) return Surprise(change.error());
    if (!change.ok()) write.kind = Operation::Kind::kConflict;
    write.change = change.value_or({});
    Finish(write);
  }

  // Pages through a prefix while others change it.
  void List(Store& store, Random& random) {
    Range range{.prefix = kPrefixes[random.Below(kPrefixes.size())], .limit = random.Below(3)};
    while (true) {
      Operation list{.kind = Operation::Kind::kList, .began = ++ticks_, .range = range};
      if (const Result<> current = store.CatchUp(); !current.ok()) Surprise(current.error());
      const Result<Page> page = store.List(range);
      if (page.Is(Reason::kExpired) && range.at < store.oldest_revision()) return;
      if (!page.ok()) return Surprise(page.error());
      list.page = *page;
      if (Finish(list).page.remaining == 0) return;
      range.after_key = page->records.back()->key;
      range.at = page->revision;
    }
  }

  // Watches in short sessions, each resuming the last on any store, until the clients are done and nothing is left.
  void Follow(size_t watcher, uint64_t seed, const std::stop_token& clients_done) {
    Random random(seed);
    Revision& place = places_[watcher];
    for (bool finished = false; !finished;) {
      Store& store = AnyStore(random);
      const bool last = clients_done.stop_requested() && store.CatchUp().ok();
      WatchSession session{kPrefixes[watcher], place};
      const std::unique_ptr<Cursor> cursor = store.Watch(session.prefix, place);
      Result<std::vector<Event>> changes = std::vector<Event>();
      for (uint64_t turns = 1 + random.Below(4); turns > 0 && changes.ok(); --turns) {
        changes = cursor->Next(last ? Deadline() : After(std::chrono::milliseconds(2)));
        if (changes.ok()) session.changes.insert(session.changes.end(), changes->begin(), changes->end());
      }
      place = session.position = cursor->position();
      if (changes.Is(Reason::kExpired) && place < store.oldest_revision()) {
        place = store.oldest_revision();
      } else if (!changes.ok()) {
        return Surprise(changes.error());
      }
      finished = last && changes.ok() && changes->empty();
      if (finished && place < store.revision()) Surprise({.message = "a watch stopped short of the present"});
      const std::lock_guard lock(mutex_);
      transcript_.watches.push_back(std::move(session));
    }
  }

  Operation& Finish(Operation& operation) {
    operation.ended = ++ticks_;
    const std::lock_guard lock(mutex_);
    transcript_.operations.push_back(operation);
    return operation;
  }

  void Surprise(const Error& error) {
    const std::lock_guard lock(mutex_);
    transcript_.surprises.push_back(error.message);
  }

  const Rig& rig_;
  Random seeds_;
  int restarts_ = 0;
  std::vector<std::unique_ptr<Store>> stores_;
  std::array<Revision, kPrefixes.size()> places_ = {1, 1, 1, 1};
  std::atomic<uint64_t> ticks_ = 0;
  std::mutex mutex_;
  Transcript transcript_;
};

}  // namespace

Transcript RunWorkload(const Rig& rig, uint64_t seed, const std::function<void(int round)>& disturb) {
  return Workload(rig, seed).Run(disturb);
}

}  // namespace skiff::storage
