#include "skiff/commands/backup.h"

#include "backup/client.h"
#include "skiff/commands/flags.h"

namespace skiff {
namespace {

Command BackupFileCommand(CLI::App& flags, decltype(&BackUpCluster) action) {
  const auto kubeconfig = std::make_shared<std::string>();
  const auto file = std::make_shared<std::string>();
  AddKubeconfigFlag(flags, *kubeconfig);
  flags.add_option("FILE", *file)->required();
  return [=] { return PrintOutcome(action(*kubeconfig, *file)); };
}

}  // namespace

Command BackupCommand(CLI::App& flags) { return BackupFileCommand(flags, BackUpCluster); }

Command RestoreCommand(CLI::App& flags) { return BackupFileCommand(flags, RestoreCluster); }

}  // namespace skiff
