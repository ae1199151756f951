#pragma once

#include <optional>

#include "skiff/commands/command.h"
#include "skiff/commands/ui.h"
#include "skiff/options.h"

namespace skiff {

// `skiff up`, and `skiff apiserver`, which is the same without controllers.
Command UpCommand(CLI::App& flags);
Command ApiServerCommand(CLI::App& flags);
int RunUntilSignalled(Options options, const std::optional<UiOptions>& ui = std::nullopt);

}  // namespace skiff
