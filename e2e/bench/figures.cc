#include "e2e/bench/figures.h"

#include <algorithm>
#include <cmath>

#include "api/json.h"
#include "base/text.h"

namespace skiff::bench {
namespace {

// Three significant digits, and never an exponent.
std::string Rounded(double value) {
  const int decimals = value == 0 ? 0 : 2 - static_cast<int>(std::floor(std::log10(std::abs(value))));
  return fmt::format("{:.{}f}", value, std::clamp(decimals, 0, 6));
}

std::string WithUnit(const Figure& figure) {
  return Printable(fmt::format("{} {}", Rounded(figure.value), figure.unit));
}

std::string Verdict(double ratio, double target) {
  if (target == 0) return "";
  if (!(ratio < target)) return fmt::format("{}", target);
  return fmt::format("{}, missed by {:.0f}%", target, std::ceil(100 * (1 - ratio / target)));
}

std::string AlignedTable(std::vector<std::vector<std::string>> rows) {
  std::vector<size_t> widths(rows.front().size());
  for (const auto& row : rows) {
    for (size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], row[i].size());
  }
  std::vector<std::string> rule;
  for (const size_t width : widths) rule.emplace_back(width, '-');
  rows.insert(rows.begin() + 1, rule);
  std::string table;
  for (const auto& row : rows) {
    for (size_t i = 0; i < row.size(); ++i) table += fmt::format("| {:{}} ", row[i], widths[i]);
    table += "|\n";
  }
  return table;
}

}  // namespace

double Percentile(std::vector<double> samples, double share) {
  const auto rank = static_cast<size_t>(std::ceil(share * static_cast<double>(samples.size())));
  const auto chosen = samples.begin() + static_cast<std::ptrdiff_t>(std::clamp<size_t>(rank, 1, samples.size()) - 1);
  std::nth_element(samples.begin(), chosen, samples.end());
  return *chosen;
}

std::string FiguresToJson(const Figures& figures) {
  std::vector<std::string> lines;
  for (const Figure& figure : figures) {
    lines.push_back(api::JsonText(api::JsonObject{{"work", figure.work},
                                                  {"measure", figure.measure},
                                                  {"value", figure.value},
                                                  {"unit", figure.unit},
                                                  {"target", figure.target}}));
  }
  return fmt::format("{{\"figures\": [\n  {}\n]}}\n", fmt::join(lines, ",\n  "));
}

Result<Figures> FiguresFromJson(std::string_view text) {
  const api::Json json = SKIFF_TRY(api::ParseJson(text));
  Figures figures;
  for (const api::Json& entry : api::ArrayAt(json, "figures")) {
    const api::Json* value = api::Find(entry, "value");
    if (value == nullptr || !value->is_number())
      return Fail(Reason::kBadRequest, "figure {} has no value", figures.size() + 1);
    figures.push_back({std::string(api::TextAt(entry, "work")), std::string(api::TextAt(entry, "measure")),
                       value->to_number<double>(), std::string(api::TextAt(entry, "unit"))});
    const api::Json* target = api::Find(entry, "target");
    if (target != nullptr && target->is_number()) figures.back().target = target->to_number<double>();
  }
  if (figures.empty()) return Fail(Reason::kBadRequest, "there are no figures; expected what --json wrote");
  return figures;
}

std::string FiguresTable(const Figures& figures) {
  std::vector<std::vector<std::string>> rows = {{"Work", "Measure", "Value"}};
  for (const Figure& figure : figures) rows.push_back({figure.work, figure.measure, WithUnit(figure)});
  return AlignedTable(rows);
}

std::string RatioTable(const Figures& baseline, const Figures& candidate) {
  std::vector<std::vector<std::string>> rows = {{"Work", "Measure", "Baseline", "Candidate", "Times better", "Target"}};
  for (const Figure& theirs : baseline) {
    const auto ours = std::find_if(candidate.begin(), candidate.end(), [&](const Figure& figure) {
      return figure.work == theirs.work && figure.measure == theirs.measure && figure.unit == theirs.unit;
    });
    if (ours == candidate.end()) continue;
    const double ratio = theirs.unit == "/s" ? ours->value / theirs.value : theirs.value / ours->value;
    rows.push_back({Printable(theirs.work), Printable(theirs.measure), WithUnit(theirs), WithUnit(*ours),
                    std::isfinite(ratio) ? Rounded(ratio) : "-", Verdict(ratio, ours->target)});
  }
  return AlignedTable(rows);
}

}  // namespace skiff::bench
