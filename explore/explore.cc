#include "explore/explore.h"

#include <algorithm>
#include <mutex>
#include <thread>

#include "explore/run/run.h"

namespace skiff::explore {
namespace {

using namespace std::chrono_literals;

// Calls task(0) to task(count - 1), `jobs` at a time, and begins no more once one has failed.
Result<> InParallel(size_t count, unsigned jobs, const std::function<Result<>(size_t)>& task) {
  std::mutex mutex;
  size_t next = 0;
  Result<> first_failure;
  const auto work = [&] {
    std::unique_lock lock(mutex);
    while (next < count && first_failure.ok()) {
      const size_t index = next++;
      lock.unlock();
      const Result<> outcome = task(index);
      lock.lock();
      if (first_failure.ok()) first_failure = outcome;
    }
  };
  std::vector<std::jthread> workers;
  while (workers.size() < std::min<size_t>(jobs, count)) workers.emplace_back(work);
  workers.clear();
  return first_failure;
}

// For how long after the workload the cluster went on changing. 0 if it never stopped.
Duration TailOf(const Recording& run, Duration linger) {
  const bool stopped = run.ended - run.LastChange() >= linger;
  return stopped ? std::max(run.LastChange() - run.workload_ended, Duration::zero()) : Duration::zero();
}

// The plans that showed the same, in order, and the run in which one of them showed something again.
struct Suspicion {
  Verdict verdict;
  std::vector<size_t> trials;
  std::optional<std::pair<size_t, Recording>> repeated;
};

class Exploration {
 public:
  Exploration(const Options& options, Duration linger) : options_(options), linger_(linger) {}

  // Nothing if it turns out that the controller has a timer of more than `linger`, so that too little was learned.
  Result<std::optional<Report>> Run() {
    SKIFF_TRY(Learn());
    SKIFF_TRY(ChoosePlans());
    SKIFF_TRY(Try());
    const std::optional<Recording> control = SKIFF_TRY(Confirm());
    if (control) {
      const bool late = TailOf(*control, settings().patience) > linger_ && !baseline_->Compare(*control).empty();
      if (late && linger_ < settings().patience) return std::nullopt;
      LearnFrom(*control);
    }
    Conclude();
    return std::move(report_);
  }

 private:
  const Settings& settings() const { return options_.settings; }

  Result<> Learn() {
    constexpr size_t kRuns = 3;
    Show("Learning from undisturbed runs");
    Deadline next_start = After(1s);  // So that times in whole seconds differ.
    script_.workload_limit = settings().timeout;
    std::vector<Recording> runs(kRuns);
    runs[0] = SKIFF_TRY(PlayUndisturbed(linger_, 0));

    script_.usual_watches = runs[0].watches;
    const Duration tail = TailOf(runs[0], linger_);
    script_.least_tail = tail + 300ms;
    script_.is_as_expected = [first = runs[0]](const Recording& run) { return Baseline::Learn({first, run}).ok(); };
    next_start = std::max(next_start, After({}));
    SKIFF_TRY(InParallel(kRuns - 1, options_.jobs, [&](size_t index) -> Result<> {
      SleepUntil(next_start + static_cast<int>(index) * 1s);
      const Deadline began = After({});
      const Recording& run = runs[index + 1] = SKIFF_TRY(PlayUndisturbed({}, static_cast<int>(index) + 1));
      // Less the margin, which plans do without.
      const Duration margin = run.ended - std::max(run.workload_ended, run.LastChange() + client::kDefaultQuiet);
      const std::lock_guard lock(mutex_);
      report_.undisturbed_run += (After({}) - began - margin) / (std::ssize(runs) - 1);
      return {};
    }));

    Duration longest_workload{};
    for (const Recording& run : runs) {
      longest_workload = std::max(longest_workload, run.workload_ended - run.workload_began);
    }
    baseline_ = SKIFF_TRY(Baseline::Learn(std::move(runs)));
    script_.names = baseline_->names();
    script_.workload_limit = 3 * longest_workload + 2 * settings().patience;
    script_.least_tail = tail;
    script_.is_as_expected = [this](const Recording& run) { return baseline_->Compare(run).empty(); };
    return {};
  }

  Result<Recording> PlayUndisturbed(Duration least_stillness, int number) const {
    constexpr int kVersionsApart = 10;
    Script script = script_;
    script.least_stillness = least_stillness;
    script.skipped_versions = number * kVersionsApart;
    Recording run = SKIFF_TRY(Play(settings(), script));
    SKIFF_TRY(CheckWentQuiet(run, settings().patience));
    SKIFF_TRY(CheckWorkload(run));
    return run;
  }

  Result<> ChoosePlans() {
    if (options_.replay.empty()) {
      const Plans plans = MakePlans(baseline_->runs(), baseline_->names(), options_.faults);
      for (const Plan& plan : plans.plans) report_.trials.push_back({plan});
      report_.pruned = plans.pruned;
      return {};
    }
    if (const std::optional<Plan> plan = FindPlan(baseline_->runs(), baseline_->names(), options_.replay)) {
      report_.trials.push_back({*plan});
      return {};
    }
    return Fail(Reason::kNotFound,
                "there is no plan {:?}: its name is misspelt, or undisturbed runs do not have its write any more",
                options_.replay);
  }

