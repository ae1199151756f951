#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "e2e/bench/trial.h"

// Whether ten times the work costs more for each item.
namespace skiff::bench {

inline constexpr double kAllowedGrowth = 1.5;

struct GrowthWork {
  std::string_view name;
  size_t items;  // At the smaller size.
  std::function<void(Trial&)> run;
};

// Each of these has a file.
std::vector<GrowthWork> VerbGrowthWorks();
std::vector<GrowthWork> ObjectGrowthWorks();
std::vector<GrowthWork> RuleGrowthWorks();
std::vector<GrowthWork> ControllerGrowthWorks();
std::vector<GrowthWork> GrowthWorks();

struct Growth {
  struct PerItem {
    double cpu_seconds = 0;
    double memory_mib = 0;  // Beyond an empty cluster's.
  };

  std::string_view work;
  size_t items = 0;
  PerItem small;
  PerItem large;
  bool stopped = false;  // The larger trial took so long that its CPU is only a lower bound.

  double cpu_ratio() const { return large.cpu_seconds / small.cpu_seconds; }
  double memory_ratio() const { return large.memory_mib / small.memory_mib; }
  bool exceeds() const { return cpu_ratio() > kAllowedGrowth || memory_ratio() > kAllowedGrowth; }
};

Result<Growth> MeasureGrowth(Bench& bench, const GrowthWork& work);

// In Markdown.
std::string GrowthHeader();
std::string GrowthRow(const Growth& growth);

}  // namespace skiff::bench
