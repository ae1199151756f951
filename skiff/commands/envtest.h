#pragma once

#include <filesystem>
#include <optional>

#include "base/result.h"
#include "skiff/commands/command.h"

// Stands in for the programs that controller-runtime's envtest starts. See docs/operators.md.
namespace skiff {

// `skiff envtest`.
Command EnvtestCommand(CLI::App& flags);

// Fills the folder with links called etcd and kube-apiserver that lead to this program, and with one to kubectl if
// that is on the PATH. Replaces links, but refuses to replace a file.
Result<> InstallEnvtest(const std::filesystem::path& dir);

// If the program was started by one of those two names, plays that part and returns its exit status.
std::optional<int> RunAsEnvtestProgram(int argc, char** argv);

}  // namespace skiff
