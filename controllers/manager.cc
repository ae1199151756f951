#include "controllers/manager.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <chrono>
#include <deque>
#include <mutex>
#include <set>
#include <utility>

#include "base/text.h"
#include "controllers/runner/lane.h"

namespace skiff::controllers {
namespace {

// Everything here happens on the fibers of one loop, so nothing needs a lock. One fiber feeds the cache, one hands
// out keys, and each key that is being reconciled has its own; but in lockstep they are reconciled one at a time.
class LoopManager final : public Manager {
 public:
  LoopManager(client::Client& client, Clock& clock, ManagerOptions options)
      : clock_(clock),
        options_(std::move(options)),
        cache_([this](const Change& change) {
          for (Lane& lane : lanes_) lane.Notice(change);
        }),
        feed_(client, cache_, [this] { changed_.WakeAll(); }),
        commons_{client, clock, options_, cache_, feed_, options_.lockstep ? 0 : kSpareFibers} {
    for (const RosterEntry& entry : Roster()) {
      const bool selected =
          Contains(options_.controllers, entry.name) && (options_.simulate_node || entry.name != "node");
      if (selected || entry.housekeeping) lanes_.emplace_back(entry, commons_);
    }
    // In lockstep the first list waits for the first control, so that what it holds cannot depend on timing.
    if (!options_.lockstep) tasks_.Spawn(loop_, [this] { Begin(); });
  }

  ~LoopManager() override {
    tasks_.Spawn(loop_, [this] {
      commons_.stopping = true;
      feed_.Stop();
      changed_.WakeAll();
    });
    tasks_.Join();
  }

  Result<> Settle(Deadline deadline) override {
    return OnLoop([&] { return SettleOnLoop(deadline); });
  }

  Result<> Advance(Duration by, Deadline deadline) override {
    return OnLoop([&]() -> Result<> {
      const std::lock_guard one_at_a_time(advancing_);
      SKIFF_TRY(SettleOnLoop(deadline));
      const Time end = clock_.Now() + by;
      while (clock_.Now() < end) {
        if (std::chrono::steady_clock::now() >= deadline) {
          return Fail(Reason::kTimeout, "ran out of time with the clock at {}, {} short of its goal",
                      FormatTime(clock_.Now()), FormatDuration(end - clock_.Now()));
        }
        clock_.AdvanceTo(std::min(end, NextTimer().value_or(end)));
        SKIFF_TRY(SettleOnLoop(deadline));
      }
      return {};
    });
  }

  Result<> Pause(std::string_view controller) override {
    return OnLoop([&]() -> Result<> {
      Lane* lane = SKIFF_TRY(LaneOf(controller));
      paused_.insert(lane);
      changed_.WakeAll();
      changed_.Until([&] { return lane->queue().taken() == 0 || !paused_.contains(lane); });
      return {};
    });
  }

  Result<> Resume(std::string_view controller) override {
    return OnLoop([&]() -> Result<> {
      paused_.erase(SKIFF_TRY(LaneOf(controller)));
      changed_.WakeAll();
      return {};
    });
  }

  // Passes over keys that turn out to need nothing.
  Result<v1::StepResult> Step(std::string_view controller) override {
    return OnLoop([&]() -> Result<v1::StepResult> {
      Lane* lane = SKIFF_TRY(LaneOf(controller));
      const std::lock_guard not_while_stopped(stopper_);
      SKIFF_TRY(CatchUp(After(kCatchUpPatience)));
      lane->queue().Expire(clock_.Now());
      v1::StepResult result;
      for (size_t left = lane->queue().due(); left > 0 && result.actions().empty(); --left) {
        const std::optional<Queue::Turn> turn = lane->queue().Take();
        if (!turn) break;
        RunTurn(*lane, *turn, &result);
        if (!result.actions().empty()) result.set_key(turn->key.Text());
      }
      return result;
    });
  }

