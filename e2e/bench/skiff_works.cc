#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <future>
#include <string>
#include <vector>

#include "base/text.h"
#include "e2e/bench/manifests.h"
#include "e2e/bench/works.h"
#include "e2e/harness/cluster.h"

namespace skiff::bench {
namespace {

std::string NumberedDeployment(size_t index) { return fmt::format("web-{}", index); }

Result<> Deploy(Bench& bench, const std::string& place, size_t deployments, size_t replicas) {
  SKIFF_TRY(bench.SendMany(deployments, bench.options().connections, [&](size_t index) {
    return Creation(kDeployments, place, DeploymentManifest(NumberedDeployment(index), replicas));
  }));
  return bench.https().AwaitRollouts(place, deployments);
}

Result<> Settle(Bench& bench) { return bench.https().Control("POST", "settle"); }

Result<> Advance(Bench& bench, std::string_view by) {
  return bench.https().Control("POST", "clock/advance", fmt::format(R"({{"by":"{}"}})", by));
}

// Fills a new cluster and restarts it. Figures for each pod leave out what an empty cluster takes.
Result<Figures> MeasureOneSize(Bench& bench, size_t deployments, size_t replicas) {
  constexpr size_t kDeploymentsPerNode = 100;
  const size_t nodes = std::max<size_t>(deployments / kDeploymentsPerNode, 1);
  bench.Begin(fmt::format("{} Deployments of {} replicas on {} nodes", deployments, replicas, nodes));
  const double empty_seconds = SKIFF_TRY(bench.LaunchAnew([&] { return Settle(bench); }));
  const double empty_mib = bench.usage().resident_mib;
  SKIFF_TRY(bench.SendMany(nodes - 1, bench.options().connections, [](size_t index) {
    return Creation(kNodes, "", SimulatedNodeManifest(fmt::format("added-{}", index)));
  }));
  const Cost cost = SKIFF_TRY(bench.Measure([&] { return Deploy(bench, "default", deployments, replicas); }));
  bench.Report("wall time", cost.wall_seconds, "s");
  bench.Report("memory", cost.resident_mib, "MiB");
  const double restart_seconds = SKIFF_TRY(bench.Restart([&] { return Settle(bench); }));
  const double restart_mib = bench.usage().resident_mib;
  SKIFF_TRY(bench.https().AwaitRollouts("default", deployments));
  bench.Report("restart until settled", restart_seconds, "s");
  bench.Report("memory after restart", restart_mib, "MiB");

  const auto pods = static_cast<double>(deployments * replicas);
  Figures per_pod = {{"", "time per pod", cost.wall_seconds * 1e6 / pods, "us"},
                     {"", "CPU per pod", cost.cpu_seconds * 1e6 / pods, "us"},
                     {"", "memory per pod", (cost.resident_mib - empty_mib) * 1024 / pods, "KiB"},
                     {"", "restart time per pod", (restart_seconds - empty_seconds) * 1e6 / pods, "us"},
                     {"", "memory per pod after restart", (restart_mib - empty_mib) * 1024 / pods, "KiB"}};
  for (const Figure& figure : per_pod) bench.Report(figure.measure, figure.value, figure.unit);
  bench.Release();
  return per_pod;
}

void ReportGrowth(Bench& bench, const Figures& tenth, const Figures& whole) {
  for (size_t i = 0; i < whole.size(); ++i) {
    if (tenth[i].value > 0)
      bench.Report(whole[i].measure + ", over that at a tenth", whole[i].value / tenth[i].value, "times");
  }
}

Result<> MeasureManyDeployments(Bench& bench) {
  const Figures tenth = SKIFF_TRY(MeasureOneSize(bench, bench.Sized(1000), 10));
  ReportGrowth(bench, tenth, SKIFF_TRY(MeasureOneSize(bench, bench.Sized(1000) * 10, 10)));
  return {};
}

Result<> MeasureOneDeployment(Bench& bench) {
  const Figures tenth = SKIFF_TRY(MeasureOneSize(bench, 1, bench.Sized(1000)));
  ReportGrowth(bench, tenth, SKIFF_TRY(MeasureOneSize(bench, 1, bench.Sized(1000) * 10)));
  return {};
}

// Events last an hour, so the first fills the cluster and the later ones should add nothing. Peaks are compared, since
// the disk's use rises and falls with compaction.
Result<> MeasureChurn(Bench& bench) {
  constexpr size_t kHours = 3;
  const size_t deployments = bench.Sized(20);
  const size_t replicas = std::min<size_t>(10, bench.Sized(200));
  bench.Begin(fmt::format("Churn: {} Deployments of {} replicas, each rolled every minute", deployments, replicas));
  SKIFF_TRY(bench.LaunchAnew([&] { return Deploy(bench, "default", deployments, replicas); }));
  for (size_t hour = 0; hour < kHours; ++hour) {
    double memory_mib = 0;
    double disk_mib = 0;
    for (size_t minute = hour * 60; minute < (hour + 1) * 60; ++minute) {
      SKIFF_TRY(bench.SendMany(deployments, bench.options().connections, [&](size_t index) {
        return ImageChange("default", NumberedDeployment(index), minute + 2);
      }));
      SKIFF_TRY(Advance(bench, "1m"));
      bench.Progress(minute + 1, kHours * 60);
      memory_mib = std::max(memory_mib, bench.usage().resident_mib);
      disk_mib = std::max(disk_mib, bench.disk_mib());
    }
    bench.Report(fmt::format("peak memory in hour {}", hour + 1), memory_mib, "MiB");
    bench.Report(fmt::format("peak disk in hour {}", hour + 1), disk_mib, "MiB");
  }
  bench.Release();
  return {};
}

Result<int64_t> RevisionOf(Bench& bench) {
  const api::Json list = SKIFF_TRY(bench.https().Fetch({client::Verb::kList, kNamespaces}));
  return ParseInteger(api::TextAt(list, "metadata.resourceVersion")).value_or(0);
}

Result<> ReportAdvance(Bench& bench, std::string_view what, size_t hours) {
  const int64_t before = SKIFF_TRY(RevisionOf(bench));
  const Cost cost = SKIFF_TRY(bench.Measure([&] { return Advance(bench, fmt::format("{}h", hours)); }));
  const auto writes = static_cast<double>(SKIFF_TRY(RevisionOf(bench)) - before);
  const std::string stretch = fmt::format("{} h {}", hours, what);
  bench.Report(stretch + ": wall time", cost.wall_seconds * 1e3, "ms");
  bench.Report(stretch + ": writes", writes, "");
  if (writes > 0) bench.Report(stretch + ": CPU per write", cost.cpu_seconds * 1e6 / writes, "us");
  return {};
}

// The same cost for each write over a short stretch and a long one, and next to none for a stretch without any.
Result<> MeasureAdvance(Bench& bench) {
  const size_t count = bench.Sized(100);
  const size_t week = std::min<size_t>(7 * 24, bench.Sized(1000));
  bench.Begin(fmt::format("Advance over {0} autoscaled Deployments and {0} hourly CronJobs", count));
  const std::string place = "default";
  const auto create_each = [&](const api::ResourceId& resource, const auto& manifest) {
    return bench.SendMany(count, bench.options().connections, [&](size_t index) {
      return Creation(resource, place, manifest(NumberedDeployment(index), index));
    });
  };
  SKIFF_TRY(bench.LaunchAnew([&] { return Deploy(bench, place, count, 1); }));
  SKIFF_TRY(create_each(kServices, [](const std::string& name, size_t) { return LoadedService(name, "200m"); }));
  SKIFF_TRY(create_each(kAutoscalers, [](const std::string& name, size_t) { return AutoscalerManifest(name); }));
  SKIFF_TRY(ReportAdvance(bench, "of scaling up", 2));
  const api::Json first =
      SKIFF_TRY(bench.https().Fetch({client::Verb::kGet, kDeployments, place, NumberedDeployment(0)}));
  if (api::IntegerAt(first, "spec.replicas") == 1) return Fail(Reason::kInternalError, "the autoscaler did not act");
  SKIFF_TRY(ReportAdvance(bench, "at rest", week));
  SKIFF_TRY(
      create_each(kCronJobs, [](const std::string& name, size_t index) { return HourlyCronJob(name, index % 60); }));
  SKIFF_TRY(ReportAdvance(bench, "of the first Jobs", week / 10 + 1));
  SKIFF_TRY(ReportAdvance(bench, "of Jobs", week));
  bench.Release();
  return {};
}

Result<> RunEmptyProcess() {
  std::string program = "true";
  char* const arguments[] = {program.data(), nullptr};
  pid_t child = 0;
  errno = posix_spawnp(&child, program.c_str(), nullptr, nullptr, arguments, environ);
  if (errno != 0 || waitpid(child, nullptr, 0) < 0) return SystemError("cannot run true");
  return {};
}

Result<> RunHarnessCluster() {
  harness::Cluster cluster;
  SKIFF_TRY(cluster.Apply(DeploymentManifest("web", 1)));
  SKIFF_TRY(cluster.controls().Settle());
  if (SKIFF_TRY(cluster.deployments().Get("web")).status().available_replicas() == 1) return {};
  return Fail(Reason::kInternalError, "the Deployment did not become available");
}

// In turns, so that both meet the same machine. On a thread that has no loop, as a test's has not.
Result<> MeasureHarness(Bench& bench) {
  bench.Begin("A harness cluster with one Deployment available, from its start to its end");
  std::vector<double> clusters;
  std::vector<double> processes;
  const auto take_turns = [&]() -> Result<> {
    while (clusters.size() < bench.Sized(200)) {
      for (const auto& [run, seconds] : {std::pair(&RunHarnessCluster, &clusters), {&RunEmptyProcess, &processes}}) {
        const Deadline start = After({});
        SKIFF_TRY(run());
        seconds->push_back(SecondsSince(start));
      }
    }
    return {};
  };
  SKIFF_TRY(std::async(std::launch::async, take_turns).get());
  bench.Report("wall time", Percentile(clusters, 0.5) * 1e3, "ms");
  bench.Report("an empty process", Percentile(processes, 0.5) * 1e3, "ms");
  bench.Report("wall time, over that", Percentile(clusters, 0.5) / Percentile(processes, 0.5), "times");
  return {};
}

Result<> MeasureRestore(Bench& bench) {
  constexpr size_t kChanges = 100;
  bench.Begin("Restore a snapshot after 100 changes");
  const double new_cluster_seconds = SKIFF_TRY(TimeToFirstReplica(bench));
  SKIFF_TRY(bench.https().Control("PUT", "snapshots/bench"));
  std::vector<double> seconds;
  while (seconds.size() < bench.options().launches) {
    SKIFF_TRY(bench.MakePods("default", kChanges));
    const Cost cost =
        SKIFF_TRY(bench.Measure([&] { return bench.https().Control("POST", "snapshots/bench/restore"); }));
    seconds.push_back(cost.wall_seconds);
  }
  bench.Report("wall time", Percentile(seconds, 0.5) * 1e3, "ms");
  bench.Report("a new cluster in the same state", new_cluster_seconds * 1e3, "ms");
  bench.Release();
  return {};
}

constexpr Work kSkiffWorks[] = {
    {"many-deployments", MeasureManyDeployments, true},
    {"one-deployment", MeasureOneDeployment, true},
    {"churn", MeasureChurn, true},
    {"advance", MeasureAdvance, true},
    {"restore", MeasureRestore, true},
    {"harness", MeasureHarness, true},
};

}  // namespace

std::span<const Work> SkiffWorks() { return kSkiffWorks; }

}  // namespace skiff::bench
