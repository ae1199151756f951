#include "apiserver/registry/change_feed.h"

#include <utility>

namespace skiff::apiserver {

ChangeFeed::ChangeFeed(storage::Store& store, const std::vector<std::string>& prefixes) : store_(store) {
  for (const std::string& prefix : prefixes) sources_.push_back({prefix, &store.Track(prefix)});
}

std::vector<storage::Event> ChangeFeed::Take() {
  std::vector<storage::Event> events;
  for (Source& source : sources_) {
    if (source.latest->load() <= source.seen) continue;
    Records changed;
    if (source.seen == 0 || !ReadHistory(source, changed)) Relist(source, changed);
    for (const auto& [key, after] : changed) {
      const storage::RecordPtr before = std::exchange(source.records[key], after);
      if (!after) source.records.erase(key);
      const bool same = before && after ? before->revision == after->revision : before == after;
      if (!same) events.push_back({source.seen, before, after});
    }
  }
  return events;
}

bool ChangeFeed::ReadHistory(Source& source, Records& changed) const {
  const storage::Revision goal = source.latest->load();
  const std::unique_ptr<storage::Cursor> cursor = store_.Watch(source.prefix, source.seen);
  while (source.seen < goal) {
    const Result<std::vector<storage::Event>> events = cursor->Next(Deadline());
    if (!events.ok()) return false;
    for (const storage::Event& event : *events) changed[event.key()] = event.after;
    source.seen = cursor->position();
  }
  return true;
}

void ChangeFeed::Relist(Source& source, Records& changed) const {
  const storage::Page page = store_.List({.prefix = source.prefix}).value();
  changed.clear();
  for (const auto& [key, record] : source.records) changed[key] = nullptr;
  for (const storage::RecordPtr& record : page.records) changed[record->key] = record;
  source.seen = page.revision;
}

}  // namespace skiff::apiserver
