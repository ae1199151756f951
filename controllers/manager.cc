#include "controllers/manager.h"

#include <absl/cleanup/cleanup.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <chrono>
#include <deque>
#include <exception>
#include <mutex>
#include <set>
#include <utility>

#include "base/cancellation.h"
#include "base/recover.h"
#include "base/text.h"
#include "controllers/runner/runner.h"

namespace skiff::controllers {
namespace {

// Everything here happens on the fibers of one loop, so nothing needs a lock. One fiber runs the informer, one hands
// out keys, and each key that is being reconciled has its own; but in lockstep they are reconciled one at a time.
class LoopManager final : public Manager {
 public:
  LoopManager(client::Client& client, Clock& clock, ManagerOptions options,
              std::vector<ControllerDescriptor> controllers, Loop* loop)
      : clock_(clock),
        options_(std::move(options)),
        descriptors_(std::move(controllers)),
        cache_([this](const Delta& delta) {
          for (Runner& runner : runners_) runner.Notice(delta);
        }),
        informer_(client, cache_, [this] { changed_.WakeAll(); }),
        shared_{.client = client,
                .clock = clock,
                .options = options_,
                .cache = cache_,
                .informer = informer_,
                .spare_fibers = options_.lockstep ? 0 : kSpareFibers,
                .on_enqueue = [this] { changed_.WakeAll(); }},
        loop_(loop != nullptr ? *loop : own_loop_.emplace()) {
    for (const ControllerDescriptor& descriptor : descriptors_) runners_.emplace_back(descriptor, shared_);
    // In lockstep the first list waits for the first control, so that what it holds cannot depend on timing.
    if (!options_.lockstep) tasks_.Spawn(loop_, [this] { Begin(); });
  }

  ~LoopManager() override {
    tasks_.Spawn(loop_, [this] {
      shared_.stopping = true;
      informer_.Stop();
      changed_.WakeAll();
      // A write that is cut off may still land, when another manager has taken over. So only a slow one is.
      if (!changed_.Until([this] { return NoneRunning(); }, After(kShutdownGrace))) writes_.Cancel();
    });
    tasks_.Join();
  }

  Result<> Settle(Deadline deadline) override {
    return OnLoop([&] { return SettleOnLoop(deadline); });
  }

  Result<> Advance(Duration by, Deadline deadline) override {
    return OnLoop([&]() -> Result<> {
      if (!changed_.Until([this] { return !advancing_; }, deadline))
        return Cancelled() ? CancelledControl() : Fail(Reason::kTimeout, "another advance is still under way");
      advancing_ = true;
      const absl::Cleanup next_in_turn = [this] {
        advancing_ = false;
        changed_.WakeAll();
      };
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
      Runner* runner = SKIFF_TRY(RunnerOf(controller));
      paused_.insert(runner);
      changed_.WakeAll();
      if (changed_.Until([&] { return runner->queue().taken() == 0 || !paused_.contains(runner); })) return {};
      return CancelledControl();
    });
  }

  Result<> Resume(std::string_view controller) override {
    return OnLoop([&]() -> Result<> {
      paused_.erase(SKIFF_TRY(RunnerOf(controller)));
      changed_.WakeAll();
      return {};
    });
  }

  // Passes over keys that turn out to need nothing.
  Result<v1::StepResult> Step(std::string_view controller) override {
    return OnLoop([&]() -> Result<v1::StepResult> {
      Runner* runner = SKIFF_TRY(RunnerOf(controller));
      const std::lock_guard not_while_stopped(stopper_);
      SKIFF_TRY(CatchUp(After(kCatchUpTimeout)));
      ExpireTimers(*runner);
      if (paused_.contains(runner)) runner->queue().CutRealTimeShort();  // Settle does not do so for it.
      v1::StepResult result;
      for (size_t left = runner->queue().due(); left > 0 && result.actions().empty(); --left) {
        const std::optional<WorkQueue::Item> item = runner->queue().Take();
        if (!item) break;
        Process(*runner, *item, &result);
        if (!result.actions().empty()) result.set_key(item->key.Text());
      }
      return result;
    });
  }

  std::vector<v1::ControllerState> States() override {
    return OnLoop([&] {
      if (informer_.live()) informer_.Drain(After(std::chrono::milliseconds(100)));
      std::vector<v1::ControllerState> states;
      for (Runner& runner : runners_) {
        if (runner.descriptor().housekeeping) continue;
        ExpireTimers(runner);
        v1::ControllerState& state = states.emplace_back();
        state.set_name(std::string(runner.descriptor().name));
        state.set_paused(paused_.contains(&runner));
        state.set_due(static_cast<int32_t>(runner.queue().due()));
      }
      changed_.WakeAll();
      return states;
    });
  }

