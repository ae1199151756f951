#include <fmt/ranges.h>
#include <fnmatch.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <csignal>
#include <cstdio>
#include <string>
#include <vector>

#include "base/text.h"
#include "e2e/bench/fairness.h"
#include "e2e/bench/growth.h"
#include "e2e/bench/works.h"

namespace skiff::bench {
namespace {

constexpr const char* kExamples =
    R"(A command after -- launches the cluster. {dir} in it stands for a new folder, where it must write `kubeconfig`.

  skiff-bench run --json skiff.json -- skiff up --data-dir {dir} --port 0 --grpc-port 0
  skiff-bench run --json other.json --kubeconfig FILE --pid 1234,1240
  skiff-bench compare other.json skiff.json
  skiff-bench growth -- skiff up --data-dir {dir} --port 0 --grpc-port 0 --storage memory --clock manual)";

struct Plan {
  BenchOptions options;
  std::vector<std::string> only;
  std::string json_file;
};

void AddPlanFlags(CLI::App& command, std::span<const Work> works, Plan& plan) {
  std::vector<std::string> names;
  for (const Work& work : works) names.emplace_back(work.name);
  BenchOptions& options = plan.options;
  command.option_defaults()->always_capture_default();
  command.add_option("--only", plan.only, "Which works to measure")->delimiter(',')->check(CLI::IsMember(names));
  command.add_option("--json", plan.json_file, "Where to save the figures");
  command.add_option("--size", options.size, "Scales the counts of objects and requests")
      ->check(CLI::Range(1e-4, 100.0));
  command.add_option("--connections", options.connections, "Requests in flight at once")->check(CLI::Range(1, 64));
  command.add_option("--launches", options.launches, "How many starts a median is taken of")
      ->check(CLI::Range(1, 1000));
  CLI::Option* grpc = command.add_flag("--grpc", options.grpc, "Send the load to a skiff over gRPC");
  command.add_flag("--protobuf", options.protobuf, "Send the load as client-go does: protobuf over HTTP/2")
      ->excludes(grpc);
  command.add_option("--pid", options.processes.roots, "Processes to count as the server, with their children")
      ->delimiter(',');
  command.add_option("--ignore", options.processes.ignored, "Leave out processes whose names start so")->delimiter(',');
  command.footer(kExamples);
}

Result<> MeasureAll(Bench& bench, std::span<const Work> works, const std::vector<std::string>& only) {
  for (const Work& work : works) {
    if (!only.empty() && !Contains(only, work.name)) continue;
    if (work.launches && bench.options().command.empty()) {
      fmt::print(stderr, "Skipping \"{}\", which needs a command that launches the cluster\n", work.name);
      continue;
    }
    if (!work.launches) SKIFF_TRY(bench.Attach());
    if (const Result<> done = work.run(bench); !done.ok()) return Within(work.name, done.error());
  }
  return bench.figures().empty() ? Fail(Reason::kBadRequest, "nothing could be measured (see --help)") : Result<>();
}

// Figures from before a failure are still shown and saved.
Result<> RunPlan(const Plan& plan, std::span<const Work> works) {
  if (!plan.options.command.empty() && !plan.options.kubeconfig.empty()) {
    return Fail(Reason::kBadRequest, "give either --kubeconfig or a command, not both");
  }
  for (const pid_t pid : plan.options.processes.roots) {
    if (pid <= 0 || UsageOf({{pid}}).resident_mib == 0)
      return Fail(Reason::kBadRequest, "--pid: there is no process {}", pid);
  }
  Bench bench(plan.options);
  Result<> outcome;
  Loop().Spawn([&] {
    outcome = MeasureAll(bench, works, plan.only);
    bench.Release();
  });
  if (bench.figures().empty()) return outcome;
  fmt::print("{}", FiguresTable(bench.figures()));
  if (!plan.json_file.empty()) SKIFF_TRY(WritePrivateFile(plan.json_file, FiguresToJson(bench.figures())));
  return outcome;
}

bool IsAmong(const std::vector<std::string>& patterns, const std::string& name) {
  return std::ranges::any_of(
      patterns, [&](const std::string& pattern) { return fnmatch(pattern.c_str(), name.c_str(), 0) == 0; });
}

CLI::App& AddGrowthCommand(CLI::App& app, Plan& plan) {
  CLI::App& command = *app.add_subcommand("growth", "Measure a skiff's verbs and controllers at N and at 10 N items");
  std::vector<std::string> names;
  for (const GrowthWork& work : GrowthWorks()) names.emplace_back(work.name);
  const auto check = [names](const std::string& pattern) {
    const bool known = std::ranges::any_of(names, [&](const std::string& name) { return IsAmong({pattern}, name); });
    return known ? "" : fmt::format("no work is called {:?}", pattern);
  };
  command
      .add_option("--only", plan.only,
                  fmt::format("Which works to measure, where * stands for anything: {}", fmt::join(names, ", ")))
      ->delimiter(',')
      ->check(check);
  command.add_option("--size", plan.options.size, "Scales N")->check(CLI::Range(1e-4, 100.0));
  command.footer(kExamples);
  return command;
}

// Prints each row when it has been measured. A work that fails or grows too fast does not stop the rest.
Result<> RunGrowth(const Plan& plan) {
  if (plan.options.command.empty()) return Fail(Reason::kBadRequest, "growth needs a command that launches a skiff");
  Bench bench(plan.options);
  std::vector<std::string_view> faulty;
  fmt::print("{}", GrowthHeader());
  Loop().Spawn([&] {
    for (const GrowthWork& work : GrowthWorks()) {
      if (!plan.only.empty() && !IsAmong(plan.only, std::string(work.name))) continue;
      const Result<Growth> growth = MeasureGrowth(bench, work);
      if (growth.ok()) fmt::print("{}", GrowthRow(*growth));
      if (!growth.ok()) fmt::print(stderr, "{}: {}\n", work.name, Printable(growth.error().message));
      if (!growth.ok() || growth->exceeds()) faulty.push_back(work.name);
      std::fflush(stdout);
    }
    bench.Release();
  });
  if (faulty.empty()) return {};
  return Fail(Reason::kUnknown, "these failed, or grew by more than {} times an item: {}", kAllowedGrowth,
              fmt::join(faulty, ", "));
}

Result<Figures> LoadFigures(const std::string& file) {
  Result<Figures> figures = FiguresFromJson(SKIFF_TRY(ReadFile(file)));
  if (!figures.ok()) return Within(file, figures.error());
  return figures;
}

Result<> Compare(const std::string& baseline_file, const std::string& candidate_file) {
  const Figures baseline = SKIFF_TRY(LoadFigures(baseline_file));
  fmt::print("{}", RatioTable(baseline, SKIFF_TRY(LoadFigures(candidate_file))));
  return {};
}

int Main(int argc, char** argv) {
  CLI::App app("Measures a Kubernetes control plane.", "skiff-bench");
  app.require_subcommand(1)->footer(kExamples);
  Plan plan;
  CLI::App& run = *app.add_subcommand("run", "Measure any cluster: start-up, requests, watches and a rollout");
  AddPlanFlags(run, ComparedWorks(), plan);
  run.add_option("--kubeconfig", plan.options.kubeconfig, "A running cluster; by default $KUBECONFIG");
  run.add_flag("--stand-in-node", plan.options.stand_in_node, "Be the kubelet of a cluster that has none");
  CLI::App& scale = *app.add_subcommand("scale", "Measure skiff alone: size, restarts, churn and the test controls");
  AddPlanFlags(scale, SkiffWorks(), plan);
  CLI::App& fairness = *app.add_subcommand("fairness", "Measure a client's latency while another floods a skiff");
  AddPlanFlags(fairness, FairnessWorks(), plan);
  const CLI::App& growth = AddGrowthCommand(app, plan);
  std::string baseline;
  std::string candidate;
  CLI::App& compare = *app.add_subcommand("compare", "Print how many times better one saved run is than another");
  compare.add_option("baseline", baseline)->required();
  compare.add_option("candidate", candidate)->required();

  char** const separator = std::find(argv, argv + argc, std::string_view("--"));
  if (separator != argv + argc) plan.options.command.assign(separator + 1, argv + argc);
  CLI11_PARSE(app, static_cast<int>(separator - argv), argv);

  const std::span<const Work> works = run ? ComparedWorks() : fairness ? FairnessWorks() : SkiffWorks();
  const Result<> outcome = compare ? Compare(baseline, candidate) : growth ? RunGrowth(plan) : RunPlan(plan, works);
  if (!outcome.ok()) fmt::print(stderr, "skiff-bench: {}\n", Printable(outcome.error().message));
  return outcome.ok() ? 0 : 1;
}

}  // namespace
}  // namespace skiff::bench

int main(int argc, char** argv) {
  std::signal(SIGPIPE, SIG_IGN);
  return skiff::bench::Main(argc, argv);
}
