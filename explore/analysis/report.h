#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "api/json.h"
#include "explore/analysis/plan.h"
#include "explore/analysis/verdict.h"

namespace skiff::explore {

struct Finding {
  Verdict verdict;
  std::string replay;  // A command for a shell.
  // From WritesJson.
  api::Json disturbed_writes;
  api::Json undisturbed_writes;
};

struct Trial {
  Plan plan;
  Duration took{};
  bool struck = false;
  std::optional<Verdict> verdict;  // The first time.
  bool unconfirmed = false;        // It differed then, and not again.
  std::optional<Finding> finding;  // Only on one of the plans that show the same.
};

struct Report {
  std::vector<Trial> trials;
  int pruned = 0;
  Duration took{};
  Duration undisturbed_run{};  // The mean, to its last quiet.

  size_t findings() const;
};

// The run's writes in order, with masked names and the fields that each changed. The plan's own is marked.
api::Json WritesJson(const Recording& run, const Names& names, const Plan& plan);
// Marks each of the writes that is not the same in all the undisturbed runs, so that no reader takes chance for the
// fault's doing. All are from WritesJson.
api::Json WithChanceMarked(api::Json writes, const std::vector<api::Json>& undisturbed);

std::string ReportText(const Report& report);
std::string ReportJson(const Report& report);
std::string ReportJunit(const Report& report);

// Lines that others wrote, made safe for a terminal.
std::string PrintableLines(std::string_view text);

}  // namespace skiff::explore
