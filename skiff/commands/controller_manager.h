#pragma once

#include <string>

#include "skiff/commands/command.h"
#include "skiff/options.h"

namespace skiff {

// Of the authority that signs CertificateSigningRequests. Empty for none.
struct ClusterSigningFiles {
  std::string certificate;
  std::string key;
};

// `skiff controller-manager`. Of the options it reads those that concern controllers.
Command ControllerManagerCommand(CLI::App& flags);
int RunControllerManager(const Options& options, const std::string& kubeconfig, bool leader_elect,
                         const ClusterSigningFiles& signing = {});

}  // namespace skiff
