#include "e2e/bench/growth.h"

#include <algorithm>
#include <limits>

namespace skiff::bench {
namespace {

constexpr size_t kGrowthFactor = 10;

Result<Growth::PerItem> RunTrial(Bench& bench, const GrowthWork& work, size_t items, double cpu_ceiling,
                                 bool& stopped) {
  // Less than this says more about the allocator's spare room than about the work.
  constexpr double kLeastMib = 2;
  SKIFF_TRY(bench.LaunchAnew([&] { return bench.https().Control("POST", "settle"); }));
  const double empty_mib = bench.usage().resident_mib;
  Trial trial(bench, items, cpu_ceiling);
  work.run(trial);
  const Usage usage = SKIFF_TRY(trial.Finish());
  stopped = trial.stopped();
  bench.Release();
  const auto count = static_cast<double>(items);
  return Growth::PerItem{usage.cpu_seconds / count, std::max(usage.resident_mib - empty_mib, kLeastMib) / count};
}

Result<Growth> RunTrials(Bench& bench, const GrowthWork& work) {
  constexpr double kHopelessGrowth = 4;
  Growth growth{work.name, bench.Sized(work.items)};
  const size_t many = kGrowthFactor * growth.items;
  growth.small = SKIFF_TRY(RunTrial(bench, work, growth.items, std::numeric_limits<double>::max(), growth.stopped));
  const double cpu_ceiling = kHopelessGrowth * growth.small.cpu_seconds * static_cast<double>(many);
  growth.large = SKIFF_TRY(RunTrial(bench, work, many, cpu_ceiling, growth.stopped));
  return growth;
}

}  // namespace

std::vector<GrowthWork> GrowthWorks() {
  std::vector<GrowthWork> all;
  for (const auto& works : {VerbGrowthWorks(), ObjectGrowthWorks(), RuleGrowthWorks(), ControllerGrowthWorks()})
    all.insert(all.end(), works.begin(), works.end());
  return all;
}

// Whatever else the machine does only adds to a cost, so a work that seems to exceed is run again, and the lower
// figures count, at both sizes.
Result<Growth> MeasureGrowth(Bench& bench, const GrowthWork& work) {
  Growth growth = SKIFF_TRY(RunTrials(bench, work));
  if (!growth.exceeds() || growth.stopped) return growth;
  const Growth again = SKIFF_TRY(RunTrials(bench, work));
  const auto lower = [](const Growth::PerItem& a, const Growth::PerItem& b) {
    return Growth::PerItem{std::min(a.cpu_seconds, b.cpu_seconds), std::min(a.memory_mib, b.memory_mib)};
  };
  growth.small = lower(growth.small, again.small);
  if (!again.stopped) growth.large = lower(growth.large, again.large);
  return growth;
}

std::string GrowthHeader() {
  return "| Work | N | CPU per item at N (us) | At 10 N | Ratio | Memory per item at N (KiB) | At 10 N | Ratio |\n"
         "| --- | ---: | ---: | ---: | ---: | ---: | ---: | ---: |\n";
}

std::string GrowthRow(const Growth& growth) {
  const auto marked = [](double ratio) {
    return ratio > kAllowedGrowth ? fmt::format("**{:.2f}** !", ratio) : fmt::format("{:.2f}", ratio);
  };
  return fmt::format("| {} | {} | {:.1f} | {}{:.1f} | {} | {:.1f} | {:.1f} | {} |\n", growth.work, growth.items,
                     growth.small.cpu_seconds * 1e6, growth.stopped ? "over " : "", growth.large.cpu_seconds * 1e6,
                     marked(growth.cpu_ratio()), growth.small.memory_mib * 1024, growth.large.memory_mib * 1024,
                     marked(growth.memory_ratio()));
}

}  // namespace skiff::bench
