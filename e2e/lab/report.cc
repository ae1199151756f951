#include "e2e/lab/report.h"

#include <algorithm>

namespace skiff::lab {
namespace {

using Grid = std::vector<std::vector<std::string>>;

size_t CharacterCount(const std::string& text) {
  return std::ranges::count_if(text, [](char byte) { return (byte & 0xc0) != 0x80; });
}

std::string Render(const Grid& grid, Markup markup) {
  std::vector<size_t> widths(grid.front().size());
  for (const auto& row : grid) {
    for (size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], CharacterCount(row[i]));
  }
  std::string text;
  for (const auto& row : grid) {
    if (markup == Markup::kMarkdown) {
      text += fmt::format("| {} |\n", fmt::join(row, " | "));
      if (&row == &grid.front())
        text += fmt::format("|{}\n", fmt::join(std::vector<std::string_view>(row.size(), " --- |"), ""));
      continue;
    }
    for (size_t i = 0; i + 1 < row.size(); ++i)
      text += row[i] + std::string(widths[i] - CharacterCount(row[i]) + 2, ' ');
    text += row.back() + '\n';
  }
  return text;
}

std::string Mark(const Cell& cell) {
  const std::string_view mark = cell.bad_interleavings == 0 ? "✓" : "✗";
  if (cell.interleavings == 1) return std::string(mark);
  return fmt::format("{} {}/{}{} bad", mark, cell.bad_interleavings, cell.interleavings, cell.exhaustive ? "" : "+");
}

std::vector<std::string> Figures(const Design& design, const Cell& cell) {
  return {std::string(design.name),
          Mark(cell),
          cell.verdict.outcome,
          !cell.caller_learned   ? "-"
          : *cell.caller_learned ? "yes"
                                 : "no",
          std::to_string(cell.verdict.lost_updates),
          cell.spec_writers.empty() ? "nobody" : fmt::format("{}", fmt::join(cell.spec_writers, ", ")),
          std::to_string(cell.requests),
          std::to_string(cell.writes),
          std::to_string(cell.generations)};
}

}  // namespace

std::string Summary(const Matrix& matrix, Markup markup) {
  Grid grid{{"Scenario"}};
  for (const Design& design : matrix.designs) grid[0].emplace_back(design.name);
  for (const Row& row : matrix.rows) {
    std::vector<std::string>& line = grid.emplace_back();
    line.emplace_back(markup == Markup::kMarkdown ? row.scenario->title : row.scenario->name);
    for (const std::optional<Cell>& cell : row.cells) line.push_back(cell ? Mark(*cell) : "-");
  }
  return Render(grid, markup);
}

std::string Details(const Matrix& matrix, Markup markup, Latency latency) {
  std::string text;
  for (const Row& row : matrix.rows) {
    Grid grid{{"Design", "Good", "Outcome", "Caller learned", "Lost updates", "Spec written by", "Requests", "Writes",
               "Generations"}};
    if (latency == Latency::kShown) grid[0].emplace_back("Latency");
    for (size_t i = 0; i < row.cells.size(); ++i) {
      const std::optional<Cell>& cell = row.cells[i];
      if (!cell) continue;
      grid.push_back(Figures(matrix.designs[i], *cell));
      if (latency == Latency::kLeftOut) continue;
      grid.back().push_back(fmt::format("{:.1f} ms", std::chrono::duration<double, std::milli>(cell->latency).count()));
    }
    const Scenario& scenario = *row.scenario;
    text += markup == Markup::kMarkdown ? fmt::format("### {} (`{}`)", scenario.title, scenario.name)
                                        : fmt::format("{} ({})", scenario.title, scenario.name);
    text += fmt::format("\n\n{}\n\n{}\n", scenario.about, Render(grid, markup));
  }
  return text;
}

}  // namespace skiff::lab
