#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/result.h"
#include "skiff/options.h"

// The commands that run until they are told to stop. Each returns the process's exit status.
namespace skiff {

struct UiOptions {
  std::optional<int> port;  // By default a fixed one if it is free, and else any.
  std::string lessons_dir;
};

// `skiff up` and `skiff apiserver`.
int RunUntilSignalled(Options options, const std::optional<UiOptions>& ui = std::nullopt);

// `skiff controller-manager`. Of the options it reads those that concern controllers.
int RunControllerManager(const Options& options, const std::string& kubeconfig, bool leader_elect);

// `skiff ui`.
int RunUi(const std::string& kubeconfig, const UiOptions& ui);

// A line that a shell can evaluate, whatever the value holds.
std::string ExportLine(std::string_view variable, const std::string& value);

// Prints a failure as one line. 0 or 1.
int ExitStatusOf(const Result<>& outcome);

}  // namespace skiff
