#pragma once

#include "skiff/commands/command.h"

namespace skiff {

// `skiff kubeconfig`.
Command KubeconfigCommand(CLI::App& flags);

}  // namespace skiff
