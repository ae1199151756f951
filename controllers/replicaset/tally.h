#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <span>
#include <string_view>
#include <tuple>
#include <unordered_map>
#include <vector>

#include "api/selector/selector.h"
#include "controllers/runner/object.h"

namespace skiff::controllers {

// The active pods of a ReplicaSet or ReplicationController, counted and ranked one at a time.
class ReplicaTally {
 public:
  struct Counts {
    int32_t active = 0;
    int32_t labelled = 0;  // They have all of the template's labels.
    int32_t ready = 0;
    int32_t available = 0;

    void Add(const Counts& other, int32_t sign);
    bool operator==(const Counts&) const = default;
  };

  template <typename Spec>
  explicit ReplicaTally(const Spec& spec)
      : template_labels_(api::LabelSelector::Equalities(spec.template_().metadata().labels())),
        wait_(spec.min_ready_seconds()) {}
  ReplicaTally(const ReplicaTally&) = delete;

  // Returns when time will have changed the pod's rank or availability. By then, and whenever the pod changes, it must
  // be removed and added again.
  std::optional<Time> Add(const Object& pod, Time now);
  void Remove(const Object* pod);

  Counts counts() const { return counts_; }
  Counts CountsWithout(std::span<const Object* const> pods) const;
  // When the next ready pod will count as available, if any is yet to.
  std::optional<Time> next_available() const;
  // The one that is least missed comes first.
  std::vector<const Object*> MostExpendable(size_t count) const;

 private:
  using Rank = std::tuple<bool, Phase, bool, int32_t, int, int64_t, int, int64_t, std::string_view, const Object*>;

  struct Entry {
    Counts counts;
    std::set<Rank>::iterator rank;
    std::optional<Time> available_at;
  };

  const api::LabelSelector template_labels_;
  const int64_t wait_;
  Counts counts_;
  std::unordered_map<const Object*, Entry> entries_;
  std::set<Rank> ranks_;
  std::multiset<Time> available_at_;
};

}  // namespace skiff::controllers
