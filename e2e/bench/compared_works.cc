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
  bench.SetTarget("wall time", {.json = 150});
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
  bench.SetTarget("memory", {.json = 17});
  bench.Report("CPU per second", cost.cpu_seconds * 1e3 / cost.wall_seconds, "ms");
  return {};
}

Result<> MeasureRequests(Bench& bench, Targets cpu, const std::function<Result<std::vector<double>>()>& send) {
  std::vector<double> latencies;
  const Cost cost = SKIFF_TRY(bench.Measure([&]() -> Result<> {
    latencies = SKIFF_TRY(send());
    return {};
  }));
  bench.ReportCost(cost, latencies.size(), "request");
  bench.SetTarget("CPU per request", cpu);
  bench.ReportLatencies(latencies);
  return {};
}

Result<> MeasureCreate(Bench& bench) {
  bench.Begin(fmt::format("Create pods, {} at once", bench.options().connections));
  const std::string place = SKIFF_TRY(bench.NewNamespace());
  SKIFF_TRY(MeasureRequests(bench, {.json = 25, .protobuf = 20},
                            [&] { return bench.MakePods(place, bench.Sized(kPodsListed)); }));
  bench.SetTarget("rate", {.json = 15, .protobuf = 12});
  return {};
}

Result<> MeasureGet(Bench& bench) {
  bench.Begin(fmt::format("Get a pod, {} at once", bench.options().connections));
  const size_t pods = bench.Sized(kPodsListed);
  const std::string place = SKIFF_TRY(bench.NamespaceWithPods(pods));
  return MeasureRequests(bench, {.json = 30, .protobuf = 20}, [&] {
    return bench.SendMany(bench.Sized(20'000), bench.options().connections, [&](size_t index) {
      return client::Request{client::Verb::kGet, kPods, place, fmt::format("pod-{}", index % pods)};
    });
  });
}

Result<> MeasureList(Bench& bench) {
  bench.Begin(fmt::format("List {} pods", bench.Sized(kPodsListed)));
  const std::string place = SKIFF_TRY(bench.NamespaceWithPods(bench.Sized(kPodsListed)));
  return MeasureRequests(bench, {.json = 15, .protobuf = 25}, [&] {
    return bench.SendMany(10, 1, [&](size_t) { return client::Request{client::Verb::kList, kPods, place}; });
  });
}

// At version 0 Kubernetes answers from its cache, and so is at its best.
Result<> MeasureSelect(Bench& bench) {
  bench.Begin(fmt::format("Select {}% of {} pods by label", 100 / kShards, bench.Sized(kPodsListed)));
  const std::string place = SKIFF_TRY(bench.NamespaceWithPods(bench.Sized(kPodsListed)));
  client::Request list{client::Verb::kList, kPods, place};
  list.list.resource_version = "0";
  return MeasureRequests(bench, {.json = 15, .protobuf = 15}, [&] {
    return bench.SendMany(bench.Sized(500), 1, [&](size_t index) {
      list.list.label_selector = fmt::format("shard={}", index % kShards);
      return list;
    });
  });
}

// Each apply changes a label: it is a real write, but starts no rollout.
Result<> MeasureApply(Bench& bench) {
  const size_t connections = bench.options().connections;
  bench.Begin(fmt::format("Apply Deployments, {} at once", connections));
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
  return MeasureRequests(bench, {.json = 30, .protobuf = 25}, [&] {
    return bench.SendMany(bench.Sized(3000), connections, [&](size_t index) { return apply(deployments + index); });
  });
}

Result<> CountEvents(EventCounter& watch, size_t wanted) {
  for (size_t seen = 0; seen < wanted;) seen += SKIFF_TRY(watch.Next());
  return {};
}

constexpr size_t kWatchers = 200;
constexpr size_t kPodsUpdated = 64;

// Some pods, and watchers who have seen them.
struct Audience {
  std::string place;
  std::vector<std::unique_ptr<EventCounter>> watches;

  client::Request Update(size_t index) const {
    return Relabelling(kPods, place, fmt::format("pod-{}", index % kPodsUpdated), index);
  }

  // Runs `write` while each watcher runs `read`.
  Result<> Attend(const std::function<Result<>(EventCounter&)>& read, const std::function<Result<>()>& write) const {
    Result<> outcome;
    ForEachConcurrently(kWatchers + 1, kWatchers + 1, [&](size_t task) {
      const Result<> done = task < kWatchers ? read(*watches[task]) : write();
      if (!done.ok() && (outcome.ok() || task == kWatchers)) outcome = done;
    });
    return outcome;
  }
};

