#include <algorithm>

#include "api/codec.h"
#include "api/patch/diff.h"
#include "api/rollout/workloads.h"
#include "base/random.h"
#include "base/text.h"
#include "client/rollback.h"
#include "kubectl-lite/commands/commands.h"
#include "kubectl-lite/description.h"
#include "kubectl-lite/output.h"
#include "kubectl-lite/patching.h"
#include "kubectl-lite/pod_list.h"
#include "kubectl-lite/progress.h"

namespace skiff::lite {
namespace {

api::Json TemplateJson(const core::v1::PodTemplateSpec& pod_template) {
  return api::ToJson({.prototype = &core::v1::PodTemplateSpec::default_instance()}, api::Encode(pod_template));
}

Result<client::WorkloadHistory> WorkloadHistoryOf(Session& session, const Object& object) {
  const Target target = object.AsTarget();
  return FromServer(client::ReadHistory(session.client(), target.resource->id, target.namespace_name, target.name));
}

struct ListedRevisions {
  std::vector<api::Revision> history;
  std::vector<std::string> ready;  // For each, as "2/3".
};

Result<ListedRevisions> ListDeploymentRevisions(Session& session, const Object& object) {
  const Target target = object.AsTarget();
  const client::Rollout rollout =
      SKIFF_TRY(FromServer(client::ReadRollout(session.client(), target.namespace_name, target.name)));
  ListedRevisions listed{rollout.History()};
  for (const api::Revision& revision : listed.history) {
    std::string& ready = listed.ready.emplace_back("<saved>");
    for (const apps::v1::ReplicaSet& set : rollout.replica_sets) {
      if (set.metadata().name() == revision.replica_set)
        ready = fmt::format("{}/{}", set.status().ready_replicas(), set.spec().replicas());
    }
  }
  return listed;
}

// Whoever may read the history gets it, even if they may not read pods.
Result<ListedRevisions> ListSetRevisions(Session& session, const Object& object) {
  ListedRevisions listed;
  listed.history = SKIFF_TRY(WorkloadHistoryOf(session, object)).revisions;
  const Result<std::vector<core::v1::Pod>> pods = PodsControlledBy(session, object);
  for (const api::Revision& revision : listed.history) {
    const RevisionProgress count = pods.ok() ? CountSetPods(revision, *pods) : RevisionProgress();
    listed.ready.push_back(pods.ok() ? fmt::format("{}/{}", count.available, count.pods) : "<unknown>");
  }
  return listed;
}

Result<> ShowRevision(Session& session, const Object& object, const std::vector<api::Revision>& history,
                      int64_t number) {
  apps::v1::RollbackConfig wanted;
  wanted.set_revision(number);
  const api::Json pod_template = TemplateJson(SKIFF_TRY(api::PickRollbackTarget(history, wanted)).pod_template);
  if (session.arguments().Has("output")) return PrintJson(session, pod_template);
  Description description;
  DescribePodTemplate(description, pod_template);
  session.Print("{} with revision #{}\n{}", object.Name(), number, description.Text());
  return {};
}

Result<> ShowRolloutHistory(Session& session, const Object& object) {
  SKIFF_TRY(RequireRevisions(object));
  const auto list = IsDeployment(object) ? ListDeploymentRevisions : ListSetRevisions;
  const auto [history, ready] = SKIFF_TRY(list(session, object));
  session.Separate("\n");
  if (const int32_t number = SKIFF_TRY(session.arguments().Count("revision")).value_or(0); number > 0) {
    return ShowRevision(session, object, history, number);
  }
  if (session.arguments().Has("output")) return Misuse("--output needs --revision");
  Grid grid;
  grid.Add({"REVISION", "CURRENT", "HEALTHY", "READY", "IMAGES", "CHANGE-CAUSE"});
  for (size_t i = 0; i < history.size(); ++i) {
    const api::Revision& revision = history[i];
    const std::string_view cause = api::ValueOf(revision.annotations, api::kChangeCauseAnnotation);
    grid.Add({std::to_string(revision.number), revision.current ? "*" : "-", revision.healthy ? "healthy" : "-",
              ready[i], ImagesOf(revision.pod_template), std::string(cause.empty() ? "<none>" : cause)});
  }
  session.Print("{}\n{}", object.Name(), history.empty() ? "No rollout history found.\n" : grid.Take());
  return {};
}

Result<client::RollbackOrder> ReadRollbackOrder(const Session& session, const Object& object) {
  const Arguments& arguments = session.arguments();
  client::RollbackOrder order{object.AsTarget().namespace_name, object.AsTarget().name};
  order.revision = SKIFF_TRY(arguments.Count("to-revision")).value_or(0);
  order.last_healthy = arguments.On("last-healthy");
  if (order.revision != 0 && order.last_healthy) return Misuse("give either --to-revision or --last-healthy, not both");
  order.from_revision = SKIFF_TRY(arguments.Count("from-revision"));
  if (arguments.Has("change-cause"))
    order.updated_annotations[api::kChangeCauseAnnotation] = arguments.Text("change-cause");
  order.dry_run = session.dry_run();
  order.resource = object.resource->id;
  order.request_id = arguments.Text("request-id");
  if (order.request_id.empty()) order.request_id = Random().Uid();
  return order;
}

// The template that the rollback put in place, or would. Under a design that leaves the work to the controller,
// this is also where failure shows.
Result<core::v1::PodTemplateSpec> RestoredTemplate(Session& session, const client::RollbackReceipt& receipt,
                                                   const Result<api::Revision>& expected, Deadline deadline) {
  if (!receipt.pending) return receipt.pod_template;
  if (session.dry_run()) return SKIFF_TRY(expected).pod_template;
  const Result<std::string> word = client::AwaitRollback(session.client(), receipt, deadline);
  if (word.Is(Reason::kTimeout))
    return Fail(Reason::kTimeout, "{}; the request stays in spec.rollbackTo until it does", word.error().message);
  if (word.Is(Reason::kNotFound) && !expected.ok())
    return Within("the controller could not roll back", expected.error());
  SKIFF_TRY(word);
  const meta::v1::ObjectMeta& metadata = receipt.deployment.metadata();
  const Object now =
      SKIFF_TRY(Fetch(session, {&api::ResourceOf<apps::v1::Deployment>(), metadata.namespace_(), metadata.name()}))
          .front();
  return api::Decode<apps::v1::Deployment>(*now.bytes).spec().template_();
}

std::string TemplateChanges(const core::v1::PodTemplateSpec& before, const core::v1::PodTemplateSpec& after) {
  std::string text;
  for (const api::FieldDiff& change : api::DiffFields(TemplateJson(before), TemplateJson(after))) {
    const auto shown = [](const std::string& value) { return value.empty() ? "(none)" : value; };
    text += Printable(fmt::format("  {}: {} → {}", change.path, shown(change.before), shown(change.after))) + "\n";
  }
  return text;
}

Result<> UndoRollout(Session& session, const Object& object) {
  const client::RollbackDesign design =
      SKIFF_TRY(client::RollbackDesignNamed(session.arguments().Text("via", "subresource")));
  const client::RollbackOrder order = SKIFF_TRY(ReadRollbackOrder(session, object));
  const Deadline deadline = SKIFF_TRY(session.arguments().Timeout(std::chrono::seconds(10)));
  SKIFF_TRY(RequireRevisions(object));
  const bool posts =
      design == client::RollbackDesign::kSubresource || design == client::RollbackDesign::kSubresourceDeferred;
  const bool own_id = session.arguments().Has("request-id");
  if (!posts && own_id) return Misuse("only the subresource takes a --request-id");
  // A deferred request would lie in wait, and strike whoever resumes the rollout.
  if (api::FlagAt(object.ToJson(), "spec.paused"))
    return Misuse("{} is paused; run `kubectl-lite rollout resume` first", object.Name());

  // Only to say which revision it was: the design itself decides.
  const Result<client::WorkloadHistory> history = WorkloadHistoryOf(session, object);
  apps::v1::RollbackConfig wanted;
  wanted.set_revision(order.revision);
  wanted.set_last_healthy(order.last_healthy);
  const Result<api::Revision> expected =
      history.ok() ? api::PickRollbackTarget(history->revisions, wanted) : history.error();

  const Result<client::RollbackReceipt> receipt = client::RequestRollback(session.client(), design, order);
  if (!receipt.ok()) return design == client::RollbackDesign::kClient ? receipt.error() : FromServer(receipt.error());
  for (const std::string& warning : receipt->warnings) session.Warn(warning);
  const core::v1::PodTemplateSpec restored = SKIFF_TRY(RestoredTemplate(session, *receipt, expected, deadline));
  const std::string changes = TemplateChanges(api::PodTemplateOf(order.resource, *object.bytes), restored);
  const bool as_expected = expected.ok() && api::SameTemplate(expected->pod_template, restored);
  const std::string which = as_expected ? fmt::format(" to revision {}", expected->number) : "";
  // A deferred request that was sent twice may have failed in between, and then no reply says so.
  if (changes.empty() && !own_id && history.ok()) SKIFF_TRY(expected);
  const std::string outcome = !changes.empty() ? "rolled back" + which
                              : as_expected    ? "skipped rollback (that template is already in place)"
                                               : "skipped rollback (nothing changed)";
  session.Print("{} {}{}\n{}", object.Name(), outcome, DryRunSuffix(session), changes);
  return {};
}

Result<> SetPaused(Session& session, const Object& object, bool paused) {
  if (!IsDeployment(object)) return Misuse("{} is not a Deployment, and only those can be paused", object.Name());
  if (api::FlagAt(object.ToJson(), "spec.paused") == paused)
    return Misuse("{} is {} paused", object.Name(), paused ? "already" : "not");
  return PatchAndAnnounce(session, object, client::BodyFormat::kMergePatch,
                          Nested("spec.paused", paused ? api::Json(true) : api::Json()), paused ? "paused" : "resumed");
}

Result<> PauseRollout(Session& session, const Object& object) { return SetPaused(session, object, true); }
Result<> ResumeRollout(Session& session, const Object& object) { return SetPaused(session, object, false); }

Result<> RestartRollout(Session& session, const Object& object) {
  if (!api::HasRevisions(object.resource->id)) return Misuse("{} cannot be restarted", object.Name());
  if (api::FlagAt(object.ToJson(), "spec.paused"))
    return Misuse("{} is paused; run `kubectl-lite rollout resume` first", object.Name());
  // To the microsecond by the system's clock, so that each restart is a new template even where the cluster's stands
  // still.
  const api::JsonObject stamp{{"kubectl.kubernetes.io/restartedAt", FormatTime(std::chrono::system_clock::now(), 6)}};
  return PatchAndAnnounce(session, object, client::BodyFormat::kMergePatch,
                          Nested("spec.template.metadata.annotations", stamp), "restarted");
}

template <Result<> (*kAct)(Session&, const Object&)>
Command RolloutCommand(std::string_view name, std::string_view summary, std::vector<Flag> flags) {
  const auto run = [](Session& session) {
    return ChangeEach(session, session.arguments().operands,
                      [&](const Object& object) { return kAct(session, object); });
  };
  flags.insert(flags.end(), {kAllFlag, kSelectorFlag, kFilenameFlag, kRecursiveFlag});
  return {name, "TYPE/NAME", summary, run, 0, kAnyNumber, std::move(flags), Operands::kObjects};
}

}  // namespace

void AddRolloutCommands(std::vector<Command>& commands) {
  commands.push_back(
      RolloutCommand<ShowRolloutHistory>("rollout history", "List revisions, and which were healthy",
                                         {{"revision", 0, "NUMBER", "Show this revision's template"},
                                          {"output", 'o', "yaml|json|jsonpath=", "Print that template as"}}));
  commands.push_back(RolloutCommand<UndoRollout>(
      "rollout undo", "Roll back, and show how the template changes",
      {{"via", 0, "subresource|spec-field|subresource-deferred|client", "The design, by default the first"},
       {"to-revision", 0, "NUMBER", "The revision to return to; by default the one before"},
       {"last-healthy", 0, "", "Return to the last revision that rolled out completely"},
       {"from-revision", 0, "NUMBER", "Only if this is the current revision"},
       {"request-id", 0, "TEXT", "Does nothing if the last rollback had this ID; by default a new one"},
       {"change-cause", 0, "TEXT", "Why, for the history"},
       {"timeout", 0, "DURATION", "How long to wait for the controller; 10s by default"},
       kDryRunFlag}));
  commands.push_back(
      RolloutCommand<PauseRollout>("rollout pause", "Hold a rollout where it is", {kDryRunFlag, kOutputFlag}));
  commands.push_back(
      RolloutCommand<ResumeRollout>("rollout resume", "Let a paused rollout go on", {kDryRunFlag, kOutputFlag}));
  commands.push_back(
      RolloutCommand<RestartRollout>("rollout restart", "Replace every pod, by a rollout", {kDryRunFlag, kOutputFlag}));
}

}  // namespace skiff::lite
