#include "controllers/statefulset/summary.h"

#include <algorithm>

namespace skiff::controllers {
namespace {

bool IsInDisrepair(const apps::v1::StatefulSet& set, int64_t ordinal, const StatefulPod& pod,
                   std::span<const StatefulClaims* const> claims) {
  const int64_t first = set.spec().ordinals().start();
  const bool wanted = first <= ordinal && ordinal < first + set.spec().replicas();
  const bool in_service = wanted && IsActivePod(*pod.object);
  if (in_service && !pod.has_identity) return true;
  return std::ranges::any_of(claims, [&](const StatefulClaims* of_template) {
    const auto claim = of_template->find(ordinal);
    if (claim == of_template->end()) return in_service && pod.object->pod.phase == Phase::kPending;
    return ApplyRetentionPolicy(set, *claim->second, *pod.object, !wanted).has_value();
  });
}

}  // namespace

const StatefulSummary::Totals& StatefulSummary::Refresh(const apps::v1::StatefulSet& set,
                                                        const std::string& update_revision, const StatefulPods& pods,
                                                        std::span<const StatefulClaims* const> claims, Time now) {
  const apps::v1::StatefulSetSpec& spec = set.spec();
  const Rules rules(update_revision, spec.min_ready_seconds(), spec.ordinals().start(),
                    api::Encode(spec.persistent_volume_claim_retention_policy()));
  if (rules != rules_) {
    *this = {};
    rules_ = rules;
    for (const auto& [ordinal, pod] : pods) Touch(ordinal);
  }
  // Scaling concerns the ordinals that it passes.
  const int64_t end = int64_t{spec.ordinals().start()} + spec.replicas();
  for (auto at = pods.lower_bound(std::min(end, end_)); at != pods.end() && at->first < std::max(end, end_); ++at)
    Touch(at->first);
  end_ = end;

  for (const int64_t ordinal : revisits_.Due(now)) {
    if (const auto earlier = entries_.extract(ordinal)) SetCounted(ordinal, earlier.mapped(), false);
    revisits_.Set(ordinal, std::nullopt);
    const auto pod = pods.find(ordinal);
    if (pod == pods.end()) continue;
    const Entry& entry = entries_[ordinal] = EntryFor(set, update_revision, ordinal, pod->second, claims, now);
    SetCounted(ordinal, entry, true);
    if (entry.owned) revisits_.Set(ordinal, entry.owned->available_at);
  }
  return totals_;
}

StatefulSummary::Entry StatefulSummary::EntryFor(const apps::v1::StatefulSet& set, const std::string& update_revision,
                                                 int64_t ordinal, const StatefulPod& pod,
                                                 std::span<const StatefulClaims* const> claims, Time now) {
  const Object& object = *pod.object;
  Entry entry{.staying = !object.terminating, .ready = IsRunningAndReady(object)};
  if (pod.owned) {
    entry.owned = RunningPodTally::EntryFor(object, pod.revision, pod.revision == update_revision,
                                            set.spec().min_ready_seconds(), now);
    entry.in_disrepair = IsInDisrepair(set, ordinal, pod, claims);
  }
  if (set.spec().pod_management_policy() == "Parallel") {
    entry.settled = object.terminating || (pod.owned && object.pod.phase != Phase::kFinished);
  } else {
    entry.settled = pod.owned && entry.staying && entry.ready && entry.owned->available;
  }
  return entry;
}

void StatefulSummary::SetCounted(int64_t ordinal, const Entry& entry, bool counted) {
  totals_.settled.Set(ordinal, counted && entry.settled);
  if (!entry.owned) return;
  const auto file = [&](std::set<int64_t>& ordinals, bool belongs) {
    if (belongs && counted) ordinals.insert(ordinal);
    if (belongs && !counted) ordinals.erase(ordinal);
  };
  const bool available = entry.ready && entry.owned->available;
  file(totals_.owned, true);
  file(totals_.staying, entry.staying);
  file(totals_.unavailable, !available || !entry.staying);
  file(totals_.in_disrepair, entry.in_disrepair);
  totals_.done.Set(ordinal, counted && available && entry.staying && entry.owned->updated);
  const int32_t sign = counted ? 1 : -1;
  totals_.ready += sign * entry.ready;
  totals_.available += sign * available;
  totals_.staying_by_revision[entry.owned->revision] += sign * entry.staying;
  counted ? totals_.tally.Add(*entry.owned) : totals_.tally.Remove(*entry.owned);
}

}  // namespace skiff::controllers
