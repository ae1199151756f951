#pragma once

#include "skiff/commands/command.h"

namespace skiff {

// `skiff backup` and `skiff restore`.
Command BackupCommand(CLI::App& flags);
Command RestoreCommand(CLI::App& flags);

}  // namespace skiff
