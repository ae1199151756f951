// What a change of spec.replicas does to the ReplicaSets, in mid-rollout too.

#include <algorithm>
#include <cmath>
#include <tuple>

#include "base/text.h"
#include "controllers/deployment/rollout.h"

namespace skiff::controllers {
namespace {

bool WasSizedFor(const DraftSet& draft, int64_t replicas) {
  return ParseInteger<int32_t>(draft.Annotation(api::kDesiredReplicasAnnotation)).value_or(replicas) == replicas;
}

// What would keep the ReplicaSet's share of the most pods allowed. From 6 replicas to 12 with a surge of 2, one of
// size 5 becomes 5 * 14 / 8, which rounds to 9: it gains 4.
int64_t ProportionalGain(const Rollout& rollout, const DraftSet& draft) {
  if (rollout.wanted() == 0) return -draft.size();
  int64_t most_before = ParseInteger<int32_t>(draft.Annotation(api::kMaxReplicasAnnotation)).value_or(0);
  if (most_before <= 0) most_before = rollout.state.deployment.status().replicas();
  if (most_before <= 0) return 0;
  const int64_t most = rollout.wanted() + rollout.bounds.surge;
  return std::llround(static_cast<double>(draft.size() * most) / static_cast<double>(most_before)) - draft.size();
}

void SpreadInProportion(Rollout& rollout, std::vector<DraftSet*> active, std::string_view why) {
  const int64_t most = rollout.wanted() > 0 ? rollout.wanted() + rollout.bounds.surge : 0;
  const int64_t change = most - rollout.TotalSize();
  // Largest first. Of equals, growth favours the newer and shrinking takes from the older.
  const auto order = [&](const DraftSet* draft) {
    const int64_t sign = change > 0 ? -1 : 1;
    return std::tuple(-draft->size(), sign * draft->set.metadata().creation_timestamp().seconds(),
                      sign * draft->revision(), std::string_view(draft->name()));
  };
  std::sort(active.begin(), active.end(), [&](const auto* a, const auto* b) { return order(a) < order(b); });

  std::vector<int64_t> sizes;
  int64_t left = change;
  for (const DraftSet* draft : active) {
    const int64_t fair = left == 0 ? 0 : ProportionalGain(rollout, *draft);
    const int64_t gain = change > 0 ? std::min(fair, left) : std::max(fair, left);
    sizes.push_back(draft->size() + gain);
    left -= gain;
  }
  sizes.front() += left;
  const std::string shared = fmt::format("{}, so {} shared in proportion", why, Count(most, "pod"));
  for (size_t i = 0; i < active.size(); ++i)
    rollout.Resize(*active[i], std::clamp<int64_t>(sizes[i], 0, INT32_MAX), shared);
}

bool IsSaturated(const Rollout& rollout) {
  const DraftSet* current = rollout.current;
  return current != nullptr && current->size() == rollout.wanted() &&
         current->set.status().available_replicas() == rollout.wanted() && WasSizedFor(*current, rollout.wanted());
}

}  // namespace

bool WasScaled(Rollout& rollout) {
  const std::vector<DraftSet*> active = rollout.ActiveSets();
  return std::any_of(active.begin(), active.end(),
                     [&](const DraftSet* draft) { return !WasSizedFor(*draft, rollout.wanted()); });
}

void SpreadReplicas(Rollout& rollout) {
  if (rollout.sets.empty()) return;
  const std::string why = fmt::format("the Deployment wants {}", Count(rollout.wanted(), "pod"));
  const std::vector<DraftSet*> active = rollout.ActiveSets();
  if (active.size() <= 1) {
    DraftSet& only = !active.empty() ? *active.front() : rollout.current ? *rollout.current : rollout.sets.back();
    if (only.size() != rollout.wanted()) rollout.Resize(only, rollout.wanted(), why);
  } else if (IsSaturated(rollout)) {
    for (DraftSet* draft : active) {
      if (draft != rollout.current) rollout.Resize(*draft, 0, "the new ReplicaSet has every pod available");
    }
  } else if (rollout.rolling()) {
    SpreadInProportion(rollout, active, why);
  }
  // Kubernetes leaves the old count on a ReplicaSet whose size it does not change, and so takes every later pass for
  // a scaling and never moves the rollout on.
  if (!rollout.state.fixes) return;
  for (DraftSet* draft : rollout.ActiveSets()) {
    if (!WasSizedFor(*draft, rollout.wanted())) rollout.Resize(*draft, draft->size(), why);
  }
}

}  // namespace skiff::controllers
