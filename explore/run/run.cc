#include "explore/run/run.h"

#include <algorithm>
#include <cstdlib>

#include "api/codec.h"
#include "apiserver/request/identities.h"
#include "base/platform.h"
#include "explore/analysis/verdict.h"
#include "explore/run/hold_timer.h"
#include "explore/run/injector.h"
#include "explore/run/supervisor.h"
#include "proto/coordination/v1/lease.pb.h"

namespace skiff::explore {
namespace {

using namespace std::chrono_literals;

constexpr Duration kQuiet = client::kDefaultQuiet;
// A little less, so that a workload's settle lasts through the end of a hold and does not race with it.
constexpr Duration kQuietInHold = kQuiet * 3 / 4;

// With kubectl-lite at the end, since it lies beside this program.
std::string SearchPath() {
  const std::string folder = platform::ThisProgram().value_or("").parent_path();
  const char* path = std::getenv("PATH");
  return fmt::format("{}{}{}", path != nullptr ? path : "/usr/bin:/bin", folder.empty() ? "" : ":", folder);
}

class Run {
 public:
  Run(const Settings& settings, const Script& script, Deadline began, std::unique_ptr<Cluster> cluster)
      : settings_(settings),
        script_(script),
        began_(began),
        cluster_(std::move(cluster)),
        recorder_(cluster_->registry(), script.names, script.plan, began),
        watches_(cluster_->registry(), recorder_, script.plan),
        injector_(cluster_->registry(), recorder_, watches_, script.plan, script.narrate) {
    cluster_->registry().SetInterceptor(&injector_);
  }

  // The server calls the injector until it has stopped, and waits for the requests that a crash holds.
  ~Run() {
    workload_.reset();
    controller_.reset();
    setup_.reset();
    injector_.ConfirmCrash();
    cluster_.reset();
  }

  Result<Recording> Play() {
    SKIFF_TRY(SkipVersions());
    SKIFF_TRY(RunSetup());
    SKIFF_TRY(StartController());
    SKIFF_TRY(RunWorkload());
    const bool ended_well = SKIFF_TRY(AwaitEnd()) && workload_status_ == 0;
    if (ended_well && Plans(Fault::kRewind) && recorder_.progress().moment != 0) {
      controller_->Kill();
      watches_.BeginRewind();
      SKIFF_TRY(AwaitEnd());
    }
    return Snapshot();
  }

 private:
  Result<> SkipVersions() {
    coordination::v1::Lease lease;
    lease.mutable_metadata()->set_name("skiff-explore");
    const api::ResourceId& leases = api::ResourceOf(lease).id;
    for (int skipped = 0; skipped < script_.skipped_versions; skipped += 2) {
      for (const client::Verb verb : {client::Verb::kCreate, client::Verb::kDelete}) {
        apiserver::Call call{apiserver::ApiServerIdentity(), {verb, leases, "kube-system", lease.metadata().name()}};
        call.request.body = api::Encode(lease);
        SKIFF_TRY(cluster_->registry().Perform(call));
      }
    }
    return {};
  }

  Result<> RunSetup() {
    if (!settings_.setup.empty()) {
      setup_ = SKIFF_TRY(Start("setup", settings_.setup, cluster_->kubeconfig()));
      SKIFF_TRY(Await([&] { return setup_->Poll().has_value(); }, settings_.timeout));
      const std::optional<int> status = setup_->Poll();
      if (status != 0) {
        return Fail(Reason::kInvalid, "the setup {}{}",
                    status ? fmt::format("exited with status {}", *status)
                           : fmt::format("did not end within {} (--timeout)", FormatDuration(settings_.timeout)),
                    WithOutput(setup_->output()));
      }
      SKIFF_TRY(cluster_->controls().Settle());
    }
    recorder_.Begin();
    return {};
  }

