#include "skiff/commands/serve.h"

#include <cstdio>

#include "base/text.h"
#include "client/grpc/connection.h"
#include "client/kubeconfig.h"
#include "controllers/leaderelection/election.h"
#include "controllers/manager.h"
#include "dashboard/server.h"
#include "skiff/commands/signals.h"
#include "skiff/control_plane.h"
#include "skiff/manager_options.h"

namespace skiff {
namespace {

void Announce(std::string_view line) {
  fmt::print("{}\n", line);
  std::fflush(stdout);
}

Result<std::unique_ptr<dashboard::Server>> StartUi(const std::string& kubeconfig, const UiOptions& ui) {
  const client::Kubeconfig config = SKIFF_TRY(client::LoadKubeconfig(kubeconfig));
  auto server =
      dashboard::Server::Start({ui.port.value_or(dashboard::kDefaultPort), ui.lessons_dir, kubeconfig}, config);
  if (!server.ok() && !ui.port) server = dashboard::Server::Start({0, ui.lessons_dir, kubeconfig}, config);
  if (server.ok()) Announce("# The dashboard is at " + (*server)->url());
  return server;
}

Result<> ServeControlPlane(Options options, const std::optional<UiOptions>& ui) {
  const BlockedSignals stop;
  const std::unique_ptr<ControlPlane> plane = SKIFF_TRY(ControlPlane::Start(std::move(options)));
  Announce(ExportLine("KUBECONFIG", plane->kubeconfig()));
  std::unique_ptr<dashboard::Server> page;
  if (ui) page = SKIFF_TRY(StartUi(plane->kubeconfig(), *ui));
  stop.Wait();
  return {};
}

Result<> ServeControllers(const Options& options, const std::string& kubeconfig, bool leader_elect) {
  const BlockedSignals stop;
  const controllers::ManagerOptions manager_options = SKIFF_TRY(ManagerOptionsFor(options));
  const client::Kubeconfig config = SKIFF_TRY(client::LoadKubeconfig(kubeconfig));
  const std::unique_ptr<client::Connection> connection = SKIFF_TRY(client::Connect(config, "skiff"));
  SKIFF_TRY(connection->client().Discover());
  Clock clock;
  const auto start = [&](client::Client& client) {
    return controllers::Manager::Start(client, clock, manager_options);
  };
  if (leader_elect) {
    const controllers::Election election(connection->client(), start);
    stop.Wait();
  } else {
    const std::unique_ptr<controllers::Manager> manager = start(connection->client());
    stop.Wait();
  }
  return {};
}

Result<> ServeUi(const std::string& kubeconfig, const UiOptions& ui) {
  const BlockedSignals stop;
  const std::unique_ptr<dashboard::Server> page = SKIFF_TRY(StartUi(kubeconfig, ui));
  stop.Wait();
  return {};
}

}  // namespace

int RunUntilSignalled(Options options, const std::optional<UiOptions>& ui) {
  return ExitStatusOf(ServeControlPlane(std::move(options), ui));
}

int RunControllerManager(const Options& options, const std::string& kubeconfig, bool leader_elect) {
  return ExitStatusOf(ServeControllers(options, kubeconfig, leader_elect));
}

int RunUi(const std::string& kubeconfig, const UiOptions& ui) { return ExitStatusOf(ServeUi(kubeconfig, ui)); }

std::string ExportLine(std::string_view variable, const std::string& value) {
  constexpr std::string_view kPlain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789/._-+";
  if (value.find_first_not_of(kPlain) == std::string::npos) return fmt::format("export {}={}", variable, value);
  return fmt::format("export {}='{}'", variable, fmt::join(Split(value, '\''), R"('\'')"));
}

int ExitStatusOf(const Result<>& outcome) {
  if (outcome.ok()) return 0;
  fmt::print(stderr, "skiff: {}\n", Printable(outcome.error().message));
  return 1;
}

}  // namespace skiff
