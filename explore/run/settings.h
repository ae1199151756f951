#pragma once

#include <atomic>
#include <filesystem>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "apiserver/registry/registry.h"
#include "client/controls.h"

namespace skiff::explore {

inline constexpr char kControllerUser[] = "controller";

// A fresh cluster that serves, in this process.
class Cluster {
 public:
  virtual ~Cluster() = default;

  virtual apiserver::Registry& registry() = 0;
  virtual client::Controls& controls() = 0;
  // An administrator's, in a folder that goes with the cluster.
  virtual std::filesystem::path kubeconfig() = 0;
  virtual Result<std::filesystem::path> KubeconfigFor(const std::string& user) = 0;
};

// What every run of one exploration shares.
struct Settings {
  std::string setup;  // Commands for a shell. This one may be empty.
  std::string controller;
  std::string workload;
  Duration patience = std::chrono::seconds(10);
  Duration timeout = std::chrono::minutes(1);  // For the setup, and for an undisturbed workload.
  std::function<Result<std::unique_ptr<Cluster>>()> start_cluster;
  const std::atomic<int>* interruption = nullptr;  // Runs fail soon after it stops being 0.
};

// Hears of each request of the controller's, line of output and fault, from any thread.
using Narrator = std::function<void(std::string_view source, std::string_view line)>;

}  // namespace skiff::explore
