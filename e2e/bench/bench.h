#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "base/fiber.h"
#include "e2e/bench/driver.h"
#include "e2e/bench/figures.h"
#include "e2e/bench/launch.h"
#include "e2e/bench/stand_in_node.h"
#include "e2e/bench/usage.h"

namespace skiff::bench {

struct BenchOptions {
  std::vector<std::string> command;  // Launches a cluster. If it is empty, the kubeconfig's is used.
  std::string kubeconfig;
  ServerProcesses processes;  // Beyond those that the command starts.
  bool grpc = false;
  bool protobuf = false;  // Over HTTP/2. With neither, it is JSON over HTTP/1.1.
  bool stand_in_node = false;
  double size = 1;  // Scales every count of objects and requests.
  size_t connections = 32;
  size_t launches = 5;
};

inline constexpr size_t kShards = 100;

// What a stretch of work took.
struct Cost {
  double wall_seconds = 0;
  double cpu_seconds = 0;
  double resident_mib = 0;  // At its end.
};

// How many times better than Kubernetes skiff should be, by protocol. 0 for no target.
struct Targets {
  double json = 0;
  double protobuf = 0;
};

// The cluster under test, and the figures so far. All calls are made on one loop.
class Bench {
 public:
  explicit Bench(BenchOptions options) : options_(std::move(options)) {}

  const BenchOptions& options() const { return options_; }
  size_t Sized(size_t count) const;

  // Makes sure that there is a cluster, launching one if need be.
  Result<> Attach();
  // These need a command. Each gives the time from starting the program to having `then` done on it.
  Result<double> LaunchAnew(const std::function<Result<>()>& then);
  Result<double> Restart(const std::function<Result<>()>& then);
  // Stops a cluster that was launched, or else deletes the namespaces made in it.
  void Release();

  Driver& driver() { return driver_ ? *driver_ : *https_; }
  HttpsDriver& https() { return *https_; }
  // Like driver(), with connections of its own. Needs a command.
  Result<std::unique_ptr<Driver>> ConnectAnother() const;
  Result<std::string> NewNamespace();
  // One with this many pods that never run, named "pod-0" and so on, and in kShards shards. It is made once, if
  // `MakePods` has not been called.
  Result<std::string> NamespaceWithPods(size_t count);
  Result<std::vector<double>> MakePods(const std::string& namespace_name, size_t count);

  Usage usage() const;
  double disk_mib() const { return MibOnDisk(launch_->data()); }
  // First lets the server finish what earlier work left it to do.
  Result<Cost> Measure(const std::function<Result<>()>& work);
  // Sends requests 0 to count - 1 over so many connections, and gives each one's latency in seconds.
  Result<std::vector<double>> SendMany(size_t count, size_t connections,
                                       const std::function<client::Request(size_t)>& request);

  // Names the work that the following progress and figures are about.
  void Begin(std::string work);
  void Progress(size_t done, size_t total);
  void Report(std::string measure, double value, std::string unit);
  // Wall time, rate, CPU for each of `count` things and memory; the last two only if the processes are known.
  void ReportCost(const Cost& cost, size_t count, std::string_view each);
  void ReportLatencies(const std::vector<double>& seconds);
  // For a measure of this work that has been reported.
  void SetTarget(std::string_view measure, Targets targets);
  const Figures& figures() const { return figures_; }

 private:
  Result<> Connect(const std::string& kubeconfig);
  Result<std::unique_ptr<Driver>> NewDriver(const client::Kubeconfig& config) const;
  void Disconnect();
  void AwaitQuiet() const;

  const BenchOptions options_;
  std::unique_ptr<Launch> launch_;
  std::unique_ptr<HttpsDriver> https_;
  std::unique_ptr<Driver> driver_;  // If the load does not go through https_.
  std::unique_ptr<StandInNode> node_;
  std::vector<std::string> namespaces_;
  std::string pods_namespace_;
  size_t pods_ = 0;

  std::string work_;
  Deadline next_progress_;
  Figures figures_;
};

double SecondsSince(Deadline start);

}  // namespace skiff::bench
