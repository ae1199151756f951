#pragma once

#include <fmt/format.h>

#include <string_view>

#include "apiserver/kinds/pod_spec.h"
#include "apiserver/kinds/workload.h"
#include "apiserver/request/call.h"

namespace skiff::apiserver {

[[deprecated("every built-in workload has a controller")]] inline void WarnOfNoController(std::string_view kind,
                                                                                          Call& call) {
  call.Warn(
      fmt::format("skiff stores this {0} but has no {0} controller: nothing acts on it unless you run "
                  "kube-controller-manager against this cluster",
                  kind));
}

[[deprecated("add the claimed volumes to the template")]] inline void ValidateSelectedTemplate(
    const meta::v1::LabelSelector& selector, const core::v1::PodTemplateSpec& pod, const FieldPath& at,
    const SeenNames& claimed_volumes) {
  ValidateSelectedTemplate(selector, WithClaimedVolumes(pod, claimed_volumes), at);
}

}  // namespace skiff::apiserver