  Result<> Try() {
    size_t tried = 0;
    size_t differed = 0;
    SKIFF_TRY(InParallel(report_.trials.size(), options_.jobs, [&](size_t index) -> Result<> {
      Trial& trial = report_.trials[index];
      const Deadline began = After({});
      Recording run = SKIFF_TRY(PlayPlan(trial.plan));
      trial.verdict = Judge(*baseline_, run, settings().patience);
      trial.took = After({}) - began;
      trial.struck = run.struck;
      // A replay is itself the second time.
      if (trial.verdict && !options_.replay.empty()) replayed_ = std::move(run);

      const std::lock_guard lock(mutex_);
      differed += trial.verdict ? 1 : 0;
      Show(fmt::format("Tried {} of {} plans; {} to confirm", ++tried, report_.trials.size(), differed));
      return {};
    }));

    for (size_t index = 0; index < report_.trials.size(); ++index) {
      const std::optional<Verdict>& verdict = report_.trials[index].verdict;
      if (!verdict) continue;
      auto same =
          std::ranges::find_if(suspicions_, [&](const Suspicion& known) { return known.verdict.SameAs(*verdict); });
      if (same == suspicions_.end()) same = suspicions_.insert(same, {*verdict});
      same->trials.push_back(index);
    }
    return {};
  }

  // What fails before any fault is injected is the machine's doing, since it did not fail in undisturbed runs.
  Result<Recording> PlayPlan(const Plan& plan) const {
    constexpr int kAttempts = 3;
    Script script = script_;
    script.plan = &plan;
    if (!options_.replay.empty()) script.narrate = options_.narrate;
    for (int attempt = 1;; ++attempt) {
      Result<Recording> run = Play(settings(), script);
      const bool missed_its_moment = run.ok() && !run->struck && !options_.replay.empty();
      if ((run.ok() && !missed_its_moment) || run.Is(Reason::kUnknown)) return run;
      if (attempt < kAttempts) continue;
      return run.ok() ? Fail(Reason::kNotFound, "{} did not come in {} runs", plan.moment.Text(), kAttempts)
                      : run.error();
    }
  }

  // Runs each suspicion again. Also gives a control: an undisturbed run, watched for as long as those that differed.
  Result<std::optional<Recording>> Confirm() {
    std::optional<Recording> control;
    if (replayed_) suspicions_.front().repeated.emplace(0, *std::move(replayed_));
    if (suspicions_.empty() || !options_.replay.empty()) return control;
    Show("Confirming");
    SKIFF_TRY(InParallel(suspicions_.size() + 1, options_.jobs, [&](size_t index) -> Result<> {
      if (index < suspicions_.size()) return Repeat(suspicions_[index]);
      control = SKIFF_TRY(PlayUndisturbed(settings().patience, static_cast<int>(baseline_->runs().size())));
      return {};
    }));
    return control;
  }

  Result<> Repeat(Suspicion& suspicion) {
    constexpr size_t kMaxPlans = 3;
    for (size_t i = 0; i < std::min(suspicion.trials.size(), kMaxPlans) && !suspicion.repeated; ++i) {
      Trial& trial = report_.trials[suspicion.trials[i]];
      Recording run = SKIFF_TRY(PlayPlan(trial.plan));
      trial.unconfirmed = !Judge(*baseline_, run, settings().patience);
      if (!trial.unconfirmed) suspicion.repeated.emplace(suspicion.trials[i], std::move(run));
    }
    return {};
  }

  // Three runs can agree by chance on a field that has few values, or on a name with the minute in it.
  void LearnFrom(const Recording& control) {
    std::vector<Recording> runs = baseline_->runs();
    runs.push_back(control);
    if (Result<Baseline> wider = Baseline::Learn(std::move(runs)); wider.ok()) baseline_ = *std::move(wider);
  }

  void Conclude() {
    std::vector<Verdict> reported;
    for (const Suspicion& suspicion : suspicions_) {
      if (!suspicion.repeated) continue;
      const auto& [index, run] = *suspicion.repeated;
      const std::optional<Verdict> verdict = Judge(*baseline_, run, settings().patience);
      if (!verdict || std::ranges::any_of(reported, [&](const Verdict& other) { return other.SameAs(*verdict); }))
        continue;
      reported.push_back(*verdict);
      Trial& trial = report_.trials[index];
      const std::string linger = linger_ == options_.linger ? "" : " --linger " + FormatDuration(linger_);
      std::vector<api::Json> usual;
      for (const Recording& each : baseline_->runs()) usual.push_back(WritesJson(each, script_.names, trial.plan));
      trial.finding = {*verdict, fmt::format("{}{} --replay {}", options_.command, linger, trial.plan.Name()),
                       WithChanceMarked(WritesJson(run, script_.names, trial.plan), usual),
                       WithChanceMarked(usual.front(), usual)};
    }
  }

  void Show(std::string_view progress) const {
    if (options_.progress) options_.progress(progress);
  }

  const Options& options_;
  const Duration linger_;
  Script script_;  // What has been learned about how to run it.
  std::optional<Baseline> baseline_;
  Report report_;
  std::vector<Suspicion> suspicions_;
  std::optional<Recording> replayed_;
  std::mutex mutex_;
};

}  // namespace

Result<Report> Explore(const Options& options) {
  const Deadline began = After({});
  std::optional<Report> report = SKIFF_TRY(Exploration(options, options.linger).Run());
  if (!report) report = SKIFF_TRY(Exploration(options, options.settings.patience).Run());
  report->took = After({}) - began;
  return *std::move(report);
}

}  // namespace skiff::explore
