#include "skiff/commands/explore.h"

#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <fstream>
#include <thread>

#include "base/shell.h"
#include "explore/explore.h"
#include "skiff/commands/flags.h"
#include "skiff/control_plane.h"

namespace skiff {
namespace {

constexpr int kCouldNotExplore = 2;

struct ExploreFlags {
  explore::Options exploration;
  Options cluster{.storage = StorageKind::kMemory};
  std::string json_file;
  std::string junit_file;
};

class ExploredCluster : public explore::Cluster {
 public:
  explicit ExploredCluster(std::unique_ptr<ControlPlane> plane) : plane_(std::move(plane)) {}

  apiserver::Registry& registry() override { return *plane_->registry(); }
  client::Controls& controls() override { return plane_->controls(); }
  std::filesystem::path kubeconfig() override { return plane_->kubeconfig(); }
  Result<std::filesystem::path> KubeconfigFor(const std::string& user) override { return plane_->KubeconfigFor(user); }

 private:
  const std::unique_ptr<ControlPlane> plane_;
};

std::atomic<int> interrupting_signal = 0;

void NoteInterruptions() {
  for (const int number : {SIGINT, SIGTERM, SIGHUP}) {
    const auto inherited = std::signal(number, [](int received) { interrupting_signal = received; });
    if (number == SIGHUP && inherited == SIG_IGN) std::signal(number, SIG_IGN);  // Under nohup.
  }
}

Result<std::set<explore::Fault>> ParseFaults(std::string_view names) {
  std::set<explore::Fault> faults;
  for (const std::string_view name : Split(names, ',')) {
    const auto* found = std::ranges::find(explore::kFaultNames, Trim(name));
    if (found == explore::kFaultNames.end()) {
      return Fail(Reason::kBadRequest, "{:?} is not one of {}", name, fmt::join(explore::kFaultNames, ", "));
    }
    faults.insert(static_cast<explore::Fault>(found - explore::kFaultNames.begin()));
  }
  if (faults.empty()) return Fail(Reason::kBadRequest, "name some of {}", fmt::join(explore::kFaultNames, ", "));
  return faults;
}

CLI::Option* AddSpanFlag(CLI::App& flags, const std::string& name, Duration& span, const std::string& help) {
  const auto parse = [&span](const std::string& text) -> Result<> {
    span = SKIFF_TRY(ParseDuration(text));
    if (span > Duration::zero() && span <= std::chrono::hours(24)) return {};
    return Fail(Reason::kBadRequest, "must be more than 0s and at most 24h, not {}", text);
  };
  return AddParsed(flags, name, help, parse)->type_name("DURATION")->default_str(FormatDuration(span));
}

// Refused at once, rather than after the exploration.
void AddReportFlag(CLI::App& flags, const std::string& name, std::string& file, const std::string& help) {
  AddParsed(flags, name, help, [&file](const std::string& text) -> Result<> {
    file = text;
    const std::filesystem::path folder = std::filesystem::path(file).parent_path() / ".";
    if (std::error_code unknown; std::filesystem::is_directory(file, unknown)) {
      return Fail(Reason::kBadRequest, "{} is a folder", file);
    }
    if (access(file.c_str(), W_OK) == 0 || (errno == ENOENT && access(folder.c_str(), W_OK) == 0)) return {};
    return SystemError("cannot write " + file);
  })->type_name("FILE");
}

// The command line as it was given, without the flags that choose plans and reports.
std::string CommandForReplay(const CLI::App& flags) {
  constexpr std::string_view kLeftOut[] = {"--faults", "--replay", "--json", "--junit"};
  std::string command = ShellWord(program_invocation_name) + " explore";
  for (const CLI::Option* flag : flags.get_options()) {
    if (flag->results().empty() || Contains(kLeftOut, flag->get_name())) continue;
    const std::string& value = flag->results().back();
    command += fmt::format(" {}{}{}", flag->get_name(), value.starts_with('-') ? '=' : ' ', ShellWord(value));
  }
  return command;
}

void ShowProgress(std::string_view line) { fmt::print(stderr, "\r\x1b[K{}", line); }

void NarrateReplay(std::string_view source, std::string_view line) {
  static const Deadline began = After({});
  const std::chrono::duration<double> time = After({}) - began;
  Announce(fmt::format("{:7.3f}  {:10}  {}", time.count(), source, Printable(WellFormed(line))));
}

Result<> WriteReport(const std::string& file, const std::string& text) {
  if (file.empty() || (std::ofstream(file) << text).flush()) return {};
  return SystemError("cannot write " + file);
}

Result<int> ExploreAndReport(const ExploreFlags& flags) {
  const Result<explore::Report> report = explore::Explore(flags.exploration);
  if (flags.exploration.progress) ShowProgress("");
  if (!report.ok()) return report.error();
  fmt::print("{}{}", flags.exploration.replay.empty() ? "" : "\n", explore::ReportText(*report));
  SKIFF_TRY(WriteReport(flags.json_file, explore::ReportJson(*report)));
  SKIFF_TRY(WriteReport(flags.junit_file, explore::ReportJunit(*report)));
  return report->findings() == 0 ? 0 : 1;
}

int RunExplore(const CLI::App& given, ExploreFlags& flags) {
  explore::Options& options = flags.exploration;
  options.command = CommandForReplay(given);
  options.narrate = NarrateReplay;
  if (isatty(STDERR_FILENO) != 0 && options.replay.empty()) options.progress = ShowProgress;
  if (given.count("--timeout") == 0) {
    options.settings.timeout = std::max<Duration>(6 * options.settings.patience, std::chrono::seconds(20));
  }
  options.settings.interruption = &interrupting_signal;
  options.settings.start_cluster = [&]() -> Result<std::unique_ptr<explore::Cluster>> {
    std::unique_ptr<ControlPlane> plane = SKIFF_TRY(ControlPlane::Start(flags.cluster));
    return std::make_unique<ExploredCluster>(std::move(plane));
  };
  NoteInterruptions();

  const Result<int> status = ExploreAndReport(flags);
  if (!status.ok()) {
    fmt::print(stderr, "skiff: {}\n",
               interrupting_signal != 0 ? "interrupted" : explore::PrintableLines(status.error().message));
  }
  return interrupting_signal != 0 ? 128 + interrupting_signal : status.value_or(kCouldNotExplore);
}

}  // namespace

Command ExploreCommand(CLI::App& flags) {
  const auto chosen = std::make_shared<ExploreFlags>();
  explore::Options& options = chosen->exploration;
  explore::Settings& settings = options.settings;
  flags.add_option("--setup", settings.setup, "Runs first, to its end: installs CRDs and the like")->type_name("CMD");
  flags.add_option("--controller", settings.controller, "Any program that reads KUBECONFIG. Faults strike only this")
      ->type_name("CMD")
      ->required();
  flags.add_option("--workload", settings.workload, "Does what a user does, once the controller is up")
      ->type_name("CMD")
      ->required();
  AddParsed(flags, "--faults", "Which to inject, with commas; by default all",
            [&options](const std::string& names) -> Result<> {
              options.faults = SKIFF_TRY(ParseFaults(names));
              return {};
            })
      ->type_name(fmt::format("{}", fmt::join(explore::kFaultNames, "|")));
  options.jobs = std::max(std::thread::hardware_concurrency(), 1U);
  flags.add_option("--jobs", options.jobs, "Plans at once. A controller that binds fixed ports needs 1")
      ->check(CLI::Range(1, 256).description(""));
  AddSpanFlag(flags, "--patience", settings.patience,
              "How long the controller may take to open a watch, or to recover");
  AddSpanFlag(flags, "--timeout", settings.timeout,
              "How long the setup or the workload may take; six times the patience");
  AddSpanFlag(flags, "--linger", options.linger, "How long the first run waits for a further write, as from a timer");
  flags.add_option("--replay", options.replay, "One plan, with the controller's output and every request")
      ->type_name("PLAN")
      ->check([](const std::string& name) { return std::string(name.empty() ? "name a plan" : ""); });
  AddReportFlag(flags, "--json", chosen->json_file, "Write the report as JSON");
  AddReportFlag(flags, "--junit", chosen->junit_file, "Write the report as JUnit XML");
  AddControllerFlags(flags, chosen->cluster);
  return [chosen, &flags] { return RunExplore(flags, *chosen); };
}

}  // namespace skiff
