#include "apiserver/validation/node.h"

#include <set>
#include <utility>

#include "apiserver/validation/addresses.h"
#include "apiserver/validation/annotated_list.h"
#include "apiserver/validation/pod_spec.h"
#include "base/text.h"

namespace skiff::apiserver {
namespace {

void ValidateTaints(const core::v1::NodeSpec& spec, const FieldPath& parent, std::string_view name) {
  std::set<std::pair<std::string_view, std::string_view>> seen;
  ForEachAt(spec.taints(), parent, name, [&](const core::v1::Taint& taint, const FieldPath& at) {
    at("key").Satisfies(taint.key(), api::CheckQualifiedName);
    at("value").Satisfies(taint.value(), api::CheckLabelValue);
    if (at("effect").Present(taint.effect()))
      at("effect").OneOf(taint.effect(), {"NoSchedule", "PreferNoSchedule", "NoExecute"});
    if (!seen.emplace(taint.key(), taint.effect()).second) at.Duplicate(taint.key() + ':' + taint.effect());
  });
}

void ValidateAvoidedPods(const api::StringMap& annotations, const FieldPath& at) {
  constexpr std::string_view kKey = "scheduler.alpha.kubernetes.io/preferAvoidPods";
  const std::string_view text = api::ValueOf(annotations, kKey);
  if (text.empty()) return;
  const Result<api::Json> avoided = api::ParseJson(text);
  if (!avoided.ok() || !(avoided->is_object() || avoided->is_null()))
    return at("AvoidPods").Invalid(kKey, "must be a JSON object");
  int index = 0;
  for (const api::Json& entry : api::ArrayAt(*avoided, "preferAvoidPods")) {
    const FieldPath here = at(kKey, index++);
    const api::Json* owner = api::Find(entry, "podSignature.podController");
    if (owner == nullptr || owner->is_null()) {
      here("PodSignature").Required();
    } else if (!api::FlagAt(*owner, "controller")) {
      here("PodSignature.PodController.Controller").Invalid("must point to a controller");
    }
  }
}

void ValidateNodeAmounts(const ResourceList& amounts, const FieldPath& at) {
  for (const auto& [name, amount] : amounts) {
    const bool counted = name == "pods" || (Contains(name, '/') && !MayOvercommit(name));
    if (amount.text().starts_with('-')) at(name).Invalid(amount.text(), "must be greater than or equal to 0");
    if (counted) ValidateWholeAmount(amount.text(), at(name));
  }
}

}  // namespace

void ValidateNode(const core::v1::Node& node, const FieldPath& root) {
  ValidateTaints(node.spec(), root, "metadata.taints");  // Kubernetes reports them there.
  constexpr std::string_view kTaintsKey = "scheduler.alpha.kubernetes.io/taints";
  const api::StringMap& annotations = node.metadata().annotations();
  const FieldPath at = root("metadata.annotations");
  ValidateTaints(ReadAnnotatedList<core::v1::NodeSpec>(annotations, kTaintsKey, "taints", at), at, kTaintsKey);
  ValidateAvoidedPods(annotations, at);
  const auto& cidrs = node.spec().pod_cidrs();
  ForEachAt(cidrs, root, "spec.podCIDRs",
            [](const std::string& cidr, const FieldPath& here) { here.Satisfies(cidr, CheckCidr); });
  if (cidrs.size() > 2 ||
      (cidrs.size() == 2 && !AreOfBothFamilies(Cut(cidrs[0], '/').first, Cut(cidrs[1], '/').first))) {
    root("spec.podCIDRs").Invalid("may specify no more than one CIDR for each IP family");
  }
  ValidateNodeStatus(node.status(), root("status"));
  if (const auto& swap = node.status().node_info().swap(); swap.has_capacity())
    root("metadata.nodeSwapStatus.capacity").AtLeast(swap.capacity(), 1);
}

void ValidateNodeStatus(const core::v1::NodeStatus& status, const FieldPath& at) {
  ValidateNodeAmounts(status.capacity(), at("capacity"));
  ValidateNodeAmounts(status.allocatable(), at("allocatable"));
}

}  // namespace skiff::apiserver
