#pragma once

#include <string>

#include "skiff/commands/command.h"
#include "skiff/options.h"

namespace skiff {

// `skiff controller-manager`. Of the options it reads those that concern controllers.
Command ControllerManagerCommand(CLI::App& flags);
int RunControllerManager(const Options& options, const std::string& kubeconfig, bool leader_elect);

}  // namespace skiff
