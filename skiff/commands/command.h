#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "base/result.h"

namespace CLI {
class App;
}

namespace skiff {

// Runs a command whose flags have been read, and returns the process's exit status. Each command has a function that
// declares its flags and returns this.
using Command = std::function<int()>;

inline constexpr int kUsageStatus = 2;

// Prints a failure as one line. 0 or 1.
int ExitStatusOf(const Result<>& outcome);
// The same, and prints the line of a success.
int PrintOutcome(const Result<std::string>& line);
// Prints a mistake in the command line. kUsageStatus.
int UsageError(std::string_view what);

// Prints at once, for whoever waits on a command that goes on running.
void Announce(std::string_view line);
// A line that a shell can evaluate, whatever the value holds.
std::string ExportLine(std::string_view variable, const std::string& value);

}  // namespace skiff
