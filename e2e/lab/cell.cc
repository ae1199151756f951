#include "e2e/lab/cell.h"

#include <algorithm>

#include "base/text.h"

namespace skiff::lab {
namespace {

// Controllers by their names, and people's tools by their field managers.
std::string WriterOf(const v1::HistoryItem& write) {
  if (write.user() == kCaller) return write.subresource() == "rollback" ? "API server" : "caller";
  return write.user().starts_with("system:") ? write.user().substr(write.user().rfind(':') + 1) : write.manager();
}

Cell MeasureRun(Run& run, Verdict verdict) {
  const Run::Tally& tally = run.tally();
  Cell cell{std::move(verdict)};
  if (tally.requests > 0) {
    cell.caller_learned = !tally.unsure && tally.reply == (run.Restored() ? Reply::kDone : Reply::kRefused);
  }
  cell.requests = tally.requests;
  cell.generations = run.Generation() - tally.first_generation;
  cell.latency = tally.latency;
  cell.earlier = run.EarlierWrites();
  cell.history = run.Writes();
  cell.notes = run.notes();
  for (const v1::HistoryItem& write : cell.history.items()) {
    const std::string& resource = write.resource();
    const bool to_workload = resource == run.workload().id.name;
    if (to_workload || resource == "replicasets" || resource == "pods") ++cell.writes;
    const bool in_spec = std::any_of(write.changes().begin(), write.changes().end(),
                                     [](const v1::FieldChange& change) { return change.path().starts_with("spec."); });
    if (to_workload && in_spec && !Contains(cell.spec_writers, WriterOf(write))) {
      cell.spec_writers.push_back(WriterOf(write));
    }
  }
  return cell;
}

}  // namespace

Cell Observe(const Scenario& scenario, const Design& design, bool fixes) {
  constexpr int kEnoughRuns = 50;
  Cell cell;
  int runs = 0;
  int bad_runs = 0;
  Choices choices;
  bool more = true;
  for (; more && (bad_runs == 0 || runs < kEnoughRuns); more = choices.NextPath()) {
    Run run(scenario.workload(), design, choices, fixes);
    Verdict verdict = scenario.play(run);
    if (choices.abandoned()) continue;
    const bool first_bad = !verdict.good && bad_runs++ == 0;
    if (runs++ == 0 || first_bad) cell = MeasureRun(run, std::move(verdict));
  }
  cell.exhaustive = !more;
  cell.interleavings = runs;
  cell.bad_interleavings = bad_runs;
  return cell;
}

Matrix ObserveAll(std::span<const Scenario> scenarios, std::span<const Design> designs, bool fixes) {
  Matrix matrix{{designs.begin(), designs.end()}};
  for (const Scenario& scenario : scenarios) {
    Row& row = matrix.rows.emplace_back(Row{&scenario});
    for (const Design& design : designs) {
      std::optional<Cell>& cell = row.cells.emplace_back();
      if (design.AppliesTo(scenario.workload())) cell = Observe(scenario, design, fixes);
    }
  }
  return matrix;
}

}  // namespace skiff::lab
