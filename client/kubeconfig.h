#pragma once

#include <filesystem>
#include <string>
#include <utility>
#include <vector>

#include "base/result.h"

namespace skiff::client {

// One context of a kubeconfig, with every file that it names read in.
struct Kubeconfig {
  std::string server;        // A URL.
  std::string grpc_address;  // host:port. Empty unless the cluster is a skiff.
  std::string ca_pem;
  std::string token;
  std::string client_certificate_pem;
  std::string client_key_pem;
  std::string namespace_name;  // Empty if the context names none.
  std::string as_user;         // Whom to impersonate, if anyone.
  std::vector<std::string> as_groups;
  std::string tls_server_name;  // What the server's certificate must name, if not its host.
  bool insecure_skip_tls_verify = false;
  std::string proxy_url;  // Of an HTTP proxy, if any.
  std::string as_uid;
  std::vector<std::pair<std::string, std::string>> as_extra;
  std::string data_dir;        // The cluster's data folder, on its own machine. Empty unless it is a skiff.
  std::string name = "skiff";  // What KubeconfigText calls all three entries: a word that YAML needs no quotes for.
};

// Reads `path`; if that is empty, the files that KUBECONFIG lists, merged as kubectl merges them; without that,
// the default data folder's. Never ~/.kube/config. An empty `context` means the current one. Refuses the file that a
// killed cluster has left in its data folder.
Result<Kubeconfig> LoadKubeconfig(const std::string& path, const std::string& context = "");

// One cluster, one user and one context, with the credentials inline.
std::string KubeconfigText(const Kubeconfig& config);

// "skiff" in the XDG state folder.
std::filesystem::path DefaultDataDir();

}  // namespace skiff::client
