#include <CLI/CLI.hpp>
#include <csignal>
#include <cstdio>

#include "api/quantity.h"
#include "backup/client.h"
#include "base/log.h"
#include "base/version.h"
#include "client/kubeconfig.h"
#include "skiff/commands/envtest.h"
#include "skiff/commands/run.h"
#include "skiff/commands/serve.h"
#include "skiff/container_node.h"

namespace skiff {
namespace {

// A flag whose text is read by `parse`, which returns the reason if it cannot be.
CLI::Option* AddParsed(CLI::App& command, const std::string& flag, const std::string& help,
                       const std::function<Result<>(const std::string&)>& parse) {
  const auto read = [flag, parse](const std::string& text) {
    if (const Result<> parsed = parse(text); !parsed.ok()) throw CLI::ValidationError(flag, parsed.error().message);
  };
  return command.add_option_function<std::string>(flag, read, help);
}

template <typename T>
void AddChoice(CLI::App& command, const std::string& flag, T& target,
               const std::vector<std::pair<std::string, T>>& choices, const std::string& help) {
  std::vector<std::string> names;
  names.reserve(choices.size());
  std::string current;
  for (const auto& [name, value] : choices) {
    names.push_back(name);
    if (value == target) current = name;
  }
  AddParsed(command, flag, help,
            [&target, choices, names](const std::string& text) -> Result<> {
              const auto found = std::ranges::find(names, text);
              if (found == names.end())
                return Fail(Reason::kBadRequest, "{:?} is not one of {}", text, fmt::join(names, ", "));
              target = choices[found - names.begin()].second;
              return {};
            })
      ->type_name(fmt::format("{}", fmt::join(names, "|")))
      ->default_str(current);
}

void AddPort(CLI::App& command, const std::string& flag, int& port, const std::string& help) {
  command.add_option(flag, port, help + "; 0 picks a free one")->check(CLI::Range(0, 65535).description(""));
}

void AddFixesFlag(CLI::App& command, Options& options) {
  AddChoice(command, "--fixes", options.fixes, {{"on", true}, {"off", false}}, "off shows Kubernetes' rollout faults");
}

void AddControllerFlags(CLI::App& command, Options& options) {
  command.add_option("--controllers", *options.controllers, "Which controllers run, such as '*,-autoscaler'");
  AddParsed(command, "--autoscaler-period", "How often each autoscaler decides",
            [&](const std::string& text) -> Result<> {
              options.autoscaler_period = SKIFF_TRY(ParseDuration(text));
              if (options.autoscaler_period <= Duration::zero())
                return Fail(Reason::kBadRequest, "must be more than 0s");
              return {};
            })
      ->type_name("DURATION")
      ->default_str(FormatDuration(options.autoscaler_period));
}

void AddContainerHostFlag(CLI::App& command, Options& options) {
  command.add_option("--container-host", options.container_host, "The container engine's socket")
      ->envname("DOCKER_HOST");
}

void AddClusterFlags(CLI::App& command, Options& options) {
  AddControllerFlags(command, options);
  AddChoice(command, "--node", options.node,
            {{"sim", NodeKind::kSimulated}, {"containers", NodeKind::kContainers}, {"none", NodeKind::kNone}},
            "What runs the pods");
  AddContainerHostFlag(command, options);
  AddChoice(command, "--clock", options.manual_clock, {{"real", false}, {"manual", true}},
            "manual stands still until it is advanced");
  command.add_option("--seed", options.seed, "Fixes names and UIDs, and where a manual clock starts");
  command.add_flag("--lockstep", options.lockstep, "Controllers act only inside settle, advance and step");
}

void AddStorageFlags(CLI::App& command, Options& options) {
  AddChoice(command, "--storage", options.storage,
            {{"rocksdb", StorageKind::kRocksDb}, {"memory", StorageKind::kMemory}, {"etcd", StorageKind::kEtcd}},
            "Where objects are kept");
  command.add_option("--etcd-servers", options.etcd_servers, "etcd's client URLs")
      ->delimiter(',')
      ->take_all()
      ->type_name("URL,...");
  command.add_option("--etcd-prefix", options.etcd_prefix, "Where in etcd this cluster's keys lie");
  command.add_option("--etcd-cafile", options.etcd_ca_file, "The authority that signed etcd's certificate");
  command.add_option("--etcd-certfile", options.etcd_cert_file, "A client certificate for etcd");
  command.add_option("--etcd-keyfile", options.etcd_key_file, "That certificate's key");
  AddParsed(command, "--history-size", "Bytes of watch history",
            [&](const std::string& text) -> Result<> {
              const int64_t bytes = SKIFF_TRY(api::WholeValue(text));
              if (bytes <= 0) return Fail(Reason::kBadRequest, "must be a positive size, such as 64Mi");
              options.history_bytes = bytes;
              return {};
            })
      ->type_name("SIZE")
      ->default_str(api::BinaryQuantity(static_cast<int64_t>(options.history_bytes)));
}

void AddServerFlags(CLI::App& command, Options& options) {
  command.add_option("--data-dir", options.data_dir, "The folder for data and credentials; created if missing");
  AddPort(command, "--port", options.port, "For HTTPS");
  AddPort(command, "--grpc-port", options.grpc_port, "For gRPC");
  command.add_option("--bind", options.bind, "The address to listen on");
  command.add_option("--tls-san", options.tls_names, "Further names by which clients reach this server")
      ->delimiter(',')
      ->take_all()
      ->type_name("NAME,...");
  command.add_option("--client-ca-file", options.client_ca_file, "A further authority for client certificates");
  command.add_option("--service-cluster-ip-range", options.service_cluster_ip_range,
                     "Where Services' addresses come from");
  AddStorageFlags(command, options);
  AddFixesFlag(command, options);
}

void AddUiFlags(CLI::App& command, const std::string& port_flag, UiOptions& ui) {
  command.add_option(port_flag, ui.port, "For the dashboard")->check(CLI::Range(0, 65535).description(""));
  command.add_option("--lessons", ui.lessons_dir, "A folder of further lessons")->check(CLI::ExistingDirectory);
}

int Report(const Result<std::string>& line) {
  if (!line.ok()) return ExitStatusOf(line.error());
  fmt::print("{}\n", *line);
  return 0;
}

// Reads the command line, and runs the one command that it names.
class CommandLine {
 public:
  CommandLine() {
    app_.option_defaults()->always_capture_default()->multi_option_policy(CLI::MultiOptionPolicy::TakeLast);
    app_.set_version_flag("--version", fmt::format("skiff {}, serving the Kubernetes 1.34 API", kVersion));
    app_.require_subcommand(0, 1);
    lasting_.data_dir = client::DefaultDataDir();
    lasting_.port = 6443;
    lasting_.grpc_port = 6444;
    throwaway_.storage = StorageKind::kMemory;
    AddClusterCommands();
    AddPartCommands();
    AddToolCommands();
  }

