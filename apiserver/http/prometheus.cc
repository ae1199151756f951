#include "apiserver/http/prometheus.h"

#include <sys/resource.h>

#include "base/exposition.h"
#include "base/platform.h"

namespace skiff::apiserver {
namespace {

double CpuSeconds() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return static_cast<double>(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
         static_cast<double>(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) / 1e6;
}

}  // namespace

net::HttpResponse ServeMetrics(const Registry& registry) {
  std::string text = registry.counts().Exposition();
  const auto add = [&text](std::string_view name, std::string_view type, std::string_view help, auto value) {
    text += MetricFamily(name, type, help).Add("", value).text();
  };
  const storage::Store& store = registry.store();
  add("skiff_store_revision", "gauge", "The latest revision.", store.revision());
  add("skiff_store_oldest_revision", "gauge", "The earliest revision that a watch can resume from.",
      store.oldest_revision());
  add("skiff_store_writable", "gauge", "1 unless writes are being refused.", store.Health().ok() ? 1 : 0);
  add("process_resident_memory_bytes", "gauge", "Resident memory.", platform::ResidentBytes());
  add("process_cpu_seconds_total", "counter", "User and system CPU time.", CpuSeconds());
  return {200, {{"Content-Type", "text/plain; version=0.0.4; charset=utf-8"}}, std::move(text)};
}

}  // namespace skiff::apiserver
