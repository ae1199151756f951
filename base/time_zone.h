#pragma once

#include <absl/time/time.h>

#include <chrono>
#include <string>
#include <string_view>

#include "base/result.h"

namespace skiff {

// A zone of the IANA database, by default UTC. Its rules are read from the system's files when it is first asked for.
class TimeZone {
 public:
  // A stretch of time in which the zone's clocks are not reset.
  struct Period {
    std::chrono::seconds offset;  // East of UTC.
    std::chrono::sys_seconds end;
  };

  // By a name such as "Europe/Berlin". Else kInvalid.
  static Result<TimeZone> Load(std::string_view name);

  Period PeriodAt(std::chrono::sys_seconds time) const;
  // RFC 3339, with the zone's offset.
  std::string Format(std::chrono::sys_seconds time) const;

 private:
  absl::TimeZone zone_;
};

}  // namespace skiff
