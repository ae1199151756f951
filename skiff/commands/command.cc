#include "skiff/commands/command.h"

#include <cstdio>

#include "base/shell.h"
#include "base/text.h"

namespace skiff {

int ExitStatusOf(const Result<>& outcome) {
  if (outcome.ok()) return 0;
  fmt::print(stderr, "skiff: {}\n", Printable(outcome.error().message));
  return 1;
}

int PrintOutcome(const Result<std::string>& line) {
  if (!line.ok()) return ExitStatusOf(line.error());
  Announce(*line);
  return 0;
}

int UsageError(std::string_view what) {
  ExitStatusOf(Fail(Reason::kBadRequest, "{} (see --help)", what));
  return kUsageStatus;
}

void Announce(std::string_view line) {
  fmt::print("{}\n", line);
  std::fflush(stdout);
}

std::string ExportLine(std::string_view variable, const std::string& value) {
  return fmt::format("export {}={}", variable, ShellWord(value));
}

}  // namespace skiff
