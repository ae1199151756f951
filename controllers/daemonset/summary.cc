#include "controllers/daemonset/summary.h"

#include <algorithm>
#include <tuple>
#include <utility>

#include "api/rollout/controller_revisions.h"

namespace skiff::controllers {
namespace {

using DaemonCounts = DaemonSummary::Counts;

void AddDaemonCounts(DaemonCounts& total, const DaemonCounts& counts, int32_t sign) {
  for (const auto count : {&DaemonCounts::desired, &DaemonCounts::scheduled, &DaemonCounts::misscheduled,
                           &DaemonCounts::ready, &DaemonCounts::available, &DaemonCounts::updated,
                           &DaemonCounts::unavailable, &DaemonCounts::surging, &DaemonCounts::available_pods}) {
    total.*count += sign * counts.*count;
  }
}

bool IsAvailableDaemon(const DaemonPod* pod) { return pod != nullptr && pod->available; }

DaemonCounts CountsOf(const DaemonNode& node) {
  const bool should_run = node.fit == DaemonFit::kShouldRun;
  DaemonCounts counts{.desired = should_run, .misscheduled = !should_run && !node.pods.empty()};
  if (should_run && !node.pods.empty()) {
    counts.scheduled = 1;
    counts.ready = node.pods.front().object->pod.ready;
    counts.available = node.pods.front().available;
    counts.updated = node.pods.front().updated;
  }
  counts.unavailable =
      (should_run || !node.pods.empty()) && !IsAvailableDaemon(node.new_pod != nullptr ? node.new_pod : node.old_pod);
  counts.surging = node.old_pod != nullptr && node.new_pod != nullptr;
  counts.available_pods = IsAvailableDaemon(node.old_pod) + IsAvailableDaemon(node.new_pod);
  return counts;
}

bool IsUntidy(const DaemonNode& node, bool surges) {
  const auto staying = std::ranges::count_if(node.pods, [](const DaemonPod& pod) { return !pod.object->terminating; });
  const auto active = std::ranges::count_if(node.pods, [](const DaemonPod& pod) { return IsActivePod(*pod.object); });
  if (staying == 0) return node.fit == DaemonFit::kShouldRun && (surges || node.pods.empty());
  if (node.fit == DaemonFit::kNone || active < staying) return true;
  const bool mid_surge = surges && node.old_pod != nullptr && node.new_pod != nullptr && !node.new_pod->available &&
                         node.old_pod->object->pod.ready;
  return active > (mid_surge ? 2 : 1);
}

}  // namespace

void DaemonSummary::Add(const Object& pod) {
  const std::string node(TargetNodeOf(pod));
  slots_[node].pods.insert(&pod);
  Touch(node);
}

void DaemonSummary::Remove(const Object* pod, std::string_view node) {
  const auto slot = slots_.find(node);
  if (slot != slots_.end() && slot->second.pods.erase(pod) > 0) Touch(node);
}

const DaemonSummary::Totals& DaemonSummary::Refresh(const apps::v1::DaemonSet& set, std::string_view hash,
                                                    const DaemonFits& fits, Time now) {
  const Rules rules{std::string(hash),
                    std::string(api::ValueOf(set.metadata().annotations(), api::kTemplateGenerationAnnotation)),
                    set.spec().min_ready_seconds()};
  if (std::exchange(rules_, rules) != rules) {
    for (const auto& [name, fit] : fits) Touch(name);
    for (const auto& [name, slot] : slots_) Touch(name);
  }
  for (const std::string& name : revisits_.Due(now)) {
    const auto at = slots_.try_emplace(name).first;
    Slot& slot = at->second;
    Uncount(slot);
    const auto fit = fits.find(name);
    slot.node = {at->first, fit != fits.end() ? std::optional(fit->second) : std::nullopt};
    revisits_.Set(name, ReadPods(slot, now));
    Classify(slot);
    if (slot.lists.empty() && slot.pods.empty()) slots_.erase(at);
  }
  return totals_;
}

void DaemonSummary::Uncount(Slot& slot) {
  for (const RunningPodTally::Entry& entry : std::exchange(slot.entries, {})) totals_.tally.Remove(entry);
  for (DaemonNodes* list : std::exchange(slot.lists, {})) list->erase(slot.node.name);
  AddDaemonCounts(totals_.counts, std::exchange(slot.counts, {}), -1);
}

std::optional<Time> DaemonSummary::ReadPods(Slot& slot, Time now) {
  std::optional<Time> changes_at;
  DaemonNode& node = slot.node;
  for (const Object* pod : slot.pods) {
    const std::string_view revision = RevisionLabelOf(*pod);
    // Either label will do, as on Kubernetes, so a revision that is lost and made again restarts nothing.
    const bool updated =
        (!rules_->hash.empty() && revision == rules_->hash) ||
        (!rules_->generation.empty() && pod->meta().Label(kTemplateGenerationLabel) == rules_->generation);
    const RunningPodTally::Entry& entry =
        slot.entries.emplace_back(RunningPodTally::EntryFor(*pod, revision, updated, rules_->min_ready_seconds, now));
    totals_.tally.Add(entry);
    if (entry.available_at) changes_at = std::min(*entry.available_at, changes_at.value_or(Time::max()));
    if (!pod->terminating || pod->pod.phase != Phase::kFinished) node.pods.push_back({pod, updated, entry.available});
  }
  // Timestamps count whole seconds, in which skiff can make several pods for a node.
  std::ranges::sort(node.pods, {}, [](const DaemonPod& pod) {
    const Object& object = *pod.object;
    return std::tuple(!object.pod.bound, object.created, !pod.available, !object.pod.ready, pod.updated, object.name);
  });
  for (const DaemonPod& pod : node.pods) {
    const DaemonPod*& oldest = pod.updated ? node.new_pod : node.old_pod;
    if (oldest == nullptr && IsActivePod(*pod.object)) oldest = &pod;
  }
  return changes_at;
}

void DaemonSummary::Classify(Slot& slot) {
  const DaemonNode& node = slot.node;
  const auto file = [&](DaemonNodes& list, bool belongs) {
    if (!belongs) return;
    list.emplace(node.name, &node);
    slot.lists.push_back(&list);
  };
  if (!node.fit) {
    const auto waits = [](const DaemonPod& pod) { return WaitsForNode(*pod.object); };
    return file(totals_.gone, !node.name.empty() && std::ranges::any_of(node.pods, waits));
  }
  slot.counts = CountsOf(node);
  AddDaemonCounts(totals_.counts, slot.counts, 1);
  file(totals_.untidy_in_place, IsUntidy(node, false));
  file(totals_.untidy_by_surge, IsUntidy(node, true));
  if (node.old_pod == nullptr) return;
  file(totals_.old_available, node.old_pod->available);
  if (node.new_pod != nullptr) return;
  file(totals_.old_unavailable, !node.old_pod->available);
  file(node.fit == DaemonFit::kShouldRun ? totals_.old_available_should_run : totals_.old_available_elsewhere,
       node.old_pod->available);
}

}  // namespace skiff::controllers
