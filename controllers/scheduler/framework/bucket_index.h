#pragma once

#include <absl/container/btree_set.h>

#include <algorithm>
#include <cstdint>
#include <initializer_list>
#include <string_view>
#include <utility>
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
    for (const Bucket bucket : buckets) items_.emplace(bucket, item);
  }

  void Remove(const Buckets& buckets, T* item) {
    for (const Bucket bucket : buckets) items_.erase({bucket, item});
  }

  // Whatever is in any of the buckets, once each and in no order to rely on.
  std::vector<T*> Find(const Buckets& buckets) const {
    std::vector<T*> found;
    for (const Bucket bucket : buckets) {
      for (auto at = items_.lower_bound({bucket, nullptr}); at != items_.end() && at->first == bucket; ++at)
        found.push_back(at->second);
    }
    std::ranges::sort(found);
    found.erase(std::unique(found.begin(), found.end()), found.end());
    return found;
  }

 private:
  absl::btree_set<std::pair<Bucket, T*>> items_;
};

}  // namespace skiff::controllers::scheduler
