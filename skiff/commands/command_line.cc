#include "skiff/commands/command_line.h"

#include <algorithm>
#include <cstdio>
#include <map>

#include "base/log.h"
#include "base/version.h"
#include "skiff/commands/backup.h"
#include "skiff/commands/controller_manager.h"
#include "skiff/commands/delete.h"
#include "skiff/commands/down.h"
#include "skiff/commands/envtest.h"
#include "skiff/commands/explore.h"
#include "skiff/commands/flags.h"
#include "skiff/commands/kubeconfig.h"
#include "skiff/commands/logs.h"
#include "skiff/commands/run.h"
#include "skiff/commands/status.h"
#include "skiff/commands/ui.h"
#include "skiff/commands/up.h"

namespace skiff {

int RunCommandLine(int argc, char** argv) {
  if (const std::optional<int> status = RunAsEnvtestProgram(argc, argv)) return *status;

  // What follows "--" is another program's, and must reach it untouched.
  char** const separator = std::find(argv, argv + argc, std::string_view("--"));
  std::vector<std::string> program;
  if (separator != argv + argc) program.assign(separator + 1, argv + argc);

  CLI::App app("A Kubernetes control plane in one small process.", "skiff");
  app.option_defaults()->always_capture_default()->multi_option_policy(CLI::MultiOptionPolicy::TakeLast);
  app.set_version_flag("--version", fmt::format("skiff {}, serving the Kubernetes 1.34 API", kVersion));
  app.require_subcommand(0, 1);
  std::map<const CLI::App*, Command> commands;
  const auto add = [&](const std::string& name, const std::function<Command(CLI::App&)>& declare,
                       const std::string& about) {
    CLI::App& flags = *app.add_subcommand(name, about);
    AddParsed(flags, "--log-level", "debug, info, warning, error or off", log::SetLevel)
        ->type_name("LEVEL")
        ->default_str("warning");
    commands[&flags] = declare(flags);
  };
  const auto run = [&](CLI::App& flags) { return RunCommand(flags, program); };
  add("up", UpCommand, "Run the API server, the controllers and a node");
  add("down", DownCommand, "Stop a cluster and remove its containers; its data stays");
  add("delete", DeleteCommand, "Stop a cluster and remove all of it: data, containers and merged context");
  add("list", ListCommand, "List the clusters");
  add("status", StatusCommand, "Show one cluster; exits with 1 unless it is running");
  add("kubeconfig", KubeconfigCommand, "Print a cluster's kubeconfig, or merge it into yours");
  add("logs", LogsCommand, "Print a cluster's log");
  add("run", run, "Run a command with a throwaway cluster: skiff run [FLAGS] -- COMMAND");
  add("explore", ExploreCommand, "Find the crash and staleness bugs in a controller");
  add("apiserver", ApiServerCommand, "Run the API server alone");
  add("controller-manager", ControllerManagerCommand, "Run the controllers alone, over gRPC");
  add("ui", UiCommand, "Serve the dashboard for a cluster");
  add("backup", BackupCommand, "Save a running cluster's objects to a file");
  add("restore", RestoreCommand, "Replace a running cluster's objects with a backup's");
  add("envtest", EnvtestCommand, "Fill a folder with stand-ins for controller-runtime's envtest");

  try {
    app.parse(static_cast<int>(separator - argv), argv);
  } catch (const CLI::Success& request) {
    return app.exit(request);
  } catch (const CLI::Error& error) {
    return UsageError(error.what());
  }
  if (!program.empty() && !app.got_subcommand("run")) return UsageError("only run takes a command");
  if (!app.get_subcommands().empty()) return commands.at(app.get_subcommands().front())();
  fmt::print(stderr, "{}", app.help());
  return kUsageStatus;
}

}  // namespace skiff
