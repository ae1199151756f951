#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "api/json.h"
#include "base/clock.h"
#include "net/http/client.h"
#include "net/socket_group.h"

namespace skiff::containers {

using Labels = std::map<std::string, std::string, std::less<>>;

struct ListedContainer {
  std::string id;
  Labels labels;
};

struct InspectedContainer {
  std::string id;
  std::string image_id;
  Labels labels;
  std::string address;
  std::string stop_signal;
  bool tty = false;
  bool memory_limited = false;

  bool running = false;
  std::optional<Time> started;  // Nothing if it has only been created.
  std::optional<Time> finished;
  int exit_code = 0;
  bool out_of_memory = false;

  std::string mac_address;
};

struct CreatedContainer {
  std::string id;
  std::vector<std::string> warnings;
};

struct ContainerCounters {
  Duration cpu{};
  int64_t memory_bytes = 0;  // The working set.
};

struct RegistryLogin {
  std::string username;
  std::string password;
};

struct ExecOptions {
  std::vector<std::string> command;
  bool input = false;
  bool tty = false;
};

// A process's input and output: the connection of `reply`, with the output framed unless it has a terminal.
struct ProcessConnection {
  std::string path;  // Of the process in the API.
  std::unique_ptr<net::HttpReply> reply;
};

// A client of the Docker Engine API, as Docker and Podman serve it. Thread-safe. kServiceUnavailable means that the
// engine did not answer, so that the outcome is unknown; an engine's refusal is kNotFound or kInternalError.
class Engine {
 public:
  // `host` is as NodeOptions::container_host.
  static Result<Engine> Connect(std::string host);

  // The same engine, over connections that end when the group is shut down.
  Engine Within(std::shared_ptr<net::SocketGroup> group) const;

  bool podman() const { return identity_.podman; }
  // Such as "podman://4.3.1".
  const std::string& version() const { return identity_.version; }

  // The image's description. kNotFound if the engine does not have it.
  Result<api::Json> InspectImage(std::string_view image) const;
  Result<> PullImage(std::string_view image) const;
  // Anonymously, if the login is empty.
  Result<> PullImage(std::string_view image, const RegistryLogin& login) const;
  Result<> ImportImage(std::string_view image, std::string archive) const;

  Result<> EnsureNetwork(std::string_view name, const Labels& labels) const;
  Result<> RemoveNetwork(std::string_view name) const;

  // Every container with these labels, running or not.
  Result<std::vector<ListedContainer>> List(const Labels& labels) const;
  Result<InspectedContainer> Inspect(std::string_view id) const;
  Result<CreatedContainer> Create(std::string_view name, const api::JsonObject& config) const;
  Result<> Start(std::string_view id) const;
  // Changes a running container's "Memory", "MemorySwap", "NanoCpus" and "CpuShares", which are as in its HostConfig.
  Result<> UpdateResources(std::string_view id, api::JsonObject resources) const;
  // The exit code, once it has stopped.
  Result<int> Wait(std::string_view id) const;
  Result<> Kill(std::string_view id, std::string_view signal) const;
  // Kills it if need be. Succeeds if it is already gone.
  Result<> Remove(std::string_view id) const;
  Result<ContainerCounters> Measure(std::string_view id) const;

  // A line of JSON for each event, from now on, of containers with these labels.
  Result<std::unique_ptr<net::HttpReply>> OpenEvents(const Labels& labels) const;
  // Framed unless the container has a terminal. May not return before there is output.
  Result<std::unique_ptr<net::HttpReply>> OpenLog(std::string_view id, net::Fields query) const;

  Result<ProcessConnection> Exec(std::string_view id, const ExecOptions& options, Deadline deadline) const;
  Result<ProcessConnection> Attach(std::string_view id, bool input) const;
  Result<> Resize(const ProcessConnection& process, int64_t width, int64_t height) const;
  // Of a process started by Exec, once its output has ended.
  Result<int> ExitCode(const ProcessConnection& process) const;

 private:
  struct Identity {
    std::string socket;
    std::string api_prefix;
    std::string version;
    bool podman = false;
  };

  Engine(Identity identity, std::shared_ptr<net::SocketGroup> group);

  Result<std::unique_ptr<net::HttpReply>> Open(net::HttpRequest request, Deadline deadline) const;
  // The reply's JSON, or null if it has none.
  Result<api::Json> Call(std::string method, std::string target, std::string body = "") const;
  Result<> AwaitProgress(net::HttpRequest request) const;

  Identity identity_;
  net::HttpClient http_;
};

api::JsonObject LabelsJson(const Labels& labels);
// The labels in an engine's JSON, where their dots would be taken for a path.
Labels LabelsAt(const api::Json& root, std::string_view path);

}  // namespace skiff::containers
