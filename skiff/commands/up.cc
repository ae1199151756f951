#include "skiff/commands/up.h"

#include <unistd.h>

#include <tuple>

#include "base/environment.h"
#include "base/log.h"
#include "base/log_file.h"
#include "base/version.h"
#include "client/data_dir_state.h"
#include "client/kubeconfig.h"
#include "lessons/hold.h"
#include "skiff/clusters/merge.h"
#include "skiff/clusters/ports.h"
#include "skiff/clusters/remove.h"
#include "skiff/commands/detach.h"
#include "skiff/commands/flags.h"
#include "skiff/commands/kept_flags.h"
#include "skiff/commands/signals.h"
#include "skiff/control_plane.h"
#include "skiff/data_dir.h"

namespace skiff {
namespace {

// Of each of the log's two files.
constexpr size_t kMaxLogFileBytes = 4 << 20;

// A control plane with its dashboard, which stops first.
struct ServedCluster {
  std::unique_ptr<ControlPlane> plane;
  std::unique_ptr<dashboard::Server> page;
};

Result<ServedCluster> StartServing(Options options, const std::optional<UiOptions>& ui) {
  ServedCluster served;
  served.plane = SKIFF_TRY(ControlPlane::Start(std::move(options)));
  Announce(ExportLine("KUBECONFIG", served.plane->kubeconfig()));
  // If this fails, the next lesson that is started tries again.
  std::ignore = lessons::ClearUpAbandonedLessons(served.plane->client(), served.plane->controls());
  if (ui) served.page = SKIFF_TRY(StartUi(served.plane->kubeconfig(), *ui));
  return served;
}

// One run of `skiff up` or `skiff apiserver`, in a data folder that the other commands can ask about.
class ClusterRun {
 public:
  explicit ClusterRun(CLI::App& flags) : flags_(flags) { AddServerFlags(flags, options_); }

  void LeaveOutControllers() { options_.controllers.reset(); }

  void AddFlagsOfUp() {
    AddClusterFlags(flags_, options_);
    flags_.get_option("--container-host")->envname("");  // A flag that was kept comes before the variable.
    flags_.add_flag("--ui", with_ui_, "Serve the dashboard too");
    AddUiFlags(flags_, "--ui-port", ui_);
    AddNameFlag(flags_, name_, "A cluster with its own folder and free ports, which keeps its flags");
    flags_.add_flag("-d,--detach", detach_, "Return once it serves, and leave it running");
  }

  int Run() {
    if (options_.data_dir.empty() && detach_) return UsageError("--detach needs a data folder");
    if (!detach_) return ExitStatusOf(Serve(nullptr));
    return RunDetached([this](const ReleaseCaller& release) { return ExitStatusOf(Serve(release)); });
  }

 private:
  bool named() const { return !cluster_.name.empty(); }

  Result<> Serve(const ReleaseCaller& release) {
    const BlockedSignals stop;
    if (!name_.empty()) {
      cluster_ = clusters::ClusterNamed(name_);
    } else if (!options_.data_dir.empty()) {
      cluster_ = clusters::ClusterIn(options_.data_dir);
    }
    options_.data_dir = cluster_.folder;
    options_.name = cluster_.name;
    std::error_code ignored;
    const bool is_new = named() && !std::filesystem::exists(cluster_.folder, ignored);
    const Result<ServedCluster> served = Start(release);
    if (!served.ok()) {
      if (is_new) RemoveUnlessItHasServed();
      return served.error();
    }
    log::NoteInFile(fmt::format("stopping on signal {}", stop.Wait().si_signo));
    return {};
  }

  Result<ServedCluster> Start(const ReleaseCaller& release) {
    if (named()) SKIFF_TRY(RecallFlags());
    if (const std::string engine(EnvironmentText("DOCKER_HOST"));
        options_.node == NodeKind::kContainers && !engine.empty())
      SKIFF_TRY(ApplyKeptFlags(flags_, {{"--container-host", {engine}}}));
    if (named()) SKIFF_TRY(ChoosePorts());

    Result<ServedCluster> served = StartServing(options_, with_ui_ ? std::optional(ui_) : std::nullopt);
    if (!served.ok()) return named() ? Explained(served.error()) : served.error();
    cluster_.folder = served->plane->kubeconfig().parent_path();  // It may be a temporary one.
    const std::string address = SKIFF_TRY(client::LoadKubeconfig(cluster_.kubeconfig())).server;
    SKIFF_TRY(WriteDown(address, served->page ? served->page->url() : ""));
    if (const Result<> refreshed = clusters::RefreshMergedKubeconfigs(cluster_); !refreshed.ok())
      log::Warning("the merged context may be out of date: {}", refreshed.error().message);
    SKIFF_TRY(log::CopyToFile(cluster_.log(), kMaxLogFileBytes,
                              release ? log::StandardError::kRedirected : log::StandardError::kKept));
    log::NoteInFile(fmt::format("skiff {} serves at {}, as process {}", kVersion, address, getpid()));
    if (release) SKIFF_TRY(release());
    return served;
  }