  Result<> StartController() {
    const std::filesystem::path kubeconfig = SKIFF_TRY(cluster_->KubeconfigFor(kControllerUser));
    controller_.emplace(
        cluster_->registry(), recorder_, watches_,
        [this, kubeconfig] { return Start("controller", settings_.controller, kubeconfig); }, script_.usual_watches,
        settings_.patience);
    // These are the shell's own, for a command that it cannot find or run.
    const auto cannot_run = [&] { return controller_->last_status() == 126 || controller_->last_status() == 127; };
    SKIFF_TRY(Await([&] { return controller_->ready() || cannot_run(); }, settings_.patience));
    if (!controller_->ready() && !struck()) {
      return Fail(Reason::kTimeout, "the controller {}{}", WhyNoWatch(), WithOutput(controller_->output()));
    }
    // Until its usual watches are known, only time can tell that it has opened them all.
    const Duration quiet = script_.usual_watches.empty() ? 500ms : kQuiet;
    if (!SKIFF_TRY(Await([&] { return !hold_ && controller_->IsQuiet(quiet); }, settings_.patience)) && !struck()) {
      SKIFF_TRY(CheckWentQuiet(Snapshot(), settings_.patience));
    }
    first_watches_ = watches_.open();
    return {};
  }

  std::string WhyNoWatch() const {
    if (const std::optional<int> status = controller_->last_status()) {
      return fmt::format("exited with status {} before it opened a watch", *status);
    }
    v1::RequestsRequest own;
    own.set_user(kControllerUser);
    const bool connected = !cluster_->controls().Requests(own).value_or({}).items().empty();
    return fmt::format("did not open a watch within {} (--patience): {}", FormatDuration(settings_.patience),
                       connected ? "it made requests, but only a watch shows that it is up"
                                 : "it never connected to the cluster in $KUBECONFIG");
  }

  Result<> RunWorkload() {
    workload_began_ = After({});
    workload_ = SKIFF_TRY(Start("workload", settings_.workload, cluster_->kubeconfig()));
    SKIFF_TRY(Await([&] { return workload_->Poll().has_value(); }, script_.workload_limit));
    workload_ended_ = After({});
    workload_status_ = workload_->Poll();
    workload_output_ = workload_->output();
    workload_was_misled_ = behind_;
    if (!workload_status_) workload_.reset();
    return {};
  }

  // False if patience ran out, which counts from the last thing that was done to the controller.
  Result<bool> AwaitEnd() {
    const Duration limit = settings_.patience + std::max(script_.least_tail, script_.least_stillness);
    const Deadline from = After({});
    verdict_at_.reset();
    do {
      SKIFF_TRY(Tick());
      if (IsAtRest() && IsAsExpected()) return true;
    } while (After({}) < std::max(from, last_disturbed_) + limit);
    return false;
  }

  bool IsAtRest() {
    const Recorder::Progress progress = recorder_.progress();
    const Deadline now = After({});
    return !hold_ && controller_->IsQuiet(kQuiet, progress.last_change) && now >= earliest_end_ &&
           now >= *workload_ended_ + script_.least_tail &&
           now >= std::max(*workload_ended_, progress.last_unmasked_change) + script_.least_stillness;
  }

  // Asks again only if something has changed.
  bool IsAsExpected() {
    const size_t changes = recorder_.progress().changes;
    if (verdict_at_ == changes) return false;
    if (!cluster_->controls().Settle(100ms).ok() || recorder_.progress().changes != changes) return false;
    verdict_at_ = changes;
    return workload_status_ != 0 || !script_.is_as_expected || script_.is_as_expected(recorder_.Snapshot());
  }

  Result<bool> Await(const std::function<bool()>& condition, Duration limit) {
    const Deadline from = After({});
    do {
      SKIFF_TRY(Tick());
      if (condition()) return true;
    } while (After({}) - from < limit);
    return false;
  }

  // All that goes on meanwhile, whatever is being waited for.
  Result<> Tick() {
    constexpr Duration kTick = 10ms;
    const Deadline alarm = After(kTick);
    SleepUntil(alarm);
    const Deadline now = After({});
    const Duration elapsed = now - std::exchange(last_tick_, now);
    if (settings_.interruption != nullptr && *settings_.interruption != 0) return Fail(Reason::kUnknown, "interrupted");
    // What they have left running may go on printing.
    for (Process* process : {setup_.get(), workload_.get()}) {
      if (process != nullptr) process->Poll();
    }
    recorder_.progress();
    if (!controller_) return {};

    TendWriteFault(now);
    TendHold(now, elapsed);
    SKIFF_TRY(controller_->Tend(elapsed, now - alarm));
    if (controller_->IsQuiet(kQuiet)) last_quiet_ = now;
    return {};
  }

  void TendWriteFault(Deadline now) {
    // A create that is sent again after a back-off makes a second object, where the first looked right.
    constexpr Duration kBackOff = 1200ms;
    if (injector_.wants_crash()) {
      controller_->Kill();
      injector_.ConfirmCrash();
    }
    if (!injector_.struck() || std::exchange(noticed_write_fault_, true)) return;
    last_disturbed_ = now;
    if (Plans(Fault::kLostReply) && script_.plan->moment.object.name.ends_with('*')) earliest_end_ = now + kBackOff;
  }

