#include <fmt/ranges.h>

#include <CLI/CLI.hpp>
#include <fstream>

#include "base/text.h"
#include "client/timeline.h"
#include "e2e/lab/record.h"
#include "e2e/lab/report.h"

namespace skiff::lab {
namespace {

// The one of this name, or all if it is empty.
template <typename T>
Result<std::span<const T>> Named(std::span<const T> all, std::string_view what, const std::string& name) {
  if (name.empty()) return all;
  std::vector<std::string_view> names;
  for (const T& candidate : all) {
    if (candidate.name == name) return std::span(&candidate, 1);
    names.push_back(candidate.name);
  }
  return Fail(Reason::kNotFound, "unknown {} {:?}; there are: {}", what, name, fmt::join(names, ", "));
}

struct Flags {
  std::string scenario;
  std::string design;
  std::string format = "table";
  std::string fixes = "on";
  std::string record;
  bool trace = false;
};

Result<> Record(const std::string& checkout) {
  const Matrix with_fixes = ObserveAll(Scenarios(), Designs(), true);
  const Matrix without_fixes = ObserveAll(Scenarios(), Designs(), false);
  const std::vector<RecordedFile> files = SKIFF_TRY(Recordings(checkout, with_fixes, without_fixes));
  for (const RecordedFile& file : files) {
    if (!(std::ofstream(file.path) << file.text << std::flush))
      return SystemError("cannot write " + file.path.string());
  }
  return {};
}

Result<> Report(const Flags& flags) {
  const auto scenarios = SKIFF_TRY(Named<Scenario>(Scenarios(), "scenario", flags.scenario));
  const auto designs = SKIFF_TRY(Named(Designs(), "design", flags.design));
  if (scenarios.size() == 1 && designs.size() == 1 && !designs[0].AppliesTo(scenarios[0].workload())) {
    return Fail(Reason::kBadRequest, "{} have no design {}", scenarios[0].workload().id.name, designs[0].name);
  }
  const Matrix matrix = ObserveAll(scenarios, designs, flags.fixes == "on");
  if (flags.format == "json") {
    fmt::print("{}", MatrixJson(matrix, Latency::kShown));
    return {};
  }
  const Markup markup = flags.format == "markdown" ? Markup::kMarkdown : Markup::kPlain;
  fmt::print("{}", Details(matrix, markup, Latency::kShown));
  if (scenarios.size() > 1) fmt::print("{}", Summary(matrix, markup));
  for (size_t i = 0; flags.trace && i < designs.size(); ++i) {
    const std::optional<Cell>& cell = matrix.rows[0].cells[i];
    if (cell) fmt::print("{}:\n{}\n", designs[i].name, client::FormatTimeline(cell->history));
  }
  return {};
}

int LabMain(int argc, char** argv) {
  Flags flags;
  CLI::App app("Runs scenarios against each rollback design, on fresh clusters.", "skiff-lab");
  app.option_defaults()->always_capture_default();
  CLI::Option* scenario = app.add_option("SCENARIO", flags.scenario, "Only this scenario");
  app.add_option("--design", flags.design, "Only this design");
  app.add_option("-o,--format", flags.format)->check(CLI::IsMember({"table", "markdown", "json"}));
  app.add_option("--fixes", flags.fixes, "off shows Kubernetes' behaviour")->check(CLI::IsMember({"on", "off"}));
  app.add_flag("--trace", flags.trace, "Print the timeline of the run that each cell describes")->needs(scenario);
  app.add_option("--record", flags.record, "Rewrite the matrix in this checkout's docs and dashboard")
      ->check(CLI::ExistingDirectory);
  CLI11_PARSE(app, argc, argv);

  const Result<> outcome = flags.record.empty() ? Report(flags) : Record(flags.record);
  if (!outcome.ok()) fmt::print(stderr, "skiff-lab: {}\n", Printable(outcome.error().message));
  return outcome.ok() ? 0 : 1;
}

}  // namespace
}  // namespace skiff::lab

int main(int argc, char** argv) { return skiff::lab::LabMain(argc, argv); }
