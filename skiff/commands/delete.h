#pragma once

#include "skiff/commands/command.h"

namespace skiff {

// `skiff delete`.
Command DeleteCommand(CLI::App& flags);

}  // namespace skiff
