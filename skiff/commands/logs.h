#pragma once

#include "skiff/commands/command.h"

namespace skiff {

// `skiff logs`.
Command LogsCommand(CLI::App& flags);

}  // namespace skiff
