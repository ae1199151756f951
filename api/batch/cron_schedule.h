#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string_view>

#include "base/result.h"
#include "base/time_zone.h"

namespace skiff::api {

// What is wrong with a CronJob's schedule, or nothing: five fields, or a name such as "@daily" or "@every 1h".
std::string_view CheckCronSchedule(std::string_view schedule);

// The times of a schedule: those at which the zone's clocks show a minute that it names. So a time that the clocks
// skip never comes, and one that they repeat comes twice. "@every" counts from whichever time it is asked about.
class CronSchedule {
 public:
  using Seconds = std::chrono::sys_seconds;

  // Else kInvalid, with the message of CheckCronSchedule.
  static Result<CronSchedule> Parse(std::string_view text, TimeZone zone = {});

  // The first time after `after`. Nothing if it names only days that no month has.
  std::optional<Seconds> Next(Seconds after) const;
  // The last time in (after, until]. The cost grows with the logarithm of how many there are.
  std::optional<Seconds> Latest(Seconds after, Seconds until) const;

  const TimeZone& zone() const { return zone_; }

 private:
  friend std::string_view CheckCronSchedule(std::string_view schedule);

  // These return what is wrong with the text, or nothing.
  std::string_view Read(std::string_view text);
  std::string_view ReadFields(std::string_view text);

  bool NamesDay(std::chrono::sys_days day) const;
  // The first time in [from, end), all three as the zone's clocks show them.
  std::optional<Seconds> FirstOnTheClock(Seconds from, Seconds end) const;

  TimeZone zone_;
  std::optional<std::chrono::seconds> every_;
  // Bit N stands for the value N.
  uint64_t minutes_ = 0;
  uint64_t hours_ = 0;
  uint64_t days_ = 0;
  uint64_t months_ = 0;
  uint64_t weekdays_ = 0;
};

}  // namespace skiff::api