  Result<> RecallFlags() {
    SKIFF_TRY(NameMustBeFree());
    const clusters::Record record = SKIFF_TRY(clusters::ReadRecord(cluster_));
    const Result<> applied = ApplyKeptFlags(flags_, record.flags);
    return applied.ok() ? applied : Within(cluster_.record().string(), applied.error());
  }

  Result<> NameMustBeFree() const {
    if (client::IsDataDirHeld(cluster_.folder)) {
      return Fail(Reason::kAlreadyExists,
                  "the name {} is taken: that cluster is already running. `skiff down {}` stops it", cluster_.name,
                  cluster_.Flag());
    }
    // `skiff delete` would remove the whole folder.
    std::error_code missing;
    if (std::filesystem::is_empty(cluster_.folder, missing) || missing ||
        std::filesystem::exists(cluster_.folder / client::kLockFileName, missing))
      return {};
    return Fail(Reason::kAlreadyExists, "the name {} is taken by {}, which is not skiff's", cluster_.name,
                cluster_.folder.string());
  }

  std::map<std::string, int*> Ports() {
    std::map<std::string, int*> ports{{"--port", &options_.port}, {"--grpc-port", &options_.grpc_port}};
    if (with_ui_) ports["--ui-port"] = ui_.port ? &*ui_.port : &ui_.port.emplace();
    return ports;
  }

  Result<> ChoosePorts() {
    std::vector<int*> ports;
    for (const auto& [flag, port] : Ports()) {
      if (flags_.count(flag) == 0) *port = 0;
      ports.push_back(port);
    }
    return clusters::ChooseLastingPorts(options_.bind, ports);
  }

  Error Explained(Error error) {
    if (const Result<> name = NameMustBeFree(); !name.ok()) return name.error();
    for (const auto& [flag, port] : Ports()) {
      if (error.message.find(fmt::format(":{}: ", *port)) == std::string::npos) continue;
      error.message +=
          fmt::format(". Free that port, or move the cluster with `skiff up {} {} 0`", cluster_.Flag(), flag);
    }
    return error;
  }

  Result<> WriteDown(const std::string& address, const std::string& dashboard) {
    clusters::Record record = SKIFF_TRY(clusters::ReadRecord(cluster_));
    const bool has_node = options_.controllers && options_.node != NodeKind::kNone;
    record.node = !has_node ? "none" : options_.node == NodeKind::kContainers ? "containers" : "sim";
    record.address = address;
    record.dashboard = dashboard;
    if (named()) {
      record.flags = FlagsToKeep(flags_);
      for (const auto& [flag, port] : Ports()) record.flags[flag] = {std::to_string(*port)};
    }
    return clusters::WriteRecord(cluster_, record);
  }

  // So that a first start that fails leaves the name as it was. Another `skiff up` may have done better meanwhile.
  void RemoveUnlessItHasServed() const {
    std::error_code ignored;
    if (!std::filesystem::exists(cluster_.folder, ignored)) return;
    const Result<std::unique_ptr<DataDir>> held = DataDir::Lock(cluster_.folder);
    if (!held.ok() || std::filesystem::exists(cluster_.record(), ignored)) return;
    if (const Result<> removed = clusters::RemoveData(cluster_); !removed.ok())
      log::Warning("{}", removed.error().message);
  }

  CLI::App& flags_;
  Options options_ = LastingOptions();
  std::string name_;
  bool detach_ = false;
  bool with_ui_ = false;
  UiOptions ui_;
  clusters::Cluster cluster_;
};

}  // namespace

Command UpCommand(CLI::App& flags) {
  const auto run = std::make_shared<ClusterRun>(flags);
  run->AddFlagsOfUp();
  return [=] { return run->Run(); };
}

Command ApiServerCommand(CLI::App& flags) {
  const auto run = std::make_shared<ClusterRun>(flags);
  run->LeaveOutControllers();
  return [=] { return run->Run(); };
}

int RunUntilSignalled(Options options, const std::optional<UiOptions>& ui) {
  const BlockedSignals stop;
  const Result<ServedCluster> served = StartServing(std::move(options), ui);
  if (!served.ok()) return ExitStatusOf(served.error());
  stop.Wait();
  return 0;
}

}  // namespace skiff
