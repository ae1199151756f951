#include <algorithm>
#include <functional>

#include "api/rollout/apply_record.h"
#include "api/rollout/revisions.h"
#include "apiserver/admission/apply_warnings.h"
#include "apiserver/admission/plugins.h"
#include "apiserver/rollout/rollback.h"

namespace skiff::apiserver {
namespace {

// The annotations that a write changed to what the revision has, or removed where it has none.
std::vector<std::string> AnnotationsRestored(const api::StringMap& before, const api::StringMap& after,
                                             const api::Revision& revision) {
  std::vector<std::string> keys;
  for (const api::StringMap* side : {&before, &after}) {
    for (const auto& [key, value] : *side) {
      const std::string_view now = api::ValueOf(after, key);
      const bool changed = now != api::ValueOf(before, key) || before.contains(key) != after.contains(key);
      if (changed && api::BelongsToRevision(key) && now == api::ValueOf(revision.annotations, key)) keys.push_back(key);
    }
  }
  return keys;
}

void WarnOfRollingForward(const Change& change) {
  change.call.Warn(
      fmt::format("{}/{} is managed by apply: unless its manifest goes back too, the next apply will roll it "
                  "forward again",
                  change.resource.singular, change.call.request.name));
}

template <typename Workload>
void RestoreAppliedState(Change& change) {
  const auto& old = static_cast<const Workload&>(*change.old);
  auto& workload = static_cast<Workload&>(*change.object);
  if (!api::IsApplied(old.metadata())) return;
  if constexpr (requires { old.spec().has_rollback_to(); }) {
    if (workload.spec().has_rollback_to() && !old.spec().has_rollback_to()) WarnOfRollingForward(change);
  }
  if (api::SameTemplate(workload.spec().template_(), old.spec().template_())) return;

  Workload returned = old;  // The request need not carry the UID by which revisions are found.
  *returned.mutable_spec()->mutable_template_() = workload.spec().template_();
  const std::vector<api::Revision> history = StoredHistoryOf(change.registry, returned);
  const auto revision = std::find_if(history.rbegin(), history.rend(), std::mem_fn(&api::Revision::current));
  if (revision == history.rend()) return;
  WarnOfRollingForward(change);

  const std::string_view record = api::ValueOf(revision->annotations, api::kApplyRecordAnnotation);
  if (record.empty()) return;
  meta::v1::ObjectMeta& metadata = *workload.mutable_metadata();
  const Result<> restored = api::RestoreApplyRecord(
      record, AnnotationsRestored(old.metadata().annotations(), metadata.annotations(), *revision),
      change.registry.clock().Now(), metadata);
  if (restored.ok()) return;
  change.call.Warn(fmt::format("revision {}: {}, so the next apply may conflict or leave fields behind",
                               revision->number, restored.error().message));
}

class RestoreApplyRecordPlugin final : public AdmissionPlugin {
 public:
  Result<> Mutate(Change& change) override {
    if (api::HasRevisions(change.resource.id) && UpdatesWithFixes(change) && !IsApply(change)) {
      api::WithWorkloadType(change.resource.id, [&]<typename Workload>() { RestoreAppliedState<Workload>(change); });
    }
    return {};
  }
};

}  // namespace

AdmissionPluginPtr RestoreApplyRecord() { return std::make_shared<RestoreApplyRecordPlugin>(); }

}  // namespace skiff::apiserver
