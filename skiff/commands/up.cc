#include "skiff/commands/up.h"

#include "skiff/commands/flags.h"
#include "skiff/commands/signals.h"
#include "skiff/control_plane.h"

namespace skiff {
namespace {

Result<> ServeControlPlane(Options options, const std::optional<UiOptions>& ui) {
  const BlockedSignals stop;
  const std::unique_ptr<ControlPlane> plane = SKIFF_TRY(ControlPlane::Start(std::move(options)));
  Announce(ExportLine("KUBECONFIG", plane->kubeconfig()));
  std::unique_ptr<dashboard::Server> page;
  if (ui) page = SKIFF_TRY(StartUi(plane->kubeconfig(), *ui));
  stop.Wait();
  return {};
}

}  // namespace

Command UpCommand(CLI::App& flags) {
  const auto options = std::make_shared<Options>(LastingOptions());
  const auto with_ui = std::make_shared<bool>(false);
  const auto ui = std::make_shared<UiOptions>();
  AddServerFlags(flags, *options);
  AddClusterFlags(flags, *options);
  flags.add_flag("--ui", *with_ui, "Serve the dashboard too");
  AddUiFlags(flags, "--ui-port", *ui);
  return [=] { return RunUntilSignalled(*options, *with_ui ? std::optional(*ui) : std::nullopt); };
}

Command ApiServerCommand(CLI::App& flags) {
  const auto options = std::make_shared<Options>(LastingOptions());
  options->controllers.reset();
  AddServerFlags(flags, *options);
  return [=] { return RunUntilSignalled(*options); };
}

int RunUntilSignalled(Options options, const std::optional<UiOptions>& ui) {
  return ExitStatusOf(ServeControlPlane(std::move(options), ui));
}

}  // namespace skiff
