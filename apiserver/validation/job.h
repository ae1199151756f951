#pragma once

#include "apiserver/validation/validation.h"
#include "proto/batch/v1/batch.pb.h"

namespace skiff::apiserver {

// `at` is the spec of a Job or of a CronJob's template.
void ValidateJobSpec(const batch::v1::JobSpec& spec, const FieldPath& at);

// The rules that let a client trust a Job's status, whichever controller writes it. `at` is the status.
void ValidateJobStatusUpdate(const batch::v1::Job& job, const batch::v1::Job& old, const FieldPath& at);

}  // namespace skiff::apiserver
