#pragma once

#include "skiff/commands/command.h"

namespace skiff {

// `skiff status` and `skiff list`.
Command StatusCommand(CLI::App& flags);
Command ListCommand(CLI::App& flags);

}  // namespace skiff
