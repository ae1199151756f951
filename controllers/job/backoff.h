#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>

#include "controllers/job/job_pod.h"

namespace skiff::controllers {

// The pause after so many failures in a row: 10s, 20s, 40s and so on, up to ten minutes.
Duration JobBackoffAfter(int64_t failures);

// A Job's failures since its last success. No status holds them, and a deleted pod must go on counting.
class JobBackoff {
 public:
  // For a pod that has ended or is terminating. A second time changes nothing.
  void Record(const JobPod& pod);
  // Before this, no pod is to be created.
  std::optional<Time> RetryTime() const;

 private:
  Time last_success_;
  std::map<std::string, Time, std::less<>> failures_;  // By the pod's UID. Only the latest few.
};

}  // namespace skiff::controllers
