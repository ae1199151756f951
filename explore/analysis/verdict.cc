#include "explore/analysis/verdict.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "base/text.h"

namespace skiff::explore {
namespace {

std::vector<std::string> LastLines(std::string_view output, size_t count) {
  const std::vector<std::string_view> lines = Split(Trim(output), '\n');
  std::vector<std::string> last;
  for (size_t i = lines.size() - std::min(count, lines.size()); i < lines.size(); ++i) {
    last.push_back(fmt::format("  | {}", lines[i]));
  }
  return last;
}

// What happens after this is happening still, when patience runs out.
Duration Lately(const Recording& run, Duration patience) { return run.ended - patience / 3; }

bool KeepsExiting(const Recording& run, Duration patience) {
  return run.exits.size() > 1 && run.exits.back() > Lately(run, patience) && run.last_quiet < run.exits.back();
}

std::string WorkloadsEnd(const Recording& run) {
  if (run.workload_status) return fmt::format("exited with status {}", *run.workload_status);
  return fmt::format("did not end within {}",
                     FormatDuration(std::chrono::floor<std::chrono::seconds>(run.workload_ended - run.workload_began)));
}

Verdict VerdictOn(Symptom symptom, const std::vector<Difference>& differences) {
  constexpr int kMaxLinesForOneObject = 4;
  Verdict verdict{symptom};
  std::map<std::string, int> lines_for;
  for (const Difference& difference : differences) {
    const std::string object = difference.object.Text();
    const int lines = ++lines_for[object];
    if (lines <= kMaxLinesForOneObject) verdict.lines.push_back(object + " " + difference.what);
    if (lines == kMaxLinesForOneObject + 1) verdict.lines.push_back(object + " differs in more fields");
  }
  for (const auto& [object, lines] : lines_for) verdict.objects.push_back(object);
  return verdict;
}

void AddLines(Verdict& verdict, std::string line, std::string_view output) {
  constexpr size_t kLinesOfOutput = 5;
  std::vector<std::string> lines = LastLines(output, kLinesOfOutput);
  lines.insert(lines.begin(), std::move(line));
  verdict.lines.insert(verdict.lines.begin(), lines.begin(), lines.end());
}

std::optional<Verdict> NeverQuiet(const Baseline& baseline, const Recording& run, Duration patience, bool differs) {
  const bool rested = run.last_quiet > Lately(run, patience);
  if (rested && !differs) return std::nullopt;
  std::set<ObjectKey> written;
  for (const auto& [key, time] : run.last_attempts) {
    const ObjectKey masked = baseline.names().Mask(key, run.aliases);
    // A run that ends early, as after a failed workload, has its last ordinary writes here.
    const bool late = time > Lately(run, patience) && time > run.workload_ended + patience / 2;
    if (late && !(rested && baseline.IsRoutine(masked))) written.insert(masked);
  }
  std::vector<Difference> differences;
  for (const ObjectKey& key : written) {
    differences.push_back({key, fmt::format("is still being written after {}", FormatDuration(patience))});
  }
  Verdict verdict = VerdictOn(Symptom::kNeverQuiet, differences);
  if (KeepsExiting(run, patience)) {
    AddLines(verdict, fmt::format("the controller exited {} times", run.exits.size()), run.controller_output);
  }
  return verdict.lines.empty() ? std::nullopt : std::optional(verdict);
}

}  // namespace

std::string_view SymptomName(Symptom symptom) {
  constexpr std::string_view kNames[] = {"workload-failed", "end-state", "replaced", "never-quiet"};
  return kNames[static_cast<size_t>(symptom)];
}

std::optional<Verdict> Judge(const Baseline& baseline, const Recording& run, Duration patience) {
  if (!run.struck) return std::nullopt;
  const std::vector<Difference> differences = baseline.Compare(run);
  std::optional<Verdict> restless = NeverQuiet(baseline, run, patience, !differences.empty());
  if (run.workload_status != 0 && !run.workload_was_misled) {
    Verdict verdict = VerdictOn(Symptom::kWorkloadFailed, differences);
    if (restless) verdict.lines.insert(verdict.lines.begin(), restless->lines.begin(), restless->lines.end());
    AddLines(verdict, "the workload " + WorkloadsEnd(run), run.workload_output);
    return verdict;
  }
  if (restless || run.workload_status != 0) return restless;
  if (!differences.empty()) return VerdictOn(Symptom::kEndState, differences);
  const std::vector<Difference> replaced = baseline.Replaced(run);
  return replaced.empty() ? std::nullopt : std::optional(VerdictOn(Symptom::kReplaced, replaced));
}

Result<> CheckWentQuiet(const Recording& run, Duration patience) {
  if (run.last_quiet > Lately(run, patience)) return {};
  std::set<std::string> written;
  for (const auto& [key, time] : run.last_attempts) {
    if (time > Lately(run, patience)) written.insert(MaskText(key.Text(), run.aliases));
  }
  std::string why = fmt::format("it goes on writing {}", fmt::join(written, ", "));
  if (written.empty()) why = "it goes on making requests, or has lost its watches";
  if (KeepsExiting(run, patience)) why = "it goes on exiting";
  return Fail(Reason::kTimeout, "undisturbed, the controller did not go quiet within {} (--patience): {}{}",
              FormatDuration(patience), why, WithOutput(run.controller_output));
}

Result<> CheckWorkload(const Recording& run) {
  if (run.workload_status == 0) return {};
  return Fail(Reason::kInvalid, "undisturbed, the workload {}{}{}", WorkloadsEnd(run),
              run.workload_status ? "" : " (--timeout)", WithOutput(run.workload_output));
}

std::string WithOutput(std::string_view output) {
  constexpr size_t kLinesOfOutput = 20;
  const std::vector<std::string> lines = LastLines(output, kLinesOfOutput);
  return lines.empty() ? "; it printed nothing" : fmt::format("; its last output:\n{}", fmt::join(lines, "\n"));
}

}  // namespace skiff::explore
