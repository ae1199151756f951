#pragma once

#include <memory>
#include <optional>
#include <string>

#include "dashboard/server.h"
#include "skiff/commands/command.h"

namespace skiff {

struct UiOptions {
  std::optional<int> port;  // By default a fixed one if it is free, and else any.
  std::string lessons_dir;
};

// `skiff ui`.
Command UiCommand(CLI::App& flags);
int RunUi(const std::string& kubeconfig, const UiOptions& ui);

void AddUiFlags(CLI::App& command, const std::string& port_flag, UiOptions& ui);
// Starts the dashboard, and prints its address.
Result<std::unique_ptr<dashboard::Server>> StartUi(const std::string& kubeconfig, const UiOptions& ui);

}  // namespace skiff
