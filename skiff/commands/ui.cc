#include "skiff/commands/ui.h"

#include "client/kubeconfig.h"
#include "skiff/commands/flags.h"
#include "skiff/commands/signals.h"

namespace skiff {
namespace {

Result<> ServeUi(const std::string& kubeconfig, const UiOptions& ui) {
  const BlockedSignals stop;
  const std::unique_ptr<dashboard::Server> page = SKIFF_TRY(StartUi(kubeconfig, ui));
  stop.Wait();
  return {};
}

}  // namespace

Command UiCommand(CLI::App& flags) {
  const auto kubeconfig = std::make_shared<std::string>();
  const auto ui = std::make_shared<UiOptions>();
  AddKubeconfigFlag(flags, *kubeconfig);
  AddUiFlags(flags, "--port", *ui);
  return [=] { return RunUi(*kubeconfig, *ui); };
}

int RunUi(const std::string& kubeconfig, const UiOptions& ui) { return ExitStatusOf(ServeUi(kubeconfig, ui)); }

void AddUiFlags(CLI::App& command, const std::string& port_flag, UiOptions& ui) {
  command.add_option(port_flag, ui.port, "For the dashboard")->check(CLI::Range(0, 65535).description(""));
  command.add_option("--lessons", ui.lessons_dir, "A folder of further lessons")
      ->transform(AbsolutePath)
      ->check(CLI::ExistingDirectory);
}

Result<std::unique_ptr<dashboard::Server>> StartUi(const std::string& kubeconfig, const UiOptions& ui) {
  const client::Kubeconfig config = SKIFF_TRY(client::LoadKubeconfig(kubeconfig));
  auto server =
      dashboard::Server::Start({ui.port.value_or(dashboard::kDefaultPort), ui.lessons_dir, kubeconfig}, config);
  if (!server.ok() && !ui.port) server = dashboard::Server::Start({0, ui.lessons_dir, kubeconfig}, config);
  if (server.ok()) Announce("# The dashboard is at " + (*server)->url());
  return server;
}

}  // namespace skiff
