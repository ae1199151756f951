#include "e2e/crash/testing/processes.h"

#include <chrono>
#include <filesystem>
#include <utility>

#include "base/platform.h"
#include "e2e/bench/manifests.h"

namespace skiff::crash {

std::vector<std::string> Skiff(std::vector<std::string> arguments) {
  arguments.insert(arguments.begin(), platform::ThisProgram()->parent_path() / "../bin/skiff");
  return arguments;
}

Finished RunSkiff(std::vector<std::string> arguments) {
  const TemporaryFolder folder = *TemporaryFolder::Create();
  const int status = (*ChildProcess::Start(Skiff(std::move(arguments)), folder.path() / "output"))->Wait();
  return {status, *ReadFile(folder.path() / "output")};
}

std::vector<std::string> EtcdFlags(const storage::EtcdCluster& etcd) {
  return {"--storage=etcd", fmt::format("--etcd-servers={}", fmt::join(etcd.urls(), ","))};
}

Server::Server(const std::string& command, const std::vector<std::string>& flags) {
  std::vector<std::string> arguments = {command, "--data-dir={dir}", fmt::format("--port={}", port_.number()),
                                        fmt::format("--grpc-port={}", grpc_port_.number())};
  arguments.insert(arguments.end(), flags.begin(), flags.end());
  launch_ = *bench::Launch::Start(Skiff(arguments));
  api_ = *bench::HttpsDriver::Connect(*client::LoadKubeconfig(launch_->kubeconfig()));
}

client::Request ConfigMapCreation(const std::string& name, size_t bytes) {
  return bench::Creation(
      kConfigMaps, "default",
      fmt::format(R"({{"metadata":{{"name":"{}"}},"data":{{"text":"{}"}}}})", name, std::string(bytes, 'x')));
}

std::map<std::string, std::string> Listed(Server& server, const api::ResourceId& resource, std::string_view path,
                                          const std::string& namespace_name) {
  const api::Json list = *Insist(server, {client::Verb::kList, resource, namespace_name});
  std::map<std::string, std::string> found;
  for (const api::Json& item : api::ArrayAt(list, "items"))
    found.emplace(api::TextAt(item, "metadata.name"), api::TextAt(item, path));
  return found;
}

Result<api::Json> Insist(Server& server, const client::Request& request) {
  for (const Deadline give_up_at = After(bench::kPatience);; SleepUntil(After(std::chrono::milliseconds(20)))) {
    Result<api::Json> reply = server.api().Fetch(request);
    if (reply.ok() || reply.error().HttpStatus() < 500 || std::chrono::steady_clock::now() > give_up_at) return reply;
  }
}

}  // namespace skiff::crash
