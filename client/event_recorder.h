#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "api/object.h"
#include "client/request.h"
#include "client/token_bucket.h"
#include "proto/core/v1/event.pb.h"

namespace skiff::client {

// To one version of a stored object.
core::v1::ObjectReference ReferenceTo(const api::Type& type, const api::MetaView& object);
// To an object of a built-in kind, whatever its version.
core::v1::ObjectReference ReferenceTo(const api::Message& object);

// One time that something happened. An Event counts those that are alike.
struct Occurrence {
  core::v1::ObjectReference subject;
  bool warning = false;
  std::string reason;
  std::string message;
  Time time;
};

// Names the Event that an occurrence is counted in.
using EventNamer = std::function<std::string(const Occurrence&)>;

// A repeat has the same name, so it is counted even across a restart.
std::string NameByContent(const Occurrence& occurrence);

// Kubernetes' limits on Events. For each object and reason: a repeat belongs in the same Event; from the tenth
// different message on, all share one Event; and after 25, one gets through every five minutes.
class EventCorrelator {
 public:
  struct Match {
    std::string name;
    int64_t stamp = 0;  // What the name ends in. Stamps rise, so Events sort by age.
    bool combined = false;
  };

  // Nothing for spam. The cluster's revision keeps names apart across a restart, even on a clock that stands still.
  std::optional<Match> Correlate(const Occurrence& occurrence, int64_t revision);

 private:
  struct Series {
    TokenBucket spam_filter;
    Time last_seen;
    std::vector<std::pair<uint64_t, int64_t>> stamps;  // By the fingerprint of the message.
    int64_t combined_stamp = 0;
  };

  int64_t StampFor(Series& series, const Occurrence& occurrence, int64_t revision);
  void ForgetQuietSeries(Time now);

  std::map<uint64_t, Series> series_;  // By the fingerprint of the subject and the reason.
  int64_t last_stamp_ = 0;
  size_t sweep_at_ = 0;
};

// Turns occurrences into writes of Events. The caller sends them, as whoever it is and on whichever fiber suits it.
class EventRecorder {
 public:
  struct Options {
    std::string component;  // The source. An Event that the correlator names has it as reportingComponent too.
    std::string host;
    // Takes the place of the correlator, so that nothing is combined or dropped.
    EventNamer name;
    // Finds the stored Event whose count a repeat raises. Without it, every write is a creation.
    std::function<std::optional<core::v1::Event>(std::string_view namespace_name, std::string_view name)> find;
  };

  explicit EventRecorder(Options options) : options_(std::move(options)) {}

  // One write for each Event that changes, oldest first. `revision` is for the correlator.
  std::vector<Request> Record(std::span<const Occurrence> occurrences, int64_t revision = 0);

 private:
  core::v1::Event FindOrStart(const Occurrence& occurrence, const std::string& name) const;

  Options options_;
  EventCorrelator correlator_;
};

}  // namespace skiff::client