  Result<> WhileStopped(const std::function<Result<>()>& work) override {
    return OnLoop([&]() -> Result<> {
      const std::lock_guard one_at_a_time(stopper_);
      stopped_ = true;
      const absl::Cleanup resume = [this] {
        stopped_ = false;
        changed_.WakeAll();
      };
      if (!changed_.Until([this] { return NoneRunning(); })) return CancelledControl();
      const CancellationScope to_its_end(nullptr);
      Result<> outcome = Recovering(work);
      // If this fails the watch is down, and no controller acts before the next list.
      if (informer_.live()) informer_.Drain(After(kCatchUpTimeout));
      for (Runner& runner : runners_) runner.Reset();
      cache_.Replay();
      return outcome;
    });
  }

 private:
  static constexpr size_t kSpareFibers = 128;
  static constexpr std::chrono::seconds kCatchUpTimeout{10};
  static constexpr std::chrono::milliseconds kShutdownGrace{500};

  static bool IsRunning(Runner& runner) { return runner.queue().taken() > 0; }
  bool NoneRunning() { return std::none_of(runners_.begin(), runners_.end(), IsRunning); }

  static Error CancelledControl() {
    return Fail(Reason::kServiceUnavailable, "cancelled: the client has gone, or the controllers are stopping");
  }

  // As if it were a call: under the caller's cancellation, and throwing what it throws.
  template <typename Work>
  std::invoke_result_t<Work> OnLoop(const Work& work) {
    std::optional<std::invoke_result_t<Work>> result;
    std::exception_ptr thrown;
    Signal done;
    tasks_.Spawn(loop_, [&, callers = CancellationScope::Current()] {
      try {
        const CancellationScope scope(callers);
        result.emplace(work());
      } catch (...) {
        thrown = std::current_exception();
      }
      done.Notify();
    });
    done.Wait();
    if (thrown) std::rethrow_exception(thrown);
    return *std::move(result);
  }

  void Begin() {
    if (std::exchange(begun_, true)) return;
    tasks_.Spawn(loop_, [this] { informer_.Run(); });
    tasks_.Spawn(loop_, [this] { Dispatch(); });
  }

  Result<Runner*> RunnerOf(std::string_view controller) {
    std::vector<std::string_view> names;
    for (Runner& runner : runners_) {
      if (runner.descriptor().housekeeping) continue;
      if (runner.descriptor().name == controller) return &runner;
      names.push_back(runner.descriptor().name);
    }
    return Fail(Reason::kNotFound, R"(no controller called "{}" runs here; those that do are: {})",
                Printable(controller), fmt::join(names, ", "));
  }

  bool MayAct(const Runner& runner) const {
    return informer_.live() && !stopped_ && !shared_.stopping && !paused_.contains(&runner) &&
           (!options_.lockstep || settling_ > 0);
  }

  void Dispatch() {
    while (!shared_.stopping) {
      bool acted = false;
      for (Runner& runner : runners_) acted |= StartDueKeys(runner);
      if (acted) {
        Yield();
      } else {
        changed_.Wait(NextWakeUp());
      }
    }
  }

  // Only the keys that are due now, so that a controller that keeps itself busy cannot starve the others.
  bool StartDueKeys(Runner& runner) {
    if (!MayAct(runner)) return false;
    WorkQueue& queue = runner.queue();
    ExpireTimers(runner);
    bool started = false;
    for (size_t left = queue.due(); left > 0 && queue.taken() < runner.descriptor().workers && MayAct(runner); --left) {
      std::optional<WorkQueue::Item> item = queue.Take();
      if (!item) break;
      started = true;
      if (options_.lockstep) {
        Process(runner, *item);
      } else {
        tasks_.Spawn(loop_, [this, &runner, taken = *std::move(item)] { Process(runner, taken); });
      }
    }
    return started;
  }

  void Process(Runner& runner, const WorkQueue::Item& item, v1::StepResult* report = nullptr) {
    const CancellationScope scope(writes_);
    runner.Run(item, report);
    last_processed_ = {&runner, item.key};
    changed_.WakeAll();
  }

  // In lockstep nothing may depend on timing, so there only a control ends a wait in real time.
  void ExpireTimers(Runner& runner) {
    runner.queue().Expire(clock_.Now());
    if (!options_.lockstep && runner.queue().NextRealTime() != kNever)
      runner.queue().ExpireRealTime(std::chrono::steady_clock::now());
  }

  bool CutRealTimeShort() {
    bool cut = false;
    for (Runner& runner : runners_) cut |= !paused_.contains(&runner) && runner.queue().CutRealTimeShort();
    return cut;
  }

  std::optional<Time> NextTimer() {
    std::optional<Time> next;
    for (Runner& runner : runners_) {
      const std::optional<Time> timer = paused_.contains(&runner) ? std::nullopt : runner.queue().NextTimer();
      if (timer && (!next || *timer < *next)) next = timer;
    }
    return next;
  }

