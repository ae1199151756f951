#include <algorithm>

#include "base/text.h"
#include "kubectl-lite/commands/commands.h"
#include "kubectl-lite/merged_watch.h"
#include "kubectl-lite/output.h"
#include "kubectl-lite/pod_list.h"
#include "kubectl-lite/progress.h"

namespace skiff::lite {
namespace {

// How long nothing must happen before a passing obstacle is worth naming.
constexpr auto kStallTime = std::chrono::seconds(1);
// A large rollout changes far more often than anyone can read.
constexpr auto kFrameTime = std::chrono::milliseconds(30);

// On a terminal, one block that is redrawn. Elsewhere, each line when it first appears.
class ProgressView {
 public:
  explicit ProgressView(Session& session) : session_(session) {}

  void Show(const Progress& progress, bool stalled) {
    const int columns = session_.environment().columns;
    std::vector<std::string> lines = columns > 0 ? ProgressBars(progress) : std::vector<std::string>();
    if (progress.state != Progress::State::kFailed) lines.push_back(progress.summary);
    for (const Obstacle& obstacle : progress.obstacles) {
      if (stalled || !obstacle.passing) lines.push_back(Printable("  " + obstacle.text));
    }
    if (lines == shown_) return;
    std::string text;
    if (columns > 0 && !shown_.empty()) text = fmt::format("\033[{}A\033[J", RowsShown(columns));
    for (const std::string& line : lines) {
      if (columns > 0 || !Contains(shown_, line)) text += line + "\n";
    }
    session_.Write(text);
    shown_ = std::move(lines);
  }

 private:
  size_t RowsShown(size_t columns) const {
    size_t rows = 0;
    for (const std::string& line : shown_) rows += (TextWidth(line) + columns - 1) / columns;
    return rows;
  }

  Session& session_;
  std::vector<std::string> shown_;
};

class RolloutObserver {
 public:
  RolloutObserver(Session& session, const Object& workload, std::string selector)
      : session_(session), workload_(workload), target_(workload.AsTarget()), selector_(std::move(selector)) {}

  Result<Progress> Look() { return IsDeployment(workload_) ? LookAtDeployment() : LookAtSet(); }

  // Each starts with the objects that are there, so a change that Look missed is never lost.
  std::vector<client::Request> Watches() const {
    return {target_.Matching(client::Verb::kWatch, session_.arguments()),
            IsDeployment(workload_) ? WatchOf<apps::v1::ReplicaSet>() : WatchOf<apps::v1::ControllerRevision>(),
            WatchOf<core::v1::Pod>()};
  }

 private:
  Result<Progress> LookAtDeployment() {
    const client::Rollout rollout =
        SKIFF_TRY(FromServer(client::ReadRollout(session_.client(), target_.namespace_name, target_.name)));
    SKIFF_TRY(CheckPinnedRevision(api::RevisionOf(rollout.deployment.metadata())));
    const client::ListOptions selected{.label_selector = selector_};
    return AssessRollout(rollout, SKIFF_TRY(ListPods(session_, target_.namespace_name, selected)));
  }

  Result<Progress> LookAtSet() {
    const api::ResourceId& resource = target_.resource->id;
    const client::WorkloadHistory set =
        SKIFF_TRY(FromServer(client::ReadHistory(session_.client(), resource, target_.namespace_name, target_.name)));
    SKIFF_TRY(CheckPinnedRevision(set.revisions.empty() ? 0 : set.revisions.back().number));
    const Object present{target_.resource, set.object};
    return AssessSetRollout(resource, set, SKIFF_TRY(PodsControlledBy(session_, present)));
  }

  Result<> CheckPinnedRevision(int64_t running) const {
    const int32_t pinned = SKIFF_TRY(session_.arguments().Count("revision")).value_or(0);
    if (pinned == 0 || pinned == running) return {};
    return Fail(Reason::kConflict, "desired revision ({}) is different from the running revision ({})", pinned,
                running);
  }

  template <typename T>
  client::Request WatchOf() const {
    client::Request request{client::Verb::kWatch, api::ResourceOf<T>().id, target_.namespace_name};
    request.list.label_selector = selector_;
    return request;
  }

  Session& session_;
  const Object workload_;
  const Target target_;
  const std::string selector_;
};

// The obstacles move from the view into the error.
Error RolloutFailure(ProgressView& view, std::string message, Progress progress) {
  for (const Obstacle& obstacle : std::exchange(progress.obstacles, {})) message += "\n" + Printable(obstacle.text);
  view.Show(progress, false);
  return {Reason::kTimeout, std::move(message)};
}

Result<> FollowRollout(Session& session, const Object& object, Deadline deadline) {
  SKIFF_TRY(RequireRevisions(object));
  RolloutObserver observer(session, object, SKIFF_TRY(PodSelectorOf(object)));
  const bool watching = session.arguments().On("watch", true);
  ProgressView view(session);
  std::optional<MergedWatch> watch;
  while (true) {
    const Progress progress = SKIFF_TRY(observer.Look());
    view.Show(progress, !watching);
    if (progress.state == Progress::State::kFailed) return RolloutFailure(view, progress.summary, progress);
    if (progress.state == Progress::State::kDone || !watching) return {};
    if (!watch) watch.emplace(session.client(), observer.Watches());
    SleepUntil(std::min(deadline, After(kFrameTime)));
    bool changed = !SKIFF_TRY(watch->Next(std::min(deadline, After(kStallTime)))).empty();
    if (!changed) {
      view.Show(progress, true);
      changed = !SKIFF_TRY(watch->Next(deadline)).empty();
    }
    if (!changed || After({}) >= deadline) {
      return RolloutFailure(view, fmt::format("timed out waiting for {} to roll out", object.Name()), progress);
    }
  }
}

Result<> RunRolloutStatus(Session& session) {
  const Deadline deadline = SKIFF_TRY(session.arguments().Timeout());
  const std::vector<Target> targets = SKIFF_TRY(ReadTargets(session, session.arguments().operands));
  const size_t count =
      ForEachObject(session, targets, [&](const Object& object) { return FollowRollout(session, object, deadline); });
  if (count == 0 && !targets.empty()) ReportNothingFound(session, *targets[0].resource);
  return {};
}

}  // namespace

void AddRolloutStatusCommand(std::vector<Command>& commands) {
  commands.push_back({"rollout status",
                      "TYPE/NAME",
                      "Follow a rollout, and say what holds it up",
                      RunRolloutStatus,
                      0,
                      kAnyNumber,
                      {{"watch", 'w', "", "--watch=false reports once"},
                       {"revision", 0, "NUMBER", "Fail if another revision takes over"},
                       kTimeoutFlag,
                       kSelectorFlag,
                       kFilenameFlag,
                       kRecursiveFlag},
                      Operands::kObjects});
}

}  // namespace skiff::lite
