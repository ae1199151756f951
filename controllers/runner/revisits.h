#pragma once

#include <map>
#include <optional>
#include <set>
#include <utility>
#include <vector>

#include "base/clock.h"

namespace skiff::controllers {

// Which parts of a running total must be counted again: those that have changed, and those that time will change. With
// it, a pass over an owner of thousands of pods costs only what has happened since the last.
template <typename Id>
class Revisits {
 public:
  void Touch(const Id& id) { Set(id, Time::min()); }

  // Replaces the part's time. Without one it stands until it is touched.
  void Set(const Id& id, std::optional<Time> time) {
    if (const auto earlier = times_.extract(id)) in_order_.erase({earlier.mapped(), id});
    if (!time) return;
    times_.emplace(id, *time);
    in_order_.emplace(*time, id);
  }

  // They stay due until they are Set.
  std::vector<Id> Due(Time now) const {
    std::vector<Id> due;
    for (auto at = in_order_.begin(); at != in_order_.end() && at->first <= now; ++at) due.push_back(at->second);
    return due;
  }

 private:
  std::map<Id, Time> times_;
  std::set<std::pair<Time, Id>> in_order_;
};

}  // namespace skiff::controllers
