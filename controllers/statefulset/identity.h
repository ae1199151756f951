#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "controllers/runner/plan.h"
#include "proto/apps/v1/sets.pb.h"

// What follows from a pod's ordinal: its name, labels, hostname and claims.
namespace skiff::controllers {

// Such as "web" and 3, for "web-3".
struct OrdinalName {
  std::string_view stem;
  int64_t ordinal = 0;
};
// Nothing unless a StatefulSet could have given the name.
std::optional<OrdinalName> ParseOrdinalName(std::string_view name);

// A pod whose name is one of a StatefulSet's, with what every pass would otherwise read from its bytes.
struct StatefulPod {
  explicit StatefulPod(const Object& pod);

  const Object* object;
  std::string_view revision;
  bool has_identity;   // It has the label with its name.
  bool owned = false;  // The set controls and selects it. Otherwise it is only in the way.
};
// By ordinal.
using StatefulPods = std::map<int64_t, StatefulPod>;

inline bool IsRunningAndReady(const Object& pod) { return pod.pod.phase == Phase::kRunning && pod.pod.ready; }

std::string StatefulPodName(const apps::v1::StatefulSet& set, int64_t ordinal);
// What the names of a template's claims begin with, such as "data-web".
std::string ClaimNameStem(const apps::v1::StatefulSet& set, const core::v1::PersistentVolumeClaim& claim_template);

core::v1::Pod NewStatefulPod(const apps::v1::StatefulSet& set, const core::v1::PodTemplateSpec& pod_template,
                             const std::string& revision, int64_t ordinal);
Action RestoreIdentityLabels(const Object& pod, int64_t ordinal);

}  // namespace skiff::controllers
