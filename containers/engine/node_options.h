#pragma once

#include <string>

namespace skiff::containers {

struct NodeOptions {
  // The engine's socket, as "unix:///path" or a path. If empty: DOCKER_HOST, or else Docker's usual socket.
  std::string container_host;
  // Marks this cluster's containers: letters, digits and dashes that last as long as the data folder.
  std::string cluster_id;
  std::string data_dir;
  std::string service_cluster_ip_range = "10.96.0.0/16";
  // For a cluster that will not start again. Otherwise containers run on, for the next node to adopt.
  bool remove_on_exit = false;
  // Services need them. False where the `endpoints` controller runs.
  bool keep_endpoint_slices = true;
  // Names the resolvers and search domains for what lies outside the cluster.
  std::string resolv_conf = "/etc/resolv.conf";
  // Where the `kubernetes` Service leads. The port is 0 if the API server does not listen.
  std::string api_server_ip;
  int api_server_port = 0;
};

}  // namespace skiff::containers
