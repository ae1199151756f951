#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "explore/analysis/baseline.h"

namespace skiff::explore {

enum class Symptom { kWorkloadFailed, kEndState, kReplaced, kNeverQuiet };

std::string_view SymptomName(Symptom symptom);

// What went wrong in one run.
struct Verdict {
  Symptom symptom = Symptom::kEndState;
  std::vector<std::string> objects;  // Those that differ, or are still being written. Masked and sorted.
  std::vector<std::string> lines;    // The same, for people.

  // Whether both are likely to have one cause.
  bool SameAs(const Verdict& other) const { return symptom == other.symptom && objects == other.objects; }
};

// Nothing for a run that ended as undisturbed ones do, or that says nothing about the controller. A run that differs
// must have been watched for `patience`.
std::optional<Verdict> Judge(const Baseline& baseline, const Recording& run, Duration patience);

// For an undisturbed run. These fail with the part's output.
Result<> CheckWentQuiet(const Recording& run, Duration patience);
Result<> CheckWorkload(const Recording& run);

// "; its last output:" and that, or "; it printed nothing".
std::string WithOutput(std::string_view output);

}  // namespace skiff::explore
