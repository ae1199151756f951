#include "controllers/history/set_state.h"

#include <algorithm>
#include <iterator>
#include <tuple>

#include "api/rollout/revisions.h"

namespace skiff::controllers {

template <typename Set>
SetLister<Set>::SetLister(const Context& context)
    : cache_(context.cache),
      fixes_(context.options.fixes),
      ref_manager_(context, api::ResourceOf<Set>(), api::ResourceOf<apps::v1::ControllerRevision>()) {}

template <typename Set>
SetState<Set> SetLister<Set>::Read(const Object& object, std::vector<Action>& corrections) {
  using apps::v1::ControllerRevision;
  SetState<Set> state{.set = api::Decode<Set>(*object.bytes)};
  state.fixes = fixes_ && api::FixesApply(state.set.metadata());
  state.leaving = object.terminating || cache_.IsNamespaceTerminating(object.namespace_name);
  state.is_revision_name_taken = [this, &object](std::string_view name) {
    return cache_.Find(KeyFor<ControllerRevision>(object.namespace_name, name)) != nullptr;
  };

  ControllerRefManager::Claimed claimed = ref_manager_.Claim(object, ControlledBy(state.set));
  std::ranges::move(claimed.corrections, std::back_inserter(corrections));
  for (const Object* revision : claimed.owned) state.revisions.push_back(revision->Decode<ControllerRevision>());
  std::ranges::sort(state.revisions, {}, [](const ControllerRevision& revision) {
    return std::tuple(revision.revision(), revision.metadata().creation_timestamp().seconds(),
                      std::string_view(revision.metadata().name()));
  });
  return state;
}

template class SetLister<apps::v1::StatefulSet>;
template class SetLister<apps::v1::DaemonSet>;

bool ChangesPodForSet(const Delta& delta) {
  const auto facts = [](const Object& pod) {
    return std::tie(pod.owners, pod.labels, pod.terminating, pod.pod.phase, pod.pod.ready, pod.pod.ready_since);
  };
  return delta.before == nullptr || delta.after == nullptr || facts(*delta.before) != facts(*delta.after);
}

}  // namespace skiff::controllers
