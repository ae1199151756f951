#include "api/batch/index_set.h"

#include <algorithm>
#include <iterator>
#include <optional>
#include <utility>

#include "base/text.h"

namespace skiff::api {
namespace {

// The first and last index of "3" or "3-5".
std::optional<std::pair<int32_t, int32_t>> ParseIndexRange(std::string_view text) {
  const auto [from, to] = Cut(text, '-');
  const std::optional<int32_t> first = ParseInteger<int32_t>(from);
  if (!first) return std::nullopt;
  if (!Contains(text, '-')) return std::pair(*first, *first);
  const std::optional<int32_t> last = ParseInteger<int32_t>(to);
  return last > first ? std::optional(std::pair(*first, *last)) : std::nullopt;
}

}  // namespace

Result<IndexSet> IndexSet::Parse(std::string_view text, int32_t completions) {
  IndexSet set;
  int32_t least = 0;
  for (const std::string_view item : Split(text, ',')) {
    const auto range = ParseIndexRange(item);
    if (!range) return Fail(Reason::kInvalid, "{:?} is neither an index nor a rising range such as 3-5", item);
    const auto [first, last] = *range;
    if (first < least) return Fail(Reason::kInvalid, "the indexes must rise, and {} does not", first);
    if (last >= completions) return Fail(Reason::kInvalid, "{} is not below the {} completions", last, completions);
    least = last + 1;
    set.AddRange(first, least);
  }
  return set;
}

IndexSet IndexSet::Read(std::string_view text, int32_t completions) {
  IndexSet set;
  for (const std::string_view item : Split(text, ',')) {
    const auto range = ParseIndexRange(item);
    if (range && range->first < completions) set.AddRange(range->first, std::min(range->second, completions - 1) + 1);
  }
  return set;
}

void IndexSet::Add(const IndexSet& other) {
  for (const auto& [begin, end] : other.ranges_) AddRange(begin, end);
}

void IndexSet::Remove(int32_t index) {
  if (!Has(index)) return;
  const auto range = std::prev(ranges_.upper_bound(index));
  const int32_t end = std::exchange(range->second, index);
  if (range->first == index) ranges_.erase(range);
  if (index + 1 < end) ranges_.emplace(index + 1, end);
  --size_;
}

void IndexSet::AddRange(int32_t begin, int32_t end) {
  auto at = ranges_.upper_bound(begin);
  if (at != ranges_.begin() && std::prev(at)->second >= begin) --at;
  for (; at != ranges_.end() && at->first <= end; at = ranges_.erase(at)) {
    begin = std::min(begin, at->first);
    end = std::max(end, at->second);
    size_ -= at->second - at->first;
  }
  ranges_.emplace_hint(at, begin, end);
  size_ += end - begin;
}

int32_t IndexSet::FirstAbsentFrom(int32_t index) const {
  const auto after = ranges_.upper_bound(index);
  return after == ranges_.begin() ? index : std::max(index, std::prev(after)->second);
}

int32_t IndexSet::CountShared(const IndexSet& other) const {
  IndexSet either = *this;
  either.Add(other);
  return other.size_ - (either.size_ - size_);
}

std::string IndexSet::Text() const {
  std::string text;
  for (const auto& [begin, end] : ranges_) {
    text += fmt::format("{}{}", text.empty() ? "" : ",", begin);
    if (end - begin > 1) text += fmt::format("{}{}", end - begin == 2 ? ',' : '-', end - 1);
  }
  return text;
}

}  // namespace skiff::api
