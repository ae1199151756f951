#include "storage/history.h"

#include <algorithm>

namespace skiff::storage {

size_t Footprint(const Event& change) {
  constexpr size_t kBookkeeping = sizeof(Event) + sizeof(Record) + 128;  // With the allocator's and the counts' share.
  const auto size_of = [](const RecordPtr& record) { return record ? record->key.size() + record->value.size() : 0; };
  return kBookkeeping + std::max(size_of(change.before), size_of(change.after)) +
         (change.audit ? change.audit->size() : 0);
}

void History::Restart(Revision floor) {
  changes_.clear();
  bytes_ = 0;
  floor_ = floor;
}

void History::Append(const std::vector<Event>& changes) {
  for (const Event& change : changes) bytes_ += Footprint(change);
  while (bytes_ > budget_ && !changes_.empty()) {
    bytes_ -= Footprint(changes_.front());
    floor_ = changes_.front().revision;
    changes_.pop_front();
  }
  changes_.insert(changes_.end(), changes.begin(), changes.end());
}

History::Changes History::After(Revision revision) const {
  // Most readers are nearly up to date, so the search starts from the end and widens.
  const auto size = static_cast<std::ptrdiff_t>(changes_.size());
  std::ptrdiff_t reach = 1;
  while (reach < size && changes_.end()[-reach].revision > revision) reach *= 4;
  const auto is_earlier = [revision](const Event& change) { return change.revision <= revision; };
  return {std::partition_point(changes_.end() - std::min(reach, size), changes_.end(), is_earlier), changes_.end()};
}

}  // namespace skiff::storage