  Deadline NextWakeUp() {
    const bool timers_run = !clock_.manual() && informer_.live() && !stopped_ && (!options_.lockstep || settling_ > 0);
    const std::optional<Time> next = timers_run ? NextTimer() : std::nullopt;
    Deadline wake_up = next ? After(std::min<Duration>(*next - clock_.Now(), std::chrono::hours(24))) : kNever;
    for (Runner& runner : runners_) {
      if (!options_.lockstep && MayAct(runner)) wake_up = std::min(wake_up, runner.queue().NextRealTime());
    }
    return wake_up;
  }

  Result<> CatchUp(Deadline deadline) {
    Begin();
    const bool drained = informer_.Drain(deadline);
    if (Cancelled()) return CancelledControl();
    if (drained) return {};
    if (!informer_.live())
      return Fail(Reason::kTimeout, "the controllers cannot watch the cluster: {}", informer_.last_error());
    return StillBusy();
  }

  bool IsIdle() {
    bool idle = !stopped_;
    for (Runner& runner : runners_) {
      if (paused_.contains(&runner)) continue;
      ExpireTimers(runner);
      idle = idle && runner.queue().due() == 0 && !IsRunning(runner);
    }
    return idle;
  }

  Result<> SettleOnLoop(Deadline deadline) {
    SKIFF_TRY(CatchUp(deadline));
    ++settling_;
    Result<> settled;
    while (settled.ok() && (!IsIdle() || CutRealTimeShort())) {
      changed_.WakeAll();
      settled = changed_.Until([this] { return IsIdle(); }, deadline) ? CatchUp(deadline) : StillBusy();
    }
    --settling_;
    // In lockstep nothing may happen once this has returned.
    if (options_.lockstep && settling_ == 0) {
      changed_.Until([this] { return NoneRunning(); }, After(kCatchUpTimeout));
    }
    changed_.WakeAll();  // The clock may have jumped.
    return settled;
  }

  Error StillBusy() {
    if (Cancelled()) return CancelledControl();
    constexpr size_t kMaxKeysNamed = 3;
    std::vector<std::string> busy;
    for (Runner& runner : runners_) {
      const std::vector<Key> keys = paused_.contains(&runner) ? std::vector<Key>() : runner.queue().Busy(kMaxKeysNamed);
      if (keys.empty()) continue;
      std::vector<std::string> names;
      for (const Key& key : keys) names.push_back(key.Text());
      const size_t others = runner.queue().due() + runner.queue().taken() - keys.size();
      busy.push_back(fmt::format("{} is busy with {}{}", runner.descriptor().name, fmt::join(names, ", "),
                                 others > 0 ? fmt::format(" and {} more", others) : ""));
    }
    if (busy.empty() && last_processed_.first != nullptr) {
      busy.push_back(fmt::format("{} was last busy with {}", last_processed_.first->descriptor().name,
                                 last_processed_.second.Text()));
    }
    if (!informer_.live()) busy.push_back("the watch is down: " + informer_.last_error());
    if (busy.empty()) busy.emplace_back("changes keep arriving");
    return Fail(Reason::kTimeout, "the controllers did not settle in time: {}", fmt::join(busy, "; "));
  }

  Clock& clock_;
  const ManagerOptions options_;
  const std::vector<ControllerDescriptor> descriptors_;
  Cache cache_;
  Informer informer_;
  Runner::Shared shared_;
  std::deque<Runner> runners_;
  std::set<const Runner*> paused_;
  std::pair<const Runner*, Key> last_processed_;
  ConditionVariable changed_;
  Cancellation writes_;
  FiberMutex stopper_;
  int settling_ = 0;
  bool advancing_ = false;
  bool begun_ = false;
  bool stopped_ = false;
  std::optional<Loop> own_loop_;
  Loop& loop_;
  TaskGroup tasks_;
};

}  // namespace

std::unique_ptr<Manager> Manager::Start(client::Client& client, Clock& clock, ManagerOptions options) {
  std::vector<ControllerDescriptor> controllers;
  for (const ControllerDescriptor& known : KnownControllers()) {
    const bool selected = Contains(options.controllers, known.name) && (options.simulate_node || known.name != "node");
    if (selected || known.housekeeping) controllers.push_back(known);
  }
  return std::make_unique<LoopManager>(client, clock, std::move(options), std::move(controllers), nullptr);
}

std::unique_ptr<Manager> Manager::StartOnThisLoop(client::Client& client, Clock& clock,
                                                  std::vector<ControllerDescriptor> controllers) {
  return std::make_unique<LoopManager>(client, clock, ManagerOptions(), std::move(controllers), Loop::Current());
}

}  // namespace skiff::controllers
