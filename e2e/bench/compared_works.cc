#include <chrono>
#include <utility>
#include <vector>

#include "e2e/bench/manifests.h"
#include "e2e/bench/works.h"

namespace skiff::bench {
namespace {

constexpr size_t kPodsListed = 5000;

Result<> MeasureStart(Bench& bench) {
  bench.Begin("Exec to one available replica");
  const double seconds = SKIFF_TRY(TimeToFirstReplica(bench));
  bench.Report("wall time", seconds * 1e3, "ms");
  return {};
}

Result<> MeasureIdle(Bench& bench) {
  bench.Begin("Idle");
  const Cost cost = SKIFF_TRY(bench.Measure([&] {
    SleepUntil(After(std::chrono::milliseconds(bench.Sized(3000))));
    return Result<>();
  }));
  if (cost.resident_mib == 0) return {};
  bench.Report("memory", cost.resident_mib, "MiB");
  bench.Report("CPU per second", cost.cpu_seconds * 1e3 / cost.wall_seconds, "ms");
  return {};
}

Result<> MeasureRequests(Bench& bench, const std::function<Result<std::vector<double>>()>& send) {
  std::vector<double> latencies;
  const Cost cost = SKIFF_TRY(bench.Measure([&]() -> Result<> {
    latencies = SKIFF_TRY(send());
    return {};
  }));
  bench.ReportCost(cost, latencies.size(), "request");
  bench.ReportLatencies(latencies);
  return {};
}

Result<> MeasureCreate(Bench& bench) {
  bench.Begin(fmt::format("Create pods, {} connections", bench.options().connections));
  const std::string place = SKIFF_TRY(bench.NewNamespace());
  return MeasureRequests(bench, [&] { return bench.MakePods(place, bench.Sized(kPodsListed)); });
}

Result<> MeasureGet(Bench& bench) {
  bench.Begin(fmt::format("Get a pod, {} connections", bench.options().connections));
  const size_t pods = bench.Sized(kPodsListed);
  const std::string place = SKIFF_TRY(bench.NamespaceWithPods(pods));
  return MeasureRequests(bench, [&] {
    return bench.SendMany(bench.Sized(20'000), bench.options().connections, [&](size_t index) {
      return client::Request{client::Verb::kGet, kPods, place, fmt::format("pod-{}", index % pods)};
    });
  });
}

Result<> MeasureList(Bench& bench) {
  bench.Begin(fmt::format("List {} pods", bench.Sized(kPodsListed)));
  const std::string place = SKIFF_TRY(bench.NamespaceWithPods(bench.Sized(kPodsListed)));
  return MeasureRequests(bench, [&] {
    return bench.SendMany(10, 1, [&](size_t) { return client::Request{client::Verb::kList, kPods, place}; });
  });
}

// Each apply changes a label: it is a real write, but starts no rollout.
Result<> MeasureApply(Bench& bench) {
  const size_t connections = bench.options().connections;
  bench.Begin(fmt::format("Apply Deployments, {} connections", connections));
  const std::string place = SKIFF_TRY(bench.NewNamespace());
  const size_t deployments = std::max(bench.Sized(250), connections);
  const auto apply = [&](size_t index) {
    const std::string name = fmt::format("web-{}", index % deployments);
    return client::Request{.verb = client::Verb::kPatch,
                           .resource = kDeployments,
                           .namespace_name = place,
                           .name = name,
                           .format = client::BodyFormat::kApply,
                           .body = DeploymentManifest(name, 0, std::to_string(index)),
                           .field_manager = "skiff-bench"};
  };
  SKIFF_TRY(bench.SendMany(deployments, connections, apply));
  SKIFF_TRY(bench.https().AwaitRollouts(place, deployments));
  return MeasureRequests(bench, [&] {
    return bench.SendMany(bench.Sized(3000), connections, [&](size_t index) { return apply(deployments + index); });
  });
}

Result<> CountEvents(EventCounter& watch, size_t wanted) {
  for (size_t seen = 0; seen < wanted;) seen += SKIFF_TRY(watch.Next());
  return {};
}

// Concurrent updates reach a watcher several at a time, and those of one writer mostly do not, so both are measured.
Result<> MeasureFanOut(Bench& bench, size_t writers) {
  constexpr size_t kWatchers = 200;
  constexpr size_t kPodsUpdated = 64;
  bench.Begin(fmt::format("Updates to {} watchers, {} writing", kWatchers, writers));
  const std::string place = SKIFF_TRY(bench.NewNamespace());
  SKIFF_TRY(bench.MakePods(place, kPodsUpdated));
  std::vector<std::unique_ptr<EventCounter>> watches;
  client::Request watch{client::Verb::kWatch, kPods, place};
  watch.list.resource_version = "0";  // Kubernetes can time out on the latest version, if no pod was written in it.
  while (watches.size() < kWatchers) {
    watches.push_back(SKIFF_TRY(bench.driver().Watch(watch)));
    SKIFF_TRY(CountEvents(*watches.back(), kPodsUpdated));
  }

  const size_t updates = bench.Sized(1000);
  const auto update = [&](size_t index) {
    return Relabelling(kPods, place, fmt::format("pod-{}", index % kPodsUpdated), index);
  };
  const Cost cost = SKIFF_TRY(bench.Measure([&] {
    Result<> outcome;
    ForEachConcurrently(kWatchers + 1, kWatchers + 1, [&](size_t task) {
      if (task < kWatchers) {
        if (Result<> counted = CountEvents(*watches[task], updates); !counted.ok() && outcome.ok()) outcome = counted;
      } else if (const auto sent = bench.SendMany(updates, writers, update); !sent.ok()) {
        outcome = sent.error();
      }
    });
    return outcome;
  }));
  bench.ReportCost(cost, updates * kWatchers, "delivery");
  return {};
}

// The undo is the one that every cluster has: a patch back to the earlier template.
Result<> MeasureRollout(Bench& bench) {
  const size_t replicas = bench.Sized(1000);
  bench.Begin(fmt::format("Roll out, update and undo {} replicas", replicas));
  const std::string place = SKIFF_TRY(bench.NewNamespace());
  const std::vector<client::Request> steps = {Creation(kDeployments, place, DeploymentManifest("web", replicas)),
                                              ImageChange(place, "web", 2), ImageChange(place, "web", 1)};
  const Cost cost = SKIFF_TRY(bench.Measure([&]() -> Result<> {
    for (size_t step = 0; step < steps.size(); ++step) {
      SKIFF_TRY(bench.driver().Send(steps[step]));
      SKIFF_TRY(bench.https().AwaitRollouts(place, 1));
      bench.Progress(step + 1, steps.size());
    }
    return {};
  }));
  bench.ReportCost(cost, replicas * steps.size(), "pod and step");
  return {};
}

// The rollout comes before the loose pods, which a stand-in node might be slowed by.
constexpr Work kComparedWorks[] = {
    {"start", MeasureStart, true},
    {"idle", MeasureIdle},
    {"rollout", MeasureRollout},
    {"create", MeasureCreate},
    {"get", MeasureGet},
    {"list", MeasureList},
    {"apply", MeasureApply},
    {"watch", [](Bench& bench) { return MeasureFanOut(bench, bench.options().connections); }},
    {"watch-serial", [](Bench& bench) { return MeasureFanOut(bench, 1); }},
};

}  // namespace

std::span<const Work> ComparedWorks() { return kComparedWorks; }

Result<double> TimeToFirstReplica(Bench& bench) {
  std::vector<double> seconds;
  while (seconds.size() < bench.options().launches) {
    seconds.push_back(SKIFF_TRY(bench.LaunchAnew([&]() -> Result<> {
      SKIFF_TRY(bench.driver().Send(Creation(kDeployments, "default", DeploymentManifest("web", 1))));
      return bench.https().AwaitRollouts("default", 1);
    })));
    bench.Progress(seconds.size(), bench.options().launches);
  }
  return Percentile(seconds, 0.5);
}

}  // namespace skiff::bench
