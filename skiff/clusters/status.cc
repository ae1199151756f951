#include "skiff/clusters/status.h"

#include <ctime>

#include "api/table/table.h"
#include "base/log.h"
#include "base/rfc3339.h"
#include "client/data_dir_state.h"
#include "client/kubeconfig.h"
#include "skiff/clusters/record.h"
#include "skiff/context_name.h"

namespace skiff::clusters {

State StateOf(const Cluster& cluster) {
  if (!client::IsDataDirHeld(cluster.folder)) return State::kStopped;
  std::error_code ignored;
  return std::filesystem::exists(cluster.kubeconfig(), ignored) ? State::kRunning : State::kStarting;
}

Result<> MustBeRunning(const Cluster& cluster) {
  const State state = StateOf(cluster);
  if (state == State::kRunning) return {};
  if (state == State::kStarting)
    return Fail(Reason::kServiceUnavailable, "the cluster {} does not serve yet", cluster.Title());
  return Fail(Reason::kServiceUnavailable, "the cluster {} is not running: start it with `skiff up {} --detach`",
              cluster.Title(), cluster.Flag());
}

api::JsonObject Describe(const Cluster& cluster, State state) {
  constexpr const char* kStateNames[] = {"stopped", "starting", "running"};
  const Result<Record> read = ReadRecord(cluster);
  if (!read.ok()) log::Warning("{}", read.error().message);
  const Record record = read.value_or({});
  const Result<client::Kubeconfig> config = client::LoadKubeconfig(cluster.kubeconfig());
  const std::optional<Instant> created = ParseRfc3339(record.created);
  api::JsonObject status{
      {"name", cluster.Title()},
      {"state", kStateNames[static_cast<size_t>(state)]},
      {"address", config.ok() ? config->server : record.address},
      {"node", record.node},
      {"age", created ? api::HumanDuration(std::chrono::seconds(std::time(nullptr) - created->seconds)) : ""},
      {"created", record.created},
      {"context", ContextName(cluster.name)},
      {"dataDir", cluster.folder.string()},
  };
  if (state != State::kStopped) status["pid"] = client::LastHolderOf(cluster.folder).value_or(0);
  if (state == State::kRunning) status["kubeconfig"] = cluster.kubeconfig().string();
  if (state == State::kRunning && !record.dashboard.empty()) status["dashboard"] = record.dashboard;
  return status;
}

}  // namespace skiff::clusters
