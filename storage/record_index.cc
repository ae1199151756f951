#include "storage/record_index.h"

#include <algorithm>

namespace skiff::storage {

void RecordIndex::Add(const RecordPtr& record) {
  ++size_;
  for (std::string& term : terms_of_(*record)) {
    auto& records = by_term_[std::move(term)];
    records.insert(records.end(), record);
  }
}

void RecordIndex::Remove(const RecordPtr& record) {
  --size_;
  for (const std::string& term : terms_of_(*record)) {
    const auto found = by_term_.find(term);
    if (found == by_term_.end()) continue;
    found->second.erase(record);
    if (found->second.empty()) by_term_.erase(found);
  }
}

size_t RecordIndex::Count(std::span<const std::string> terms) const {
  size_t count = 0;
  for (const std::string& term : terms) {
    if (const auto found = by_term_.find(term); found != by_term_.end()) count += found->second.size();
  }
  return count;
}

std::vector<RecordPtr> RecordIndex::Find(std::span<const std::string> terms, std::string_view after_key,
                                         size_t most) const {
  std::vector<RecordPtr> records;
  for (const std::string& term : terms) {
    const auto found = by_term_.find(term);
    if (found == by_term_.end()) continue;
    auto next = found->second.upper_bound(after_key);
    for (size_t taken = 0; taken < most && next != found->second.end(); ++taken) records.push_back(*next++);
  }
  if (terms.size() == 1) return records;
  std::ranges::sort(records, ByKey());
  records.erase(std::unique(records.begin(), records.end()), records.end());
  records.resize(std::min(most, records.size()));
  return records;
}

}  // namespace skiff::storage
