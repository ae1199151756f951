#include <cstddef>
#include <cstdint>
#include <string_view>

#include "api/batch/cron_schedule.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using skiff::api::CronSchedule;
  const skiff::Result<CronSchedule> schedule = CronSchedule::Parse({reinterpret_cast<const char*>(data), size});
  if (!schedule.ok()) return 0;
  const CronSchedule::Seconds start(std::chrono::years(60));
  const std::optional<CronSchedule::Seconds> next = schedule->Next(start);
  if (next && (*next <= start || schedule->Latest(start, *next) != next)) skiff::Fatal("Next and Latest disagree");
  return 0;
}
