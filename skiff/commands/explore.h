#pragma once

#include "skiff/commands/command.h"

namespace skiff {

// `skiff explore`. Its status is 0 for no finding, 1 for findings, and 2 if it could not explore.
Command ExploreCommand(CLI::App& flags);

}  // namespace skiff
