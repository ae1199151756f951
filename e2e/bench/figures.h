#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"

namespace skiff::bench {

// One measured number. Less is better, unless its unit is a rate.
struct Figure {
  std::string work;
  std::string measure;
  double value = 0;
  std::string unit;   // "ms", "MiB", "/s" and so on.
  double target = 0;  // How many times better than Kubernetes' it should be, if that is set.

  bool operator==(const Figure&) const = default;
};
using Figures = std::vector<Figure>;

// The least sample that at least this share of them do not exceed. There must be one.
double Percentile(std::vector<double> samples, double share);

std::string FiguresToJson(const Figures& figures);
Result<Figures> FiguresFromJson(std::string_view text);

// These tables are Markdown.
std::string FiguresTable(const Figures& figures);
// For each figure that both have, how many times better the candidate's is, and whether that meets its target.
std::string RatioTable(const Figures& baseline, const Figures& candidate);

}  // namespace skiff::bench
