#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "controllers/runner/runner.h"

namespace skiff::controllers {

class [[deprecated("use client::EventRecorder")]] Recorder {
 public:
  explicit Recorder(const Cache& cache) : cache_(cache) {}

  std::vector<Action> Record(const core::v1::ObjectReference& subject, std::span<const Event> events,
                             const std::string& component, Time now) {
    if (cache_.IsNamespaceTerminating(subject.namespace_())) return {};
    std::vector<client::Occurrence> occurrences;
    for (const Event& event : events) occurrences.push_back(OccurrenceOf(subject, event, now));
    client::EventRecorder& recorder =
        recorders_.try_emplace(component, EventRecorderFor({.component = component}, cache_)).first->second;
    std::vector<Action> actions;
    for (client::Request& write : recorder.Record(occurrences, cache_.revision()))
      actions.push_back({std::move(write)});
    return actions;
  }

 private:
  const Cache& cache_;
  std::map<std::string, client::EventRecorder> recorders_;
};

[[deprecated("use client::ReferenceTo")]] inline core::v1::ObjectReference ReferenceTo(const Object& object) {
  return client::ReferenceTo(object.resource->type, object.meta());
}

}  // namespace skiff::controllers
