#pragma once

#include <filesystem>
#include <memory>
#include <string>

#include "base/result.h"

namespace skiff::client {
struct Kubeconfig;
}

namespace skiff::dashboard {

// A fixed port lets an open page find a server that has restarted.
inline constexpr int kDefaultPort = 6445;

struct Options {
  int port = 0;                           // 0 picks a free one.
  std::filesystem::path lessons_dir;      // A teacher's own lessons, beside the built-in ones.
  std::filesystem::path kubeconfig_path;  // For LoadKubeconfig, whenever the cluster is lost: it may have moved.
};

// Serves the page on loopback, on a thread of its own, as a client of the cluster's public API.
class Server {
 public:
  // The cluster need not be up yet.
  static Result<std::unique_ptr<Server>> Start(Options options, const client::Kubeconfig& kubeconfig);
  // Ends a lesson that is under way, so destroy this before stopping the cluster.
  virtual ~Server() = default;

  // With the token.
  virtual std::string url() const = 0;
};

}  // namespace skiff::dashboard
