#include "e2e/bench/bench.h"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <utility>

#include "base/log.h"
#include "base/random.h"
#include "e2e/bench/manifests.h"

namespace skiff::bench {

using namespace std::chrono_literals;

double SecondsSince(Deadline start) {
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

size_t Bench::Sized(size_t count) const {
  return std::max<size_t>(1, std::llround(static_cast<double>(count) * options_.size));
}

Result<> Bench::Attach() {
  if (https_) return {};
  if (options_.command.empty()) return Connect(options_.kubeconfig);
  SKIFF_TRY(LaunchAnew([] { return Result<>(); }));
  return {};
}

Result<double> Bench::LaunchAnew(const std::function<Result<>()>& then) {
  Release();
  const Deadline start = std::chrono::steady_clock::now();
  launch_ = SKIFF_TRY(Launch::Start(options_.command));
  SKIFF_TRY(Connect(launch_->kubeconfig()));
  SKIFF_TRY(then());
  return SecondsSince(start);
}

Result<double> Bench::Restart(const std::function<Result<>()>& then) {
  Disconnect();
  launch_->process().Stop(SIGTERM);
  const Deadline start = std::chrono::steady_clock::now();
  SKIFF_TRY(launch_->Restart(SIGTERM));
  SKIFF_TRY(Connect(launch_->kubeconfig()));
  SKIFF_TRY(then());
  return SecondsSince(start);
}

Result<> Bench::Connect(const std::string& kubeconfig) {
  const client::Kubeconfig config = SKIFF_TRY(client::LoadKubeconfig(kubeconfig));
  if (options_.grpc || options_.protobuf) driver_ = SKIFF_TRY(NewDriver(config));
  https_ = SKIFF_TRY(HttpsDriver::Connect(config));
  if (options_.stand_in_node) node_ = SKIFF_TRY(StandInNode::Start(config));
  return {};
}

Result<std::unique_ptr<Driver>> Bench::NewDriver(const client::Kubeconfig& config) const {
  if (options_.grpc) return ConnectGrpc(config);
  if (options_.protobuf) return SKIFF_TRY(ProtobufDriver::Connect(config));
  return SKIFF_TRY(HttpsDriver::Connect(config));
}

Result<std::unique_ptr<Driver>> Bench::ConnectAnother() const {
  return NewDriver(SKIFF_TRY(client::LoadKubeconfig(launch_->kubeconfig())));
}

void Bench::Disconnect() {
  node_.reset();
  driver_.reset();
  https_.reset();
}

void Bench::Release() {
  for (const std::string& name : std::exchange(namespaces_, {})) {
    const Result<> deleted = launch_ ? Result<>() : https_->Send({client::Verb::kDelete, kNamespaces, "", name});
    if (!deleted.ok()) log::Warning("cannot delete the namespace {}: {}", name, deleted.error().message);
  }
  // Kubernetes then removes the pods that were bound to it.
  if (node_ && !launch_) {
    const Result<> deleted = https_->Send({client::Verb::kDelete, kNodes, "", std::string(StandInNode::kName)});
    if (!deleted.ok()) log::Warning("cannot delete the stand-in node: {}", deleted.error().message);
  }
  Disconnect();
  launch_.reset();
  pods_ = 0;
}

Result<std::string> Bench::NewNamespace() {
  const std::string name = "bench-" + Random().Suffix(8);
  SKIFF_TRY(https_->Send(NamespaceCreation(name)));
  return namespaces_.emplace_back(name);
}

Result<std::vector<double>> Bench::MakePods(const std::string& namespace_name, size_t count) {
  pods_namespace_ = namespace_name;
  pods_ = count;
  return SendMany(count, options_.connections, [&](size_t index) {
    return Creation(kPods, namespace_name, UnscheduledPod(fmt::format("pod-{}", index), index % kShards));
  });
}

Result<std::string> Bench::NamespaceWithPods(size_t count) {
  if (pods_ != count) SKIFF_TRY(MakePods(SKIFF_TRY(NewNamespace()), count));
  return pods_namespace_;
}

Usage Bench::usage() const {
  ServerProcesses processes = options_.processes;
  if (launch_) processes.roots.push_back(launch_->process().pid());
  return UsageOf(processes);
}

// Quiet is less than a tenth of a core.
void Bench::AwaitQuiet() const {
  const Deadline give_up_at = After(30s);
  for (double before = usage().cpu_seconds; std::chrono::steady_clock::now() < give_up_at;) {
    SleepUntil(After(250ms));
    const double spent = usage().cpu_seconds - before;
    if (spent < 0.025) return;
    before += spent;
  }
}

Result<Cost> Bench::Measure(const std::function<Result<>()>& work) {
  AwaitQuiet();
  const Usage before = usage();
  const Deadline start = std::chrono::steady_clock::now();
  SKIFF_TRY(work());
  const double wall_seconds = SecondsSince(start);
  const Usage after = usage();
  return Cost{wall_seconds, after.cpu_seconds - before.cpu_seconds, after.resident_mib};
}

Result<std::vector<double>> Bench::SendMany(size_t count, size_t connections,
                                            const std::function<client::Request(size_t)>& request) {
  std::vector<double> latencies;
  Result<> outcome;
  ForEachConcurrently(count, connections, [&](size_t index) {
    if (!outcome.ok()) return;
    client::Request prepared = request(index);
    const Deadline start = std::chrono::steady_clock::now();
    if (Result<> sent = driver().Send(std::move(prepared)); !sent.ok()) outcome = sent;
    latencies.push_back(SecondsSince(start));
    Progress(latencies.size(), count);
  });
  SKIFF_TRY(outcome);
  return latencies;
}

void Bench::Begin(std::string work) {
  work_ = std::move(work);
  next_progress_ = After(2s);
  fmt::print(stderr, "{}\n", work_);
}

void Bench::Progress(size_t done, size_t total) {
  if (std::chrono::steady_clock::now() < next_progress_) return;
  next_progress_ = After(2s);
  fmt::print(stderr, "  {} of {}\n", done, total);
}

void Bench::Report(std::string measure, double value, std::string unit) {
  fmt::print(stderr, "  {}: {:.3f} {}\n", measure, value, unit);
  figures_.push_back({work_, std::move(measure), value, std::move(unit)});
}

void Bench::ReportCost(const Cost& cost, size_t count, std::string_view each) {
  Report("wall time", cost.wall_seconds, "s");
  Report("rate", static_cast<double>(count) / cost.wall_seconds, "/s");
  if (cost.resident_mib == 0) return;
  Report(fmt::format("CPU per {}", each), cost.cpu_seconds * 1e6 / static_cast<double>(count), "us");
  Report("memory", cost.resident_mib, "MiB");
}

void Bench::SetTarget(std::string_view measure, Targets targets) {
  for (Figure& figure : figures_) {
    if (options_.grpc || figure.work != work_ || figure.measure != measure) continue;
    figure.target = options_.protobuf ? targets.protobuf : targets.json;
  }
}

void Bench::ReportLatencies(const std::vector<double>& seconds) {
  for (const int percent : {50, 90, 99})
    Report(fmt::format("latency p{}", percent), 1e3 * Percentile(seconds, percent / 100.0), "ms");
}

}  // namespace skiff::bench
