#include "containers/engine/stats_provider.h"

#include <algorithm>
#include <mutex>
#include <vector>

#include "api/object.h"
#include "api/quantity.h"

namespace skiff::containers {

// One list of metrics asks for many pods in a row, so all are read at once and the samples serve for a moment.
std::optional<metrics::v1beta1::PodMetrics> StatsProvider::Usage(const core::v1::Pod& pod, Time now) {
  constexpr auto kFresh = std::chrono::seconds(2);
  constexpr auto kMaxWindow = std::chrono::minutes(1);
  constexpr auto kMinWindow = std::chrono::milliseconds(500);
  const std::lock_guard lock(mutex_);
  if (!read_at_ || After({}) - *read_at_ > kMaxWindow) {
    ReadAll();
    SleepUntil(After(kMinWindow));
    ReadAll();
  } else if (After({}) - *read_at_ > kFresh) {
    ReadAll();
  }

  metrics::v1beta1::PodMetrics usage;
  for (const auto* statuses : {&pod.status().init_container_statuses(), &pod.status().container_statuses()}) {
    for (const core::v1::ContainerStatus& status : *statuses) {
      if (!status.state().has_running()) continue;
      const auto found = samples_.find(EngineIdOf(status.container_id()));
      if (found == samples_.end() || found->second.window == Duration()) return std::nullopt;
      metrics::v1beta1::ContainerMetrics& container = *usage.add_containers();
      container.set_name(status.name());
      (*container.mutable_usage())["cpu"].set_text(api::MilliQuantity(found->second.milli_cpu));
      (*container.mutable_usage())["memory"].set_text(api::BinaryQuantity(found->second.counters.memory_bytes));
      usage.set_window(FormatDuration(std::chrono::round<std::chrono::milliseconds>(found->second.window)));
    }
  }
  if (usage.containers().empty()) return std::nullopt;
  *usage.mutable_timestamp() = api::Timestamp(now);
  return usage;
}

void StatsProvider::ReadAll() {
  std::vector<ListedContainer> containers = runtime_.engine().List(runtime_.LabelsOf()).value_or({});
  std::erase_if(containers,
                [](const ListedContainer& container) { return !container.labels.contains(kContainerLabel); });
  const auto earlier = std::exchange(samples_, {});
  ForEachConcurrently(containers.size(), 4, [&](size_t i) {
    const Result<ContainerCounters> counters = runtime_.engine().Measure(containers[i].id);
    if (!counters.ok()) return;
    Sample& sample = samples_[containers[i].id] = {After({}), *counters};
    const auto before = earlier.find(containers[i].id);
    if (before == earlier.end()) return;
    sample.window = sample.time - before->second.time;
    sample.milli_cpu = std::max<int64_t>(0, (counters->cpu - before->second.counters.cpu) * 1000 / sample.window);
  });
  read_at_ = After({});
}

}  // namespace skiff::containers
