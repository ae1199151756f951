#include <algorithm>

#include "api/codec.h"
#include "api/quantity.h"
#include "kubectl-lite/commands/commands.h"
#include "kubectl-lite/output.h"
#include "proto/core/v1/node.pb.h"
#include "proto/metrics/v1beta1/metrics.pb.h"

namespace skiff::lite {
namespace {

struct Usage {
  int64_t milli_cpu = 0;
  int64_t memory_bytes = 0;

  void Add(const google::protobuf::Map<std::string, meta::v1::Quantity>& amounts) {
    if (amounts.contains("cpu")) milli_cpu += api::MilliValue(amounts.at("cpu").text()).value_or(0);
    if (amounts.contains("memory")) memory_bytes += api::WholeValue(amounts.at("memory").text()).value_or(0);
  }
  std::string Cpu() const { return fmt::format("{}m", milli_cpu); }
  std::string Memory() const { return fmt::format("{}Mi", memory_bytes >> 20); }
};

struct UsageRow {
  Usage usage;
  std::vector<std::string> cells;
};

Result<std::vector<Object>> FetchMetrics(Session& session, const api::Resource& resource) {
  SKIFF_TRY(session.Connect());
  const std::vector<std::string>& operands = session.arguments().operands;
  if (!operands.empty() && session.arguments().Has("selector"))
    return Misuse("a name cannot be combined with a selector");
  std::vector<Object> found = SKIFF_TRY(
      Fetch(session, {&resource, resource.namespaced ? session.scope() : "", operands.empty() ? "" : operands[0]}));
  if (found.empty()) ReportNothingFound(session, resource);
  return found;
}

void PrintUsage(Session& session, std::vector<std::string> headings, std::vector<UsageRow> rows) {
  if (rows.empty()) return;
  const std::string by = session.arguments().Text("sort-by");
  const auto weight = [&](const UsageRow& row) {
    return by == "cpu" ? row.usage.milli_cpu : by == "memory" ? row.usage.memory_bytes : 0;
  };
  std::sort(rows.begin(), rows.end(), [&](const UsageRow& a, const UsageRow& b) {
    return weight(a) != weight(b) ? weight(a) > weight(b) : a.cells < b.cells;
  });
  Grid grid;
  if (!session.arguments().On("no-headers")) grid.Add(std::move(headings));
  for (UsageRow& row : rows) grid.Add(std::move(row.cells));
  session.Write(grid.Take());
}

Result<> RunTopPods(Session& session) {
  using metrics::v1beta1::PodMetrics;
  const bool by_container = session.arguments().On("containers");
  const auto chosen = [&](std::vector<std::string> cells) {
    if (!by_container) cells.erase(cells.begin() + 2);
    if (!session.scope().empty()) cells.erase(cells.begin());
    return cells;
  };
  std::vector<UsageRow> rows;
  for (const Object& object : SKIFF_TRY(FetchMetrics(session, api::ResourceOf<PodMetrics>()))) {
    const auto pod = api::Decode<PodMetrics>(*object.bytes);
    Usage usage;
    for (int i = 0; i < pod.containers_size(); ++i) {
      usage.Add(pod.containers(i).usage());
      if (!by_container && i + 1 < pod.containers_size()) continue;
      rows.push_back({usage, chosen({pod.metadata().namespace_(), pod.metadata().name(), pod.containers(i).name(),
                                     usage.Cpu(), usage.Memory()})});
      usage = {};
    }
  }
  PrintUsage(session, chosen({"NAMESPACE", by_container ? "POD" : "NAME", "NAME", "CPU(cores)", "MEMORY(bytes)"}),
             std::move(rows));
  return {};
}

std::string ShareOf(int64_t used, int64_t available) {
  if (available <= 0) return "<unknown>";
  return fmt::format("{}%", static_cast<int64_t>(100.0 * static_cast<double>(used) / static_cast<double>(available)));
}

Result<> RunTopNodes(Session& session) {
  using metrics::v1beta1::NodeMetrics;
  std::vector<UsageRow> rows;
  for (const Object& object : SKIFF_TRY(FetchMetrics(session, api::ResourceOf<NodeMetrics>()))) {
    const std::string name(object.meta().name());
    const Object node = SKIFF_TRY(Fetch(session, {&api::ResourceOf<core::v1::Node>(), "", name})).front();
    Usage usage;
    Usage room;
    usage.Add(api::Decode<NodeMetrics>(*object.bytes).usage());
    room.Add(api::Decode<core::v1::Node>(*node.bytes).status().allocatable());
    rows.push_back({usage,
                    {name, usage.Cpu(), ShareOf(usage.milli_cpu, room.milli_cpu), usage.Memory(),
                     ShareOf(usage.memory_bytes, room.memory_bytes)}});
  }
  PrintUsage(session, {"NAME", "CPU(cores)", "CPU(%)", "MEMORY(bytes)", "MEMORY(%)"}, std::move(rows));
  return {};
}

}  // namespace

void AddTopCommands(std::vector<Command>& commands) {
  constexpr Flag kSortBy{"sort-by", 0, "cpu|memory", "Put first the heaviest by"};
  commands.push_back({"top pods",
                      "[NAME]",
                      "Show pods' use of CPU and memory",
                      RunTopPods,
                      0,
                      1,
                      {{"containers", 0, "", "One row for each container"},
                       kSortBy,
                       kAllNamespacesFlag,
                       kSelectorFlag,
                       kNoHeadersFlag},
                      Operands::kPods});
  commands.back().aliases = {"top pod", "top po"};
  commands.push_back({"top nodes",
                      "[NAME]",
                      "Show nodes' use of CPU and memory",
                      RunTopNodes,
                      0,
                      1,
                      {kSortBy, kSelectorFlag, kNoHeadersFlag}});
  commands.back().aliases = {"top node", "top no"};
}

}  // namespace skiff::lite
