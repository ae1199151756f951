#pragma once

#include <string>
#include <string_view>

#include "api/rollout/controller_revisions.h"
#include "controllers/history/set_state.h"
#include "controllers/testing/objects.h"

// What the tests of StatefulSets and DaemonSets share.
namespace skiff::controllers {

// The set "web" with this spec, once it has had the images app:1 up to app:`revisions`. The revisions are called web-r1
// and so on, with the hashes r1 and so on.
template <typename Set>
SetState<Set> SetWithHistory(std::string_view spec, int revisions) {
  SetState<Set> state{.set = FromYaml<Set>(fmt::format("{{metadata: {{name: web, uid: w}}, spec: {{{}}}}}", spec))};
  state.is_revision_name_taken = [](std::string_view) { return false; };
  if (!state.set.spec().has_revision_history_limit()) state.set.mutable_spec()->set_revision_history_limit(10);
  core::v1::Container& container = *state.set.mutable_spec()->mutable_template_()->mutable_spec()->add_containers();
  for (int number = 1; number <= revisions; ++number) {
    container.set_image(fmt::format("app:{}", number));
    meta::v1::ObjectMeta& metadata =
        *state.revisions.emplace_back(api::NewControllerRevision(state.set, number)).mutable_metadata();
    metadata.set_name(fmt::format("web-r{}", number));
    metadata.clear_labels();
    (*metadata.mutable_labels())[api::kControllerRevisionHashLabel] = fmt::format("r{}", number);
    *metadata.add_owner_references() = ControlledBy(state.set);
  }
  return state;
}

// A pod on `node`, whose state is one letter: Available since long ago, Ready since just now, Unready, Pending, Failed,
// or Terminating and still ready.
inline Object SetPod(std::string_view name, std::string_view revision, char state, std::string_view node = "a") {
  const bool ready = state == 'A' || state == 'R' || state == 'T';
  return Digest(FromYaml<core::v1::Pod>(
      fmt::format("{{metadata: {{name: {0}, uid: {0}, labels: {{controller-revision-hash: {1}, "
                  "statefulset.kubernetes.io/pod-name: {0}}}{2}}}, spec: {{nodeName: {3}}}, status: {{phase: {4}, "
                  "conditions: [{{type: Ready, status: '{5}', lastTransitionTime: '{6}'}}]}}}}",
                  name, revision, state == 'T' ? ", deletionTimestamp: '2030-01-01T12:00:30Z'" : "", node,
                  state == 'P' ? "Pending" : (state == 'F' ? "Failed" : "Running"), ready ? "True" : "False",
                  FormatTime(kNoon - std::chrono::hours(state == 'R' ? 0 : 1)))));
}

}  // namespace skiff::controllers
