#pragma once

#include <algorithm>
#include <cstdint>
#include <initializer_list>
#include <set>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "base/text.h"

namespace skiff::controllers::scheduler {

// A hash of something that two things must have in common if one is to concern the other, such as a label and a
// selector that demands it. A collision costs only a needless look.
using Bucket = uint64_t;
using Buckets = std::vector<Bucket>;

inline Bucket BucketOf(std::initializer_list<std::string_view> parts) {
  Bucket bucket = 0;
  for (const std::string_view part : parts) bucket = bucket * 31 + Fingerprint(part);
  return bucket;
}

template <typename T>
class BucketIndex {
 public:
  void Add(const Buckets& buckets, T* item) {
    for (const Bucket bucket : buckets) items_[bucket].insert(item);
  }

  void Remove(const Buckets& buckets, T* item) {
    for (const Bucket bucket : buckets) {
      std::set<T*>& items = items_[bucket];
      items.erase(item);
      if (items.empty()) items_.erase(bucket);
    }
  }

  // Whatever is in any of the buckets, once each and in no order to rely on.
  std::vector<T*> Find(const Buckets& buckets) const {
    std::vector<T*> found;
    for (const Bucket bucket : buckets) {
      const auto items = items_.find(bucket);
      if (items != items_.end()) found.insert(found.end(), items->second.begin(), items->second.end());
    }
    std::ranges::sort(found);
    found.erase(std::unique(found.begin(), found.end()), found.end());
    return found;
  }

 private:
  std::unordered_map<Bucket, std::set<T*>> items_;
};

}  // namespace skiff::controllers::scheduler
