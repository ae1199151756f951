#include "skiff/commands/status.h"

#include "base/grid.h"
#include "skiff/clusters/record.h"
#include "skiff/clusters/status.h"
#include "skiff/commands/flags.h"

namespace skiff {
namespace {

enum class StatusFormat { kTable, kJson, kName };

std::shared_ptr<StatusFormat> AddStatusFormatFlag(CLI::App& flags) {
  auto format = std::make_shared<StatusFormat>(StatusFormat::kTable);
  AddChoice(flags, "-o,--output", *format,
            {{"table", StatusFormat::kTable}, {"json", StatusFormat::kJson}, {"name", StatusFormat::kName}},
            "How to print it");
  return format;
}

// One cluster's status, or a list of them.
std::string StatusText(const api::Json& shown, StatusFormat format) {
  if (format == StatusFormat::kJson) return clusters::IndentedJson(shown);
  std::vector<std::string_view> columns{"name"};
  Grid grid;
  if (format == StatusFormat::kTable) {
    columns.insert(columns.end(), {"state", "address", "node", "age"});
    grid.Add({"NAME", "STATE", "ADDRESS", "NODE", "AGE"});
  }
  for (const api::Json& status : shown.is_array() ? shown.get_array() : api::JsonArray(1, shown)) {
    std::vector<std::string> cells;
    for (const std::string_view column : columns) {
      const std::string_view text = api::TextAt(status, column);
      cells.emplace_back(text.empty() ? "<unknown>" : text);
    }
    grid.Add(std::move(cells));
  }
  return grid.Take();
}

}  // namespace

Command StatusCommand(CLI::App& flags) {
  const ClusterFinder find = AddClusterChoiceFlags(flags);
  const auto format = AddStatusFormatFlag(flags);
  return [=] {
    const Result<clusters::Cluster> cluster = find();
    if (const Result<> own = cluster.ok() ? clusters::MustBeSkiffs(*cluster) : cluster.error(); !own.ok())
      return ExitStatusOf(own);
    const clusters::State state = clusters::StateOf(*cluster);
    fmt::print("{}", StatusText(clusters::Describe(*cluster, state), *format));
    return state == clusters::State::kRunning ? 0 : 1;
  };
}

Command ListCommand(CLI::App& flags) {
  const auto format = AddStatusFormatFlag(flags);
  return [=] {
    api::JsonArray all;
    for (const clusters::Cluster& cluster : clusters::AllClusters())
      all.push_back(clusters::Describe(cluster, clusters::StateOf(cluster)));
    fmt::print("{}", StatusText(all, *format));
    return 0;
  };
}

}  // namespace skiff
