#pragma once

#include <string>

#include "controllers/job/job_pod.h"

namespace skiff::controllers {

struct PodFailureMatch {
  enum class Action { kCount, kIgnore, kFailIndex, kFailJob };

  Action action = Action::kCount;
  std::string message;  // What matched which rule.
};

// By the first rule that a failed pod matches. Without one, the failure counts.
PodFailureMatch MatchPodFailurePolicy(const batch::v1::PodFailurePolicy& policy, const JobPod& pod);

}  // namespace skiff::controllers
