#include "skiff/container_node.h"

#include "base/file.h"
#include "base/text.h"
#include "controllers/known_controllers.h"
#include "net/tls/crypto.h"
#include "skiff/stopped_cluster.h"

namespace skiff {
namespace {

// The cluster_id is empty if the folder has never had containers.
Result<containers::NodeOptions> RememberedNode(const Options& options, const std::filesystem::path& data_dir) {
  containers::NodeOptions node{options.container_host, "", data_dir, options.service_cluster_ip_range};
  const Result<std::string> stored = ReadFile(data_dir / kContainersFileName);
  if (stored.Is(Reason::kNotFound)) return node;
  if (!stored.ok()) return stored.error();
  const auto [id, host] = Cut(*stored, '\n');
  node.cluster_id = id;
  if (node.container_host.empty()) node.container_host = Trim(host);
  return node;
}

}  // namespace

Result<std::unique_ptr<containers::Node>> CreateContainerNode(const Options& options,
                                                              const std::filesystem::path& data_dir,
                                                              const std::string& api_server_ip, int api_server_port) {
  containers::NodeOptions node = SKIFF_TRY(RememberedNode(options, data_dir));
  if (node.cluster_id.empty()) node.cluster_id = net::SecretToken().substr(0, 16);
  node.remove_on_exit = options.data_dir.empty();
  node.resolv_conf = options.resolv_conf;
  node.api_server_ip = api_server_ip;
  node.api_server_port = api_server_port;
  if (options.controllers)
    node.keep_endpoint_slices = !Contains(SKIFF_TRY(controllers::SelectControllers(*options.controllers)), "endpoints");
  const std::string record = fmt::format("{}\n{}\n", node.cluster_id, node.container_host);
  std::unique_ptr<containers::Node> created = SKIFF_TRY(containers::Node::Create(std::move(node)));
  SKIFF_TRY(WritePrivateFile(data_dir / kContainersFileName, record));
  return created;
}

Result<std::string> TakeDown(const Options& options) {
  std::error_code failure;
  const std::filesystem::path data_dir = std::filesystem::absolute(options.data_dir, failure);
  if (!std::filesystem::is_directory(data_dir, failure)) {
    return Fail(Reason::kNotFound, "there is no data folder {}", options.data_dir);
  }
  const StoppedCluster stopped = SKIFF_TRY(StoppedCluster::Stop(data_dir));
  const std::string cluster = options.name.empty() ? "cluster" : "cluster " + options.name;
  std::string report =
      stopped.was_running() ? "Stopped the " + cluster : fmt::format("The {} was not running", cluster);
  const containers::NodeOptions node = SKIFF_TRY(RememberedNode(options, data_dir));
  if (node.cluster_id.empty()) return report;
  const int removed = SKIFF_TRY(containers::RemoveContainers(node));
  return fmt::format("{}; containers removed: {}", report, removed);
}

Result<> RemoveClaimsData(const Options& options) {
  const containers::NodeOptions node = SKIFF_TRY(RememberedNode(options, options.data_dir));
  return node.cluster_id.empty() ? Result<>() : containers::RemoveProvisionedVolumes(node);
}

}  // namespace skiff
