#pragma once

#include "skiff/clusters/record.h"
#include "skiff/commands/command.h"

// A named cluster starts again with the flags that it was last given.
namespace skiff {

// Sets each of them that the command line has not.
Result<> ApplyKeptFlags(CLI::App& command, const clusters::KeptFlags& kept);

// All that are set, but for those that say which cluster is meant and how this one command runs.
clusters::KeptFlags FlagsToKeep(const CLI::App& command);

}  // namespace skiff
