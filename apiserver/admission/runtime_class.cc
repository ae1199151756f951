#include <algorithm>
#include <array>
#include <map>

#include "api/resource_list.h"
#include "apiserver/admission/attributes.h"
#include "apiserver/admission/plugins.h"
#include "apiserver/validation/empty_maps.h"
#include "apiserver/validation/validation.h"
#include "proto/core/v1/pod.pb.h"
#include "proto/node/v1/runtime_class.pb.h"

namespace skiff::apiserver {
namespace {

// Whether `wide` tolerates every taint that `narrow` does, for as long.
bool TolerationCovers(const core::v1::Toleration& wide, const core::v1::Toleration& narrow) {
  if (SameMessage(wide, narrow)) return true;
  const bool any_value = wide.operator_() == "Exists";
  const bool as_long = !wide.has_toleration_seconds() ||
                       (narrow.has_toleration_seconds() && narrow.toleration_seconds() <= wide.toleration_seconds());
  return (wide.key() == narrow.key() || (wide.key().empty() && any_value)) &&
         (wide.effect() == narrow.effect() || wide.effect().empty()) && as_long &&
         (any_value || (narrow.operator_() == "Equal" && narrow.value() == wide.value()));
}

// Leaves out each toleration that another makes redundant.
void MergeTolerations(const node::v1::Scheduling& scheduling, core::v1::PodSpec& spec) {
  std::vector<core::v1::Toleration> all(spec.tolerations().begin(), spec.tolerations().end());
  all.insert(all.end(), scheduling.tolerations().begin(), scheduling.tolerations().end());
  spec.clear_tolerations();
  // Only one with the same key or none, and the same value or none, can cover another.
  using KeyAndValue = std::pair<std::string_view, std::string_view>;
  std::map<KeyAndValue, std::vector<size_t>> alike;
  for (size_t i = 0; i < all.size(); ++i) alike[{all[i].key(), all[i].value()}].push_back(i);
  std::vector<bool> kept(all.size());
  for (size_t i = 0; i < all.size(); ++i) {
    const auto makes_redundant = [&](size_t other) {
      return other < i ? kept[other] && TolerationCovers(all[other], all[i])
                       : TolerationCovers(all[other], all[i]) && !SameMessage(all[other], all[i]);
    };
    const std::array<KeyAndValue, 3> wider = {{{all[i].key(), all[i].value()}, {all[i].key(), ""}, {"", ""}}};
    kept[i] = std::ranges::none_of(
        wider, [&](const KeyAndValue& each) { return std::ranges::any_of(alike[each], makes_redundant); });
    if (kept[i]) *spec.add_tolerations() = all[i];
  }
}

// An empty class for a pod that names none.
Result<node::v1::RuntimeClass> RuntimeClassOf(const Change& change, const core::v1::PodSpec& spec) {
  if (!spec.has_runtime_class_name()) return node::v1::RuntimeClass();
  auto found = SKIFF_TRY(FindReferenced<node::v1::RuntimeClass>(change, spec.runtime_class_name()));
  if (found) return *std::move(found);
  return Forbid(change, fmt::format("pod rejected: RuntimeClass {:?} not found", spec.runtime_class_name()));
}

class RuntimeClassPlugin final : public AdmissionPlugin {
 public:
  Result<> Mutate(Change& change) override {
    auto* pod = CreatedAs<core::v1::Pod>(change);
    if (pod == nullptr) return {};
    core::v1::PodSpec& spec = *pod->mutable_spec();
    const node::v1::RuntimeClass runtime = SKIFF_TRY(RuntimeClassOf(change, spec));
    if (spec.overhead().empty()) *spec.mutable_overhead() = api::ResourceList(runtime.overhead().pod_fixed()).ToMap();
    if (!runtime.has_scheduling()) return {};
    for (const auto& label : runtime.scheduling().node_selector()) {
      const std::string& own = spec.mutable_node_selector()->insert(label).first->second;
      if (own == label.second) continue;
      return Forbid(change, fmt::format("conflict: nodeSelector[{}] is {} in the pod, but {} in its RuntimeClass",
                                        label.first, Printable(own), label.second));
    }
    MergeTolerations(runtime.scheduling(), spec);
    return {};
  }

  Result<> Validate(const Change& change) override {
    const auto* pod = CreatedAs<core::v1::Pod>(change);
    if (pod == nullptr) return {};
    const node::v1::RuntimeClass runtime = SKIFF_TRY(RuntimeClassOf(change, pod->spec()));
    const bool unwanted = !runtime.has_overhead() && WasSentAsEmptyMap(change, "spec.overhead");
    if (!unwanted && api::ResourceList(pod->spec().overhead()) == api::ResourceList(runtime.overhead().pod_fixed()))
      return {};
    return Forbid(change, "pod rejected: its overhead is not one that its RuntimeClass defines");
  }
};

}  // namespace

AdmissionPluginPtr RuntimeClassAdmission() { return std::make_shared<RuntimeClassPlugin>(); }

}  // namespace skiff::apiserver
