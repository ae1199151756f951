#pragma once

#include "skiff/commands/command.h"

namespace skiff {

// `skiff down`.
Command DownCommand(CLI::App& flags);

}  // namespace skiff