Result<Audience> GatherAudience(Bench& bench) {
  Audience audience;
  audience.place = SKIFF_TRY(bench.NewNamespace());
  SKIFF_TRY(bench.MakePods(audience.place, kPodsUpdated));
  client::Request watch{client::Verb::kWatch, kPods, audience.place};
  watch.list.resource_version = "0";  // Kubernetes can time out on the latest version, if no pod was written in it.
  while (audience.watches.size() < kWatchers) {
    audience.watches.push_back(SKIFF_TRY(bench.driver().Watch(watch)));
    SKIFF_TRY(CountEvents(*audience.watches.back(), kPodsUpdated));
  }
  return audience;
}

// Concurrent updates reach a watcher several at a time, and those of one writer mostly do not, so both are measured.
Result<> MeasureFanOut(Bench& bench, size_t writers, Targets cpu) {
  bench.Begin(fmt::format("Updates to {} watchers, {} writing", kWatchers, writers));
  const Audience audience = SKIFF_TRY(GatherAudience(bench));
  const size_t updates = bench.Sized(1000);
  const auto write = [&]() -> Result<> {
    SKIFF_TRY(bench.SendMany(updates, writers, [&](size_t index) { return audience.Update(index); }));
    return {};
  };
  const Cost cost = SKIFF_TRY(bench.Measure(
      [&] { return audience.Attend([&](EventCounter& watch) { return CountEvents(watch, updates); }, write); }));
  bench.ReportCost(cost, updates * kWatchers, "delivery");
  bench.SetTarget("CPU per delivery", cpu);
  return {};
}

// From sending a write until the last watcher has it. Only then is the next one sent.
Result<> MeasureWatchLatency(Bench& bench) {
  bench.Begin(fmt::format("One update at a time to {} watchers", kWatchers));
  const Audience audience = SKIFF_TRY(GatherAudience(bench));
  const size_t updates = bench.Sized(300);
  std::vector<double> latencies;
  Deadline sent;
  size_t deliveries = 0;
  Signal delivered;
  const auto read = [&](EventCounter& watch) -> Result<> {
    for (size_t seen = 0; seen < updates; ++seen) {
      SKIFF_TRY(CountEvents(watch, 1));
      if (++deliveries % kWatchers != 0) continue;
      latencies.push_back(SecondsSince(sent));
      delivered.Notify();
    }
    return {};
  };
  const auto write = [&]() -> Result<> {
    for (size_t index = 0; index < updates; ++index) {
      sent = After({});
      SKIFF_TRY(bench.driver().Send(audience.Update(index)));
      if (!delivered.Wait(After(kPatience))) return Fail(Reason::kTimeout, "an update did not reach every watcher");
      bench.Progress(index + 1, updates);
    }
    return {};
  };
  SKIFF_TRY(bench.Measure([&] { return audience.Attend(read, write); }));
  bench.ReportLatencies(latencies);
  bench.SetTarget("latency p50", {.json = 2, .protobuf = 2});
  return {};
}

constexpr size_t kRolloutSteps = 3;

// The undo is the one that every cluster has: a patch back to the earlier template.
Result<> RollOutUpdateAndUndo(Bench& bench, const std::string& place, size_t deployments, size_t replicas) {
  for (size_t step = 0; step < kRolloutSteps; ++step) {
    SKIFF_TRY(bench.SendMany(deployments, bench.options().connections, [&](size_t index) {
      const std::string name = fmt::format("web-{}", index);
      if (step == 0) return Creation(kDeployments, place, DeploymentManifest(name, replicas));
      return ImageChange(place, name, step == 1 ? 2 : 1);
    }));
    SKIFF_TRY(bench.https().AwaitRollouts(place, deployments));
    bench.Progress(step + 1, kRolloutSteps);
  }
  return {};
}

Result<> MeasureRollout(Bench& bench) {
  constexpr size_t kFewReplicas = 3;
  const size_t replicas = bench.Sized(1000);
  const size_t deployments = bench.Sized(200);
  bench.Begin(fmt::format("Roll out, update and undo {} replicas, then {} small Deployments", replicas, deployments));
  const std::string of_large = SKIFF_TRY(bench.NewNamespace());
  const std::string of_small = SKIFF_TRY(bench.NewNamespace());
  const Cost cost = SKIFF_TRY(bench.Measure([&]() -> Result<> {
    SKIFF_TRY(RollOutUpdateAndUndo(bench, of_large, 1, replicas));
    return RollOutUpdateAndUndo(bench, of_small, deployments, kFewReplicas);
  }));
  bench.ReportCost(cost, (replicas + deployments * kFewReplicas) * kRolloutSteps, "pod and step");
  bench.SetTarget("wall time", {.json = 40});
  bench.SetTarget("CPU per pod and step", {.json = 40});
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
    {"select", MeasureSelect},
    {"apply", MeasureApply},
    {"watch",
     [](Bench& bench) { return MeasureFanOut(bench, bench.options().connections, {.json = 10, .protobuf = 10}); }},
    {"watch-serial", [](Bench& bench) { return MeasureFanOut(bench, 1, {}); }},
    {"watch-latency", MeasureWatchLatency},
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
