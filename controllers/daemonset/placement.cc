#include "controllers/daemonset/placement.h"

#include <algorithm>

#include "api/wire.h"
#include "controllers/scheduling/node_affinity.h"
#include "controllers/scheduling/taints.h"

namespace skiff::controllers {
namespace {

constexpr char kPinnedNodeField[] = "metadata.name";

void TolerateForEver(core::v1::PodSpec& pod, std::string_view key, std::string_view effect) {
  Tolerations& tolerations = *pod.mutable_tolerations();
  const auto found = std::find_if(tolerations.begin(), tolerations.end(), [&](const core::v1::Toleration& given) {
    return given.key() == key && given.effect() == effect && given.operator_() == "Exists";
  });
  core::v1::Toleration& toleration = found != tolerations.end() ? *found : *tolerations.Add();
  toleration.set_key(std::string(key));
  toleration.set_operator_("Exists");
  toleration.set_effect(std::string(effect));
  toleration.clear_toleration_seconds();
}

}  // namespace

void AddDaemonTolerations(core::v1::PodSpec& pod) {
  for (const std::string_view key : {kTaintNotReady, kTaintUnreachable}) TolerateForEver(pod, key, kNoExecute);
  for (const std::string_view key :
       {kTaintDiskPressure, kTaintMemoryPressure, kTaintPidPressure, kTaintUnschedulable}) {
    TolerateForEver(pod, key, kNoSchedule);
  }
  if (pod.host_network()) TolerateForEver(pod, kTaintNetworkUnavailable, kNoSchedule);
}

DaemonFit DaemonFitOf(const core::v1::PodSpec& pod, const core::v1::Node& node) {
  const bool named = pod.node_name().empty() || pod.node_name() == node.metadata().name();
  const Taints& taints = node.spec().taints();
  if (!named || !MatchesRequiredNodeAffinity(pod, node) ||
      FindUntoleratedTaint(taints, pod.tolerations(), {kNoExecute})) {
    return DaemonFit::kNone;
  }
  return FindUntoleratedTaint(taints, pod.tolerations(), {kNoSchedule}) ? DaemonFit::kMayStay : DaemonFit::kShouldRun;
}

void PinToNode(core::v1::PodSpec& pod, std::string_view node) {
  core::v1::NodeSelector& required =
      *pod.mutable_affinity()->mutable_node_affinity()->mutable_required_during_scheduling_ignored_during_execution();
  required.Clear();
  core::v1::NodeSelectorRequirement& name = *required.add_node_selector_terms()->add_match_fields();
  name.set_key(kPinnedNodeField);
  name.set_operator_("In");
  name.add_values(std::string(node));
}

std::string_view TargetNodeOf(const Object& pod) {
  using Requirement = core::v1::NodeSelectorRequirement;
  if (pod.pod.bound) return NodeNameOf(pod);
  const std::string_view spec = SpecBytes(pod);
  const std::string_view field =
      api::wire::Dig(spec, {core::v1::PodSpec::kAffinityFieldNumber, core::v1::Affinity::kNodeAffinityFieldNumber,
                            core::v1::NodeAffinity::kRequiredDuringSchedulingIgnoredDuringExecutionFieldNumber,
                            core::v1::NodeSelector::kNodeSelectorTermsFieldNumber,
                            core::v1::NodeSelectorTerm::kMatchFieldsFieldNumber});
  const bool pinned = api::wire::Find(field, Requirement::kKeyFieldNumber).bytes == kPinnedNodeField &&
                      api::wire::Find(field, Requirement::kOperatorFieldNumber).bytes == "In";
  return pinned ? api::wire::Find(field, Requirement::kValuesFieldNumber).bytes : std::string_view();
}

}  // namespace skiff::controllers
