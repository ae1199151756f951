#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "e2e/bench/driver.h"
#include "e2e/bench/launch.h"
#include "storage/etcd/testing/etcd_cluster.h"

namespace skiff::crash {

inline const api::ResourceId kConfigMaps{"", "v1", "configmaps"};

// The program `skiff` with these arguments.
std::vector<std::string> Skiff(std::vector<std::string> arguments);

struct Finished {
  int status = 0;
  std::string output;
};
Finished RunSkiff(std::vector<std::string> arguments);

std::vector<std::string> EtcdFlags(const storage::EtcdCluster& etcd);

// `skiff up` or `skiff apiserver`, on ports that stay the same when it is restarted.
class Server {
 public:
  explicit Server(const std::string& command, const std::vector<std::string>& flags = {});

  bench::Launch& launch() { return *launch_; }
  bench::HttpsDriver& api() { return *api_; }

 private:
  const storage::ReservedPort port_;
  const storage::ReservedPort grpc_port_;
  std::unique_ptr<bench::Launch> launch_;
  std::unique_ptr<bench::HttpsDriver> api_;
};

client::Request ConfigMapCreation(const std::string& name, size_t bytes = 0);

// Each object's name and what lies at a path in it, such as "metadata.uid".
std::map<std::string, std::string> Listed(Server& server, const api::ResourceId& resource, std::string_view path,
                                          const std::string& namespace_name = "default");

// Tries again until a server that may be recovering gives an answer that is not a server's error.
Result<api::Json> Insist(Server& server, const client::Request& request);

}  // namespace skiff::crash
