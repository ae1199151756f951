#include "controllers/deployment/rollout.h"

#include <algorithm>
#include <tuple>
#include <utility>

#include "base/text.h"

namespace skiff::controllers {
namespace {

enum class Rounding { kDown, kUp };

int64_t PodsOutOf(const meta::v1::IntOrString& amount, int64_t total, Rounding rounding) {
  if (amount.type() == 0) return amount.int_val();
  const int64_t percent = ParseInteger<int32_t>(Cut(amount.str_val(), '%').first).value_or(0);
  return std::min<int64_t>((total * percent + (rounding == Rounding::kUp ? 99 : 0)) / 100, INT32_MAX);
}

}  // namespace

bool DraftSet::Annotate(const std::string& key, const std::string& value) {
  api::StringMap& annotations = *set.mutable_metadata()->mutable_annotations();
  const auto found = annotations.find(key);
  if (found != annotations.end() && found->second == value) return false;
  annotations[key] = value;
  return true;
}

RolloutBounds BoundsOf(const apps::v1::DeploymentSpec& spec) {
  if (spec.strategy().type() == "Recreate") return {};
  const apps::v1::RollingUpdateDeployment& limits = spec.strategy().rolling_update();
  RolloutBounds bounds{.surge = PodsOutOf(limits.max_surge(), spec.replicas(), Rounding::kUp),
                       .unavailable = PodsOutOf(limits.max_unavailable(), spec.replicas(), Rounding::kDown)};
  // With no room either way nothing could ever move.
  if (bounds.surge == 0 && bounds.unavailable == 0) bounds.unavailable = 1;
  bounds.surge = std::min<int64_t>(bounds.surge, INT32_MAX - spec.replicas());
  bounds.unavailable = std::min<int64_t>(bounds.unavailable, spec.replicas());
  return bounds;
}

Rollout::Rollout(DeploymentState found, Time time)
    : state(std::move(found)), now(time), bounds(BoundsOf(state.deployment.spec())), deployment(state.deployment) {
  std::vector<const apps::v1::ReplicaSet*> by_age;
  by_age.reserve(state.sets.size());
  for (const apps::v1::ReplicaSet& set : state.sets) by_age.push_back(&set);
  // Timestamps count whole seconds, in which skiff can make many revisions.
  const auto age = [](const apps::v1::ReplicaSet* set) {
    const meta::v1::ObjectMeta& metadata = set->metadata();
    return std::tuple(metadata.creation_timestamp().seconds(), api::RevisionOf(metadata),
                      std::string_view(metadata.name()));
  };
  std::sort(by_age.begin(), by_age.end(), [&](const auto* a, const auto* b) { return age(a) < age(b); });
  const std::optional<size_t> match = api::FindCurrent(spec().template_(), state.sets, state.fixes);
  for (const apps::v1::ReplicaSet* set : by_age) {
    sets.push_back({*set, set->spec().replicas()});
    if (match && set == &state.sets[*match]) current = &sets.back();
  }
}

int64_t Rollout::TotalSize() const {
  int64_t total = 0;
  for (const DraftSet& draft : sets) total += draft.size();
  return total;
}

std::vector<DraftSet*> Rollout::OldSets() {
  std::vector<DraftSet*> found;
  for (DraftSet& draft : sets) {
    if (&draft != current) found.push_back(&draft);
  }
  return found;
}

std::vector<DraftSet*> Rollout::ActiveSets() {
  std::vector<DraftSet*> found;
  for (DraftSet& draft : sets) {
    if (draft.size() > 0) found.push_back(&draft);
  }
  return found;
}

void Rollout::Resize(DraftSet& draft, int64_t size, std::string_view why) const {
  const bool annotated_replicas = draft.Annotate(api::kDesiredReplicasAnnotation, std::to_string(wanted()));
  const bool annotated_max = draft.Annotate(api::kMaxReplicasAnnotation, std::to_string(wanted() + bounds.surge));
  if (size != draft.size()) {
    draft.reasons.push_back(
        fmt::format("{}: {} ReplicaSet {} → {}", why, &draft == current ? "new" : "old", draft.size(), size));
    draft.set.mutable_spec()->set_replicas(static_cast<int32_t>(size));
  } else if ((annotated_replicas || annotated_max) && !draft.is_new()) {
    draft.reasons.push_back(fmt::format("stays at {}, now of {} wanted", size, wanted()));
  }
}

}  // namespace skiff::controllers
