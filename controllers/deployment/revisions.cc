// Numbering revisions, and what is kept of them.

#include "api/rollout/revisions.h"

#include <algorithm>
#include <tuple>
#include <utility>

#include "api/rollout/apply_record.h"
#include "api/selector/selector.h"
#include "base/text.h"
#include "controllers/deployment/rollout.h"

namespace skiff::controllers {
namespace {

bool OwnsSavedRevision(const DeploymentState& state) {
  const meta::v1::OwnerReference* owner = state.saved ? api::ControllerOf(state.saved->metadata()) : nullptr;
  return owner != nullptr && owner->uid() == state.deployment.metadata().uid();
}

int64_t NextRevision(Rollout& rollout) {
  int64_t highest = 0;
  for (const DraftSet* old : rollout.OldSets()) highest = std::max(highest, old->revision());
  // The saved revision keeps its number, unless it is a copy of the current one.
  const int64_t saved = OwnsSavedRevision(rollout.state) ? rollout.state.saved->revision() : 0;
  if (saved != rollout.current->revision() && saved < INT64_MAX) highest = std::max(highest, saved);
  return highest + 1;
}

void Renumber(DraftSet& draft, int64_t revision) {
  constexpr size_t kMaxHistoryLength = 2000;
  const int64_t before = draft.revision();
  draft.Annotate(api::kRevisionAnnotation, std::to_string(revision));
  if (before == 0) {
    draft.reasons.push_back(fmt::format("the template is new: revision {}", revision));
    return;
  }
  std::string history(draft.Annotation(api::kRevisionHistoryAnnotation));
  history += fmt::format("{}{}", history.empty() ? "" : ",", before);
  while (history.size() > kMaxHistoryLength) history = std::string(Cut(history, ',').second);
  draft.Annotate(api::kRevisionHistoryAnnotation, history);
  draft.reasons.push_back(fmt::format("its template is wanted again: revision {} → {}", before, revision));
}

void FollowDeployment(DraftSet& draft, const apps::v1::Deployment& deployment) {
  bool annotated = false;
  for (const auto& [key, value] : deployment.metadata().annotations()) {
    if (api::BelongsToRevision(key)) annotated |= draft.Annotate(key, value);
  }
  if (annotated && draft.reasons.empty()) draft.reasons.emplace_back("takes on the Deployment's annotations");
  const int32_t wait = deployment.spec().min_ready_seconds();
  if (draft.set.spec().min_ready_seconds() == wait) return;
  draft.set.mutable_spec()->set_min_ready_seconds(wait);
  if (!draft.is_new()) draft.reasons.push_back(fmt::format("takes on the Deployment's minReadySeconds, {}", wait));
}

std::string SetNameFor(std::string_view deployment, std::string_view hash) {
  constexpr size_t kMaxNameLength = 253;
  std::string_view stem = deployment.substr(0, kMaxNameLength - 1 - hash.size());
  if (stem.ends_with('.')) stem.remove_suffix(1);
  return fmt::format("{}-{}", stem, hash);
}

// The highest healthy revision that is no longer current, or null.
const DraftSet* LastHealthySet(const Rollout& rollout) {
  const DraftSet* last = nullptr;
  for (const DraftSet& draft : rollout.sets) {
    if (&draft == rollout.current || draft.Annotation(api::kHealthyAnnotation) != "true") continue;
    if (draft.revision() > (last != nullptr ? last->revision() : 0)) last = &draft;
  }
  return last;
}

// Takes back the saved revision of an earlier Deployment of this name, as it takes back that one's ReplicaSets.
void AdoptSavedRevision(const DeploymentState& state, Plan& plan) {
  apps::v1::ControllerRevision saved = *state.saved;
  if (api::ControllerOf(saved.metadata()) != nullptr || saved.metadata().has_deletion_timestamp()) return;
  if (!api::ReadSavedRevision(saved)) return;
  const Result<api::LabelSelector> selector = api::LabelSelector::From(state.deployment.spec().selector());
  if (selector.ok() && selector->Matches(saved.metadata().labels())) {
    *saved.mutable_metadata()->add_owner_references() = ControlledBy(state.deployment);
    plan.Then(Update(saved, "adopted: it matches the Deployment's selector and has no controller"));
  } else if (saved.metadata().owner_references().empty()) {
    plan.Then(Delete(saved, "it was saved for an earlier Deployment of this name, with other pods"));
  }
}

// Making a record costs more than all the rest of a pass, so passes that only count pods go without.
void UpdateApplyRecord(const Rollout& rollout, DraftSet& current) {
  const apps::v1::Deployment& found = rollout.state.deployment;
  const bool edited = found.status().observed_generation() != found.metadata().generation();
  if (!edited && !current.is_new() && api::Encode(found.status()) != api::Encode(rollout.deployment.status())) return;
  const std::string record = api::RefreshApplyRecord(found.metadata(), current.Annotation(api::kApplyRecordAnnotation));
  const bool changed =
      record.empty() ? current.set.mutable_metadata()->mutable_annotations()->erase(api::kApplyRecordAnnotation) > 0
                     : current.Annotate(api::kApplyRecordAnnotation, record);
  if (changed && current.reasons.empty()) current.reasons.emplace_back("records who applied what to this revision");
}

}  // namespace

void NumberCurrentSet(Rollout& rollout) {
  if (rollout.current == nullptr) return;
  DraftSet& current = *rollout.current;
  const int64_t next = NextRevision(rollout);
  if (current.revision() < next) Renumber(current, next);
  FollowDeployment(current, rollout.deployment);

  const bool another_revision = api::RevisionOf(rollout.deployment.metadata()) != current.revision();
  (*rollout.deployment.mutable_metadata()->mutable_annotations())[api::kRevisionAnnotation] =
      std::to_string(current.revision());
  // An automatic rollback must not hold one revision's missed deadline against the next.
  const bool fresh_start = another_revision && WantsAutoRollback(rollout.state) && !rollout.spec().paused();
  if (current.is_new()) {
    SetProgress(rollout, "True", "NewReplicaSetCreated",
                fmt::format(R"(Created new replica set "{}")", current.name()));
  } else if (fresh_start || ProgressReason(rollout.deployment).empty()) {
    SetProgress(rollout, "True", "FoundNewReplicaSet", fmt::format(R"(Found new replica set "{}")", current.name()));
  }
}

bool DraftCurrentSet(Rollout& rollout) {
  apps::v1::Deployment& deployment = rollout.deployment;
  const int32_t collisions = deployment.status().collision_count();
  const std::string hash = api::TemplateHash(rollout.spec().template_(), collisions);
  std::string name = SetNameFor(deployment.metadata().name(), hash);
  if (rollout.state.is_set_name_taken(name)) {
    if (collisions < INT32_MAX) deployment.mutable_status()->set_collision_count(collisions + 1);
    return false;
  }
  DraftSet& draft = rollout.sets.emplace_back();
  rollout.current = &draft;
  apps::v1::ReplicaSetSpec& spec = *draft.set.mutable_spec();
  *spec.mutable_selector() = rollout.spec().selector();
  *spec.mutable_template_() = rollout.spec().template_();
  (*spec.mutable_selector()->mutable_match_labels())[api::kTemplateHashLabel] = hash;
  (*spec.mutable_template_()->mutable_metadata()->mutable_labels())[api::kTemplateHashLabel] = hash;
  spec.set_replicas(0);
  meta::v1::ObjectMeta& metadata = *draft.set.mutable_metadata();
  metadata.set_name(std::move(name));
  metadata.set_namespace_(deployment.metadata().namespace_());
  *metadata.mutable_labels() = spec.template_().metadata().labels();
  *metadata.add_owner_references() = ControlledBy(deployment);
  if (rollout.state.fixes)
    draft.Annotate(api::kSourceDigestAnnotation, api::TemplateDigest(rollout.spec().template_()));
  rollout.Resize(draft, 0, "");
  NumberCurrentSet(rollout);
  return true;
}

void AnnotateForFixes(Rollout& rollout) {
  if (!rollout.state.fixes || rollout.current == nullptr) return;
  DraftSet& current = *rollout.current;
  UpdateApplyRecord(rollout, current);
  // A rollout of no pods proves nothing.
  if (IsComplete(rollout) && rollout.wanted() > 0 && current.Annotate(api::kHealthyAnnotation, "true")) {
    current.reasons.push_back(fmt::format("revision {} rolled out completely, with {} available: marked healthy",
                                          current.revision(), Count(rollout.wanted(), "pod")));
  }
}

void SaveLastHealthy(const Rollout& rollout, Plan& plan) {
  const DeploymentState& state = rollout.state;
  if (!state.fixes) return;
  if (state.saved && !OwnsSavedRevision(state)) return AdoptSavedRevision(state, plan);
  const DraftSet* last = LastHealthySet(rollout);
  if (last == nullptr) return;
  if (state.saved) {
    if (state.saved->revision() >= last->revision() || state.saved->metadata().has_deletion_timestamp()) return;
    // A ControllerRevision's data cannot be changed.
    plan.Then(
        Delete(*state.saved, fmt::format("revision {} makes way for {}", state.saved->revision(), last->revision())));
  }
  apps::v1::ControllerRevision saved = api::SaveRevision(state.deployment, last->set);
  *saved.mutable_metadata()->add_owner_references() = ControlledBy(state.deployment);
  plan.Then(
      Create(saved, fmt::format("revision {} was healthy and is superseded: its template is saved", last->revision())));
}

void TrimHistory(Rollout& rollout, Plan& plan) {
  const int64_t limit = rollout.spec().revision_history_limit();
  std::vector<DraftSet*> old = rollout.OldSets();
  std::erase_if(old, [](const DraftSet* draft) { return draft->set.metadata().has_deletion_timestamp(); });
  const int64_t excess = static_cast<int64_t>(old.size()) - limit;
  if (!rollout.spec().has_revision_history_limit() || excess <= 0) return;
  std::sort(old.begin(), old.end(), [](const DraftSet* a, const DraftSet* b) {
    return std::tuple(a->revision(), std::string_view(a->name())) <
           std::tuple(b->revision(), std::string_view(b->name()));
  });
  const std::string why =
      fmt::format("revisionHistoryLimit keeps {} of {}", limit, Count(limit + excess, "old ReplicaSet"));
  old.resize(static_cast<size_t>(excess));
  std::vector<Action> deletions;
  for (const DraftSet* draft : old) {
    const apps::v1::ReplicaSet& set = draft->set;
    const bool empty = draft->reasons.empty() && draft->size() == 0 && set.status().replicas() == 0 &&
                       set.status().observed_generation() >= set.metadata().generation();
    if (empty) deletions.push_back(Delete(set, fmt::format("{}: revision {} goes", why, draft->revision())));
  }
  plan.Then(std::move(deletions));
}

}  // namespace skiff::controllers
