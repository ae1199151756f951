#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>

#include "base/result.h"

namespace skiff::api {

// Completion indexes of a Job, which the API writes as "1,3-5,7". Costs go by the ranges, not by the indexes.
class IndexSet {
 public:
  // Only rising indexes below `completions`. Else kInvalid.
  static Result<IndexSet> Parse(std::string_view text, int32_t completions);
  // For what is stored: leaves out whatever is malformed, or is beyond a Job that has since been scaled down.
  static IndexSet Read(std::string_view text, int32_t completions);

  void Add(int32_t index) { AddRange(index, index + 1); }
  void Add(const IndexSet& other);
  void Remove(int32_t index);

  bool Has(int32_t index) const { return FirstAbsentFrom(index) != index; }
  int32_t FirstAbsentFrom(int32_t index) const;
  int32_t size() const { return size_; }
  int32_t CountShared(const IndexSet& other) const;
  std::string Text() const;

 private:
  void AddRange(int32_t begin, int32_t end);

  std::map<int32_t, int32_t> ranges_;  // From the first index to one past the last. No two touch.
  int32_t size_ = 0;
};

}  // namespace skiff::api