  std::vector<v1::ControllerState> States() override {
    return OnLoop([&] {
      if (feed_.live()) feed_.Drain(After(std::chrono::milliseconds(100)));
      std::vector<v1::ControllerState> states;
      for (Lane& lane : lanes_) {
        if (lane.entry().housekeeping) continue;
        lane.queue().Expire(clock_.Now());
        v1::ControllerState& state = states.emplace_back();
        state.set_name(std::string(lane.entry().name));
        state.set_paused(paused_.contains(&lane));
        state.set_due(static_cast<int32_t>(lane.queue().due()));
      }
      changed_.WakeAll();
      return states;
    });
  }

  Result<> WhileStopped(const std::function<Result<>()>& work) override {
    return OnLoop([&] {
      const std::lock_guard one_at_a_time(stopper_);
      stopped_ = true;
      changed_.Until([this] { return std::none_of(lanes_.begin(), lanes_.end(), IsRunning); });
      Result<> outcome = work();
      // If this fails the watch is down, and no controller acts before the next list.
      if (feed_.live()) feed_.Drain(After(kCatchUpPatience));
      for (Lane& lane : lanes_) lane.Forget();
      cache_.Replay();
      stopped_ = false;
      changed_.WakeAll();
      return outcome;
    });
  }

 private:
  static constexpr size_t kSpareFibers = 128;
  static constexpr size_t kMostKeysPerLane = 96;
  static constexpr std::chrono::seconds kCatchUpPatience{10};

  static bool IsRunning(Lane& lane) { return lane.queue().taken() > 0; }

  template <typename Work>
  std::invoke_result_t<Work> OnLoop(const Work& work) {
    std::optional<std::invoke_result_t<Work>> result;
    Signal done;
    tasks_.Spawn(loop_, [&] {
      result.emplace(work());
      done.Notify();
    });
    done.Wait();
    return *std::move(result);
  }

  void Begin() {
    if (std::exchange(begun_, true)) return;
    tasks_.Spawn(loop_, [this] { feed_.Run(); });
    tasks_.Spawn(loop_, [this] { Dispatch(); });
  }

  Result<Lane*> LaneOf(std::string_view controller) {
    std::vector<std::string_view> names;
    for (Lane& lane : lanes_) {
      if (lane.entry().housekeeping) continue;
      if (lane.entry().name == controller) return &lane;
      names.push_back(lane.entry().name);
    }
    return Fail(Reason::kNotFound, R"(no controller called "{}" runs here; those that do are: {})",
                Printable(controller), fmt::join(names, ", "));
  }

  bool MayAct(const Lane& lane) const {
    return feed_.live() && !stopped_ && !commons_.stopping && !paused_.contains(&lane) &&
           (!options_.lockstep || settling_ > 0);
  }

  void Dispatch() {
    while (!commons_.stopping) {
      bool acted = false;
      for (Lane& lane : lanes_) acted |= StartDueKeys(lane);
      if (acted) {
        Yield();
      } else {
        changed_.Wait(NextWakeUp());
      }
    }
  }

  // Only the keys that are due now, so that a controller that keeps itself busy cannot starve the others.
  bool StartDueKeys(Lane& lane) {
    if (!MayAct(lane)) return false;
    Queue& queue = lane.queue();
    queue.Expire(clock_.Now());
    bool started = false;
    for (size_t left = queue.due(); left > 0 && queue.taken() < kMostKeysPerLane && MayAct(lane); --left) {
      std::optional<Queue::Turn> turn = queue.Take();
      if (!turn) break;
      started = true;
      if (options_.lockstep) {
        RunTurn(lane, *turn);
      } else {
        tasks_.Spawn(loop_, [this, &lane, taken = *std::move(turn)] { RunTurn(lane, taken); });
      }
    }
    return started;
  }

  void RunTurn(Lane& lane, const Queue::Turn& turn, v1::StepResult* report = nullptr) {
    lane.Run(turn, report);
    last_turn_ = {&lane, turn.key};
    changed_.WakeAll();
  }