  int Run(int argc, char** argv) {
    // What follows "--" is another program's, and must reach it untouched.
    char** const separator = std::find(argv, argv + argc, std::string_view("--"));
    if (separator != argv + argc) command_.assign(separator + 1, argv + argc);
    try {
      app_.parse(static_cast<int>(separator - argv), argv);
    } catch (const CLI::Success& request) {
      return app_.exit(request);
    } catch (const CLI::Error& error) {
      return Misuse(error.what());
    }
    if (!command_.empty() && !app_.got_subcommand("run")) return Misuse("only run takes a command");
    if (!app_.get_subcommands().empty()) return actions_.at(app_.get_subcommands().front())();
    fmt::print(stderr, "{}", app_.help());
    return kUsageStatus;
  }

 private:
  static constexpr int kUsageStatus = 2;

  static int Misuse(std::string_view what) {
    ExitStatusOf(Fail(Reason::kBadRequest, "{} (see --help)", what));
    return kUsageStatus;
  }

  CLI::App& Add(const std::string& name, const std::string& about, std::function<int()> action) {
    CLI::App& command = *app_.add_subcommand(name, about);
    AddParsed(command, "--log-level", "debug, info, warning, error or off", log::SetLevel)
        ->type_name("LEVEL")
        ->default_str("warning");
    actions_[&command] = std::move(action);
    return command;
  }

