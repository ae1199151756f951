#pragma once

#include <fmt/format.h>

#include <string_view>

#include "apiserver/request/call.h"

namespace skiff::apiserver {

[[deprecated("every built-in workload has a controller")]] inline void WarnOfNoController(std::string_view kind,
                                                                                          Call& call) {
  call.Warn(
      fmt::format("skiff stores this {0} but has no {0} controller: nothing acts on it unless you run "
                  "kube-controller-manager against this cluster",
                  kind));
}

}  // namespace skiff::apiserver