  std::optional<Time> NextTimer() {
    std::optional<Time> next;
    for (Lane& lane : lanes_) {
      const std::optional<Time> timer = paused_.contains(&lane) ? std::nullopt : lane.queue().NextTimer();
      if (timer && (!next || *timer < *next)) next = timer;
    }
    return next;
  }

  Deadline NextWakeUp() {
    const bool timers_run = !clock_.manual() && feed_.live() && !stopped_ && (!options_.lockstep || settling_ > 0);
    const std::optional<Time> next = timers_run ? NextTimer() : std::nullopt;
    return next ? After(std::min<Duration>(*next - clock_.Now(), std::chrono::hours(24))) : kNever;
  }

  Result<> CatchUp(Deadline deadline) {
    Begin();
    if (feed_.Drain(deadline)) return {};
    if (!feed_.live()) return Fail(Reason::kTimeout, "the controllers cannot watch the cluster: {}", feed_.trouble());
    return StillBusy();
  }

  bool IsIdle() {
    bool idle = !stopped_;
    for (Lane& lane : lanes_) {
      if (paused_.contains(&lane)) continue;
      lane.queue().Expire(clock_.Now());
      idle = idle && lane.queue().due() == 0 && !IsRunning(lane);
    }
    return idle;
  }

  Result<> SettleOnLoop(Deadline deadline) {
    SKIFF_TRY(CatchUp(deadline));
    ++settling_;
    Result<> settled;
    while (settled.ok() && !IsIdle()) {
      changed_.WakeAll();
      settled = changed_.Until([this] { return IsIdle(); }, deadline) ? CatchUp(deadline) : StillBusy();
    }
    --settling_;
    // In lockstep nothing may happen once this has returned.
    if (options_.lockstep && settling_ == 0) {
      changed_.Until([this] { return std::none_of(lanes_.begin(), lanes_.end(), IsRunning); }, After(kCatchUpPatience));
    }
    changed_.WakeAll();  // The clock may have jumped.
    return settled;
  }

  Error StillBusy() {
    constexpr size_t kMostNamed = 3;
    std::vector<std::string> busy;
    for (Lane& lane : lanes_) {
      const std::vector<Key> keys = paused_.contains(&lane) ? std::vector<Key>() : lane.queue().Busy(kMostNamed);
      if (keys.empty()) continue;
      std::vector<std::string> names;
      for (const Key& key : keys) names.push_back(key.Text());
      const size_t others = lane.queue().due() + lane.queue().taken() - keys.size();
      busy.push_back(fmt::format("{} is busy with {}{}", lane.entry().name, fmt::join(names, ", "),
                                 others > 0 ? fmt::format(" and {} more", others) : ""));
    }
    if (busy.empty() && last_turn_.first != nullptr) {
      busy.push_back(fmt::format("{} was last busy with {}", last_turn_.first->entry().name, last_turn_.second.Text()));
    }
    if (!feed_.live()) busy.push_back("the watch is down: " + feed_.trouble());
    if (busy.empty()) busy.emplace_back("changes keep arriving");
    return Fail(Reason::kTimeout, "the controllers did not settle in time: {}", fmt::join(busy, "; "));
  }

  Clock& clock_;
  const ManagerOptions options_;
  Cache cache_;
  Feed feed_;
  Lane::Commons commons_;
  std::deque<Lane> lanes_;
  std::set<const Lane*> paused_;
  std::pair<const Lane*, Key> last_turn_;
  Waiters changed_;
  FiberMutex advancing_;
  FiberMutex stopper_;
  int settling_ = 0;
  bool begun_ = false;
  bool stopped_ = false;
  Loop loop_;
  TaskGroup tasks_;
};

}  // namespace

std::unique_ptr<Manager> Manager::Start(client::Client& client, Clock& clock, Random& /*random*/,
                                        ManagerOptions options) {
  return std::make_unique<LoopManager>(client, clock, std::move(options));
}

}  // namespace skiff::controllers
