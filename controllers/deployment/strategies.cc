// How a rollout moves pods from the old ReplicaSets to the current one.

#include <algorithm>

#include "controllers/deployment/rollout.h"

namespace skiff::controllers {
namespace {

// Whether that changed its size.
bool SizeCurrentSet(Rollout& rollout) {
  DraftSet& current = *rollout.current;
  const int64_t before = current.size();
  const int64_t total = rollout.TotalSize();
  const int64_t most = rollout.wanted() + rollout.bounds.surge;
  const int64_t size = std::min(rollout.wanted(), before + std::max<int64_t>(most - total, 0));
  if (size == before) return false;
  const bool surging = total > before && size > before;
  rollout.Resize(current, size,
                 surging ? fmt::format("surge allows {}, {} exist", Count(most, "pod"), total)
                         : fmt::format("the Deployment wants {}", Count(rollout.wanted(), "pod")));
  return true;
}

// After two resizes that its controller has not reported on, pods that a status calls available may be gone.
bool HasStaleCount(const DraftSet& draft) {
  return draft.available() > 0 && draft.set.metadata().generation() - draft.set.status().observed_generation() > 1;
}

// Old pods that are not available go first, which costs nothing. But no more go than there is room for if the new
// pods never get ready: of 10 wanted with 2 allowed unavailable, 8 old and 5 new that crash leave 13 - 8 - 5 = 0.
void ShrinkOldSets(Rollout& rollout) {
  if (std::any_of(rollout.sets.begin(), rollout.sets.end(), HasStaleCount)) return;
  const int64_t fewest = rollout.wanted() - rollout.bounds.unavailable;
  int64_t room = rollout.TotalSize() - fewest - (rollout.current->size() - rollout.current->available());
  if (room <= 0) return;

  int64_t available = rollout.current->available();
  for (DraftSet* old : rollout.OldSets()) {
    available += old->available();
    const int64_t unavailable = old->size() - old->available();
    const int64_t cut = std::min(room, unavailable);
    if (cut == 0) continue;
    rollout.Resize(*old, old->size() - cut,
                   fmt::format("{} of {} not available", unavailable, Count(old->size(), "old pod")));
    room -= cut;
  }
  int64_t spare = available - fewest;
  for (DraftSet* old : rollout.OldSets()) {
    const int64_t cut = std::min(spare, old->size());
    if (cut <= 0) continue;
    rollout.Resize(*old, old->size() - cut, fmt::format("{} available, {} needed", Count(available, "pod"), fewest));
    spare -= cut;
  }
}

}  // namespace

void StepRollingUpdate(Rollout& rollout) {
  if (rollout.current == nullptr && !DraftCurrentSet(rollout)) return;
  if (!SizeCurrentSet(rollout)) ShrinkOldSets(rollout);
}

void StepRecreate(Rollout& rollout) {
  bool must_wait = false;
  for (DraftSet* old : rollout.OldSets()) {
    // Until its controller has reported on the resize, it may still be making pods.
    const bool unconfirmed = old->set.status().observed_generation() < old->set.metadata().generation();
    must_wait = must_wait || old->size() > 0 || unconfirmed || old->set.status().replicas() > 0 ||
                rollout.state.has_unfinished_pods(old->set);
    if (old->size() > 0) rollout.Resize(*old, 0, "Recreate stops every old pod first");
  }
  if (must_wait || (rollout.current == nullptr && !DraftCurrentSet(rollout))) return;
  rollout.Resize(*rollout.current, rollout.wanted(),
                 fmt::format("the Deployment wants {} and no old one runs", Count(rollout.wanted(), "pod")));
}

}  // namespace skiff::controllers
