#pragma once

#include <string_view>
#include <vector>

#include "api/codec.h"
#include "base/text.h"
#include "kubelet/container_status.h"

namespace skiff::kubelet {

template <typename T>
T FromYaml(std::string_view text) {
  return api::Decode<T>(api::FromYamlText(api::TypeOf<T>(), text).value());
}

// From words such as "init:0 sidecar:started main:waiting": a role, and a state or an exit code.
inline std::vector<ContainerFacts> Containers(std::string_view words) {
  std::vector<ContainerFacts> containers;
  for (const std::string_view word : Split(words, ' ')) {
    const auto [role, state] = Cut(word, ':');
    containers.push_back({.role = role == "main"   ? ContainerRole::kMain
                                  : role == "init" ? ContainerRole::kInit
                                                   : ContainerRole::kSidecar,
                          .exit_code = ParseInteger<int32_t>(state),
                          .has_run = state != "waiting",
                          .started = state == "started",
                          .active = state == "started" || state == "running"});
  }
  return containers;
}

}  // namespace skiff::kubelet