  CLI::App& WithKubeconfig(CLI::App& command) {
    command.add_option("--kubeconfig", kubeconfig_, "By default $KUBECONFIG, or else the default data folder's");
    return command;
  }

  void AddClusterCommands() {
    CLI::App& up = Add("up", "Run the API server, the controllers and a node",
                       [this] { return RunUntilSignalled(lasting_, with_ui_ ? std::optional(ui_) : std::nullopt); });
    AddServerFlags(up, lasting_);
    AddClusterFlags(up, lasting_);
    up.add_flag("--ui", with_ui_, "Serve the dashboard too");
    AddUiFlags(up, "--ui-port", ui_);

    CLI::App& down = Add("down", "Stop a cluster and remove its containers; its data stays",
                         [this] { return Report(TakeDown(lasting_)); });
    down.add_option("--data-dir", lasting_.data_dir, "The cluster's data folder");
    down.add_option("--container-host", lasting_.container_host, "The engine's socket, if it has moved");

    CLI::App& run = Add("run", "Run a command with a throwaway cluster: skiff run [FLAGS] -- COMMAND", [this] {
      if (!command_.empty()) return RunWithCluster(throwaway_, command_);
      return Misuse("run needs a command, as in: skiff run -- kubectl get nodes");
    });
    AddServerFlags(run, throwaway_);
    AddClusterFlags(run, throwaway_);
  }

  void AddPartCommands() {
    CLI::App& apiserver = Add("apiserver", "Run the API server alone", [this] {
      lasting_.controllers.reset();
      return RunUntilSignalled(lasting_);
    });
    AddServerFlags(apiserver, lasting_);

    CLI::App& manager = WithKubeconfig(Add("controller-manager", "Run the controllers alone, over gRPC", [this] {
      return RunControllerManager(lasting_, kubeconfig_, leader_elect_);
    }));
    AddControllerFlags(manager, lasting_);
    AddFixesFlag(manager, lasting_);
    AddChoice(manager, "--node", lasting_.node, {{"sim", NodeKind::kSimulated}, {"none", NodeKind::kNone}},
              "What runs the pods");
    manager.add_flag("--leader-elect", leader_elect_, "Act only while holding a Lease; =false acts at once");

    AddUiFlags(
        WithKubeconfig(Add("ui", "Serve the dashboard for a cluster", [this] { return RunUi(kubeconfig_, ui_); })),
        "--port", ui_);
  }

  void AddToolCommands() {
    WithKubeconfig(Add("backup", "Save a running cluster's objects to a file",
                       [this] { return Report(BackUpCluster(kubeconfig_, path_)); }))
        .add_option("FILE", path_)
        ->required();
    WithKubeconfig(Add("restore", "Replace a running cluster's objects with a backup's",
                       [this] { return Report(RestoreCluster(kubeconfig_, path_)); }))
        .add_option("FILE", path_)
        ->required();
    Add("envtest", "Fill a folder with stand-ins for controller-runtime's envtest",
        [this] {
          if (const Result<> installed = InstallEnvtest(path_); !installed.ok()) return ExitStatusOf(installed);
          return Report(ExportLine("KUBEBUILDER_ASSETS", std::filesystem::absolute(path_)));
        })
        .add_option("DIR", path_)
        ->required();
  }

  CLI::App app_{"A Kubernetes control plane in one small process.", "skiff"};
  std::map<const CLI::App*, std::function<int()>> actions_;
  Options lasting_;
  Options throwaway_;
  UiOptions ui_;
  bool with_ui_ = false;
  bool leader_elect_ = true;
  std::string kubeconfig_;
  std::string path_;
  std::vector<std::string> command_;
};

}  // namespace
}  // namespace skiff

int main(int argc, char** argv) {
  std::signal(SIGPIPE, SIG_IGN);
  if (const std::optional<int> status = skiff::RunAsEnvtestProgram(argc, argv)) return *status;
  return skiff::CommandLine().Run(argc, argv);
}
