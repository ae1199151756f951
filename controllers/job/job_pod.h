#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "controllers/runner/plan.h"
#include "proto/batch/v1/batch.pb.h"

namespace skiff::controllers {

// Keeps a pod until its Job's status has taken note of it.
inline constexpr std::string_view kJobTrackingFinalizer = "batch.kubernetes.io/job-tracking";

bool HasTrackingFinalizer(const Object& pod);
// Of all its containers.
int64_t RestartsOf(const Object& pod);

// How often the pods of one index have failed, which each hands on to the next in its annotations.
struct IndexFailures {
  int64_t counted = 0;
  int64_t ignored = 0;  // By the failure policy.

  int64_t total() const { return counted + ignored; }
};

// A pod as its Job sees it, read without decoding it.
struct JobPod {
  enum class State { kActive, kTerminating, kSucceeded, kFailed };

  explicit JobPod(const Object& pod);

  core::v1::PodStatus DecodeStatus() const;
  // For a pod that has ended or is terminating.
  Time FinishTime() const;

  const Object* object;
  State state = State::kActive;
  bool tracked = false;  // It has the finalizer.
  std::optional<int32_t> index;
  IndexFailures earlier_failures;
};

// With the finalizer in the same write, so that a pod that has ended already is counted too.
Action AdoptJobPod(const Object& orphan, const std::vector<meta::v1::OwnerReference>& owners, std::string reason);
// For a running pod that has lost the finalizer, as when it was about to be discarded and came to be wanted again.
Action ResumeTracking(const Object& pod);

core::v1::Pod NewJobPod(const batch::v1::Job& job);
core::v1::Pod NewIndexedJobPod(const batch::v1::Job& job, int32_t index, IndexFailures earlier_failures);

}  // namespace skiff::controllers
