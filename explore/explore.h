#pragma once

#include <functional>
#include <set>
#include <string>
#include <string_view>

#include "explore/analysis/report.h"
#include "explore/run/settings.h"

// Runs a controller once for every moment at which a fault could hurt it, and reports what ends differently.
namespace skiff::explore {

struct Options {
  Settings settings;
  std::set<Fault> faults = {Fault::kCrash, Fault::kLostReply, Fault::kRefusal,
                            Fault::kStale, Fault::kMissed,    Fault::kRewind};
  unsigned jobs = 1;
  // How long the first run waits for a further change, as from a controller's timer, before it takes the state as
  // final.
  Duration linger = std::chrono::seconds(2);

  std::string replay;  // The name of the one plan to try. Empty for all.
  Narrator narrate;    // Hears of that one.

  std::string command;                             // For a shell: what replays a plan, once flags are added.
  std::function<void(std::string_view)> progress;  // Called by one thread at a time. May be null.
};

// Fails if it could not explore. The message may have several lines, and a program's output.
Result<Report> Explore(const Options& options);

}  // namespace skiff::explore
