#pragma once

#include <string_view>

#include "api/codec.h"
#include "api/conditions.h"
#include "api/wire.h"
#include "proto/batch/v1/batch.pb.h"

// What the API server and the controllers all need to know of a Job.
namespace skiff::api {

inline bool IsIndexed(const batch::v1::JobSpec& spec) { return spec.completion_mode() == "Indexed"; }

// Complete or Failed, whichever holds. Null until the Job has finished.
inline const batch::v1::JobCondition* TerminalCondition(const batch::v1::JobStatus& status) {
  for (const std::string_view type : {"Complete", "Failed"}) {
    if (Holds(status.conditions(), type)) return FindCondition(status.conditions(), type);
  }
  return nullptr;
}

inline bool IsJobFinished(const batch::v1::JobStatus& status) { return TerminalCondition(status) != nullptr; }

// Spares the decoding of the pod template.
inline batch::v1::JobStatus DecodeJobStatus(std::string_view job) {
  return Decode<batch::v1::JobStatus>(wire::Find(job, batch::v1::Job::kStatusFieldNumber).bytes);
}

}  // namespace skiff::api
