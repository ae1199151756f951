#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "controllers/runner/cache.h"
#include "controllers/runner/plan.h"
#include "proto/core/v1/event.pb.h"

namespace skiff::controllers {

// Lets a burst through, and then one more in each interval.
class Allowance {
 public:
  bool Take(Time now, int burst, Duration interval);

 private:
  Time spent_until_;
};

core::v1::ObjectReference ReferenceTo(const Object& object);

// Turns notes into writes of Events, within Kubernetes' limits. For each object and reason: a repeat raises the count
// of its Event; from the tenth different message on, all share one Event; and after 25, one gets through every five
// minutes.
class Recorder {
 public:
  explicit Recorder(const Cache& cache) : cache_(cache) {}

  std::vector<Action> Record(const core::v1::ObjectReference& subject, std::span<const Event> events,
                             const std::string& component, Time now);

 private:
  // The Events about one object for one reason.
  struct Series {
    Allowance allowance;
    Time last_used;
    std::vector<std::pair<uint64_t, int64_t>> stamps;  // From a message's fingerprint to the end of its Event's name.
    int64_t combined = 0;
  };

  // What ends the name of the Event that the message belongs in. Stamps rise, so Events sort by age.
  int64_t StampFor(Series& series, const std::string& message, Time now);
  core::v1::Event EventFor(const core::v1::ObjectReference& subject, int64_t stamp, Time now) const;
  void ForgetQuietSeries(Time now);

  const Cache& cache_;
  std::map<std::string, Series> series_;
  int64_t last_stamp_ = 0;
  size_t sweep_at_ = 0;
};

}  // namespace skiff::controllers