  void TendHold(Deadline now, Duration elapsed) {
    const int64_t from = watches_.HeldFrom();
    if (from == 0) {
      behind_ = behind_ && !controller_->IsQuiet(kQuietInHold, last_disturbed_);
      return;
    }
    if (!hold_) {
      hold_.emplace(script_.plan->past_next_write, settings_.patience);
      held_ = behind_ = true;
      if (script_.narrate) script_.narrate("fault", script_.plan->Text());
    }
    last_disturbed_ = now;
    const Recorder::Progress progress = recorder_.progress();
    const bool working = workload_ && !workload_ended_;
    if (!hold_->IsOver({.elapsed = elapsed,
                        .controller_ready = controller_->ready(),
                        .controller_quiet = controller_->IsQuiet(kQuietInHold, progress.last_change),
                        .workload_wrote = progress.last_write_of_workload > from,
                        .workload_ended = !working,
                        .workload_runnable = working && workload_->Runnable()})) {
      return;
    }
    if (script_.narrate) script_.narrate("fault", "The hold ends.");
    // Its quiet starts afresh, even if it takes the server a moment to send anything.
    const apiserver::Activity::Task releasing = cluster_->registry().activity().Begin(kControllerUser);
    watches_.EndHold();
    hold_.reset();
  }

  Result<std::unique_ptr<Process>> Start(std::string_view part, const std::string& command,
                                         const std::filesystem::path& kubeconfig) {
    Process::OnLine on_line;
    if (script_.narrate) {
      script_.narrate("explore", fmt::format("The {} starts.", part));
      on_line = [this, part](std::string_view line) { script_.narrate(part, line); };
    }
    // kubectl would leave a cache in the user's home for each cluster's port.
    return Process::Start(
        command,
        {{"KUBECONFIG", kubeconfig}, {"KUBECACHEDIR", kubeconfig.parent_path() / "cache"}, {"PATH", SearchPath()}},
        std::move(on_line));
  }

  bool Plans(Fault fault) const { return script_.plan != nullptr && script_.plan->fault == fault; }
  bool struck() const { return injector_.struck() || held_; }

  Recording Snapshot() {
    Recording run = recorder_.Snapshot();
    std::ranges::set_intersection(first_watches_, watches_.open(), std::inserter(run.watches, run.watches.end()));
    run.ended = After({}) - began_;
    run.workload_began = workload_began_.value_or(began_) - began_;
    run.workload_ended = workload_ended_.value_or(began_) - began_;
    if (last_quiet_) run.last_quiet = *last_quiet_ - began_;
    for (const Deadline exit : controller_->exits()) run.exits.push_back(exit - began_);
    run.workload_status = workload_status_;
    run.workload_output = workload_output_;
    run.controller_output = controller_->output();
    run.struck = struck();
    run.workload_was_misled = workload_was_misled_;
    return run;
  }

  const Settings& settings_;
  const Script& script_;
  const Deadline began_;
  std::unique_ptr<Cluster> cluster_;
  Recorder recorder_;
  Watches watches_;
  Injector injector_;
  std::unique_ptr<Process> setup_;
  std::optional<Supervisor> controller_;
  std::unique_ptr<Process> workload_;

  Deadline last_tick_ = After({});
  std::optional<Deadline> last_quiet_;
  std::set<std::string> first_watches_;
  std::optional<size_t> verdict_at_;  // The number of changes when the state was last compared.

  std::optional<HoldTimer> hold_;
  bool held_ = false;
  bool behind_ = false;  // From the start of a hold to the quiet after its end.
  bool noticed_write_fault_ = false;
  Deadline last_disturbed_;
  Deadline earliest_end_;

  std::optional<Deadline> workload_began_;
  std::optional<Deadline> workload_ended_;
  std::optional<int> workload_status_;
  std::string workload_output_;
  bool workload_was_misled_ = false;
};

}  // namespace

Result<Recording> Play(const Settings& settings, const Script& script) {
  const Deadline began = After({});
  std::unique_ptr<Cluster> cluster = SKIFF_TRY(settings.start_cluster());
  return Run(settings, script, began, std::move(cluster)).Play();
}

}  // namespace skiff::explore
