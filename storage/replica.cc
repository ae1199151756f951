#include "storage/replica.h"

#include <algorithm>
#include <cstdint>
#include <utility>

#include "base/text.h"

namespace skiff::storage {

RecordPtr Replica::MakeRecord(std::string key, std::string_view value, Revision revision) const {
  return std::make_shared<const Record>(
      Record{std::move(key), stamp_ ? stamp_(value, revision) : std::string(value), revision});
}

std::vector<Event> Replica::Publish(std::vector<Commit> commits) {
  if (commits.empty()) return {};
  std::vector<Event> changes;
  changes.reserve(commits.size());
  for (Commit& commit : commits) {
    RecordPtr after = commit.value ? MakeRecord(commit.key, *commit.value, commit.revision) : nullptr;
    changes.push_back({commit.revision, nullptr, std::move(after), std::move(commit.audit)});
  }

  const std::lock_guard lock(mutex_);
  for (size_t i = 0; i < changes.size(); ++i) {
    Event& change = changes[i];
    const auto slot = records_.try_emplace(std::move(commits[i].key)).first;
    change.before = std::exchange(slot->second, change.after);
    if (!change.before && !change.after) Fatal("the storage backend removed a key that was not there");
    if (!change.after) records_.erase(slot);
  }
  history_.Append(changes);
  for (const Event& change : changes) Announce(change);
  // Last, so that whoever reads it without the lock finds the trackers up to date.
  revision_ = changes.back().revision;
  return changes;
}

Result<> Replica::Check(const Mutation& mutation) const {
  const std::lock_guard lock(mutex_);
  const auto found = records_.find(mutation.key);
  const Revision current = found == records_.end() ? 0 : found->second->revision;
  if (current != mutation.expected) {
    return Fail(Reason::kConflict, "{} is at revision {}, not {}", Printable(mutation.key), current, mutation.expected);
  }
  if (!mutation.guard) return {};
  const auto& [prefix, unchanged_since] = *mutation.guard;
  const auto topic = topics_.find(prefix);
  if (topic != topics_.end() && topic->second.latest <= unchanged_since) return {};
  for (auto next = records_.lower_bound(prefix); next != records_.end() && next->first.starts_with(prefix); ++next) {
    if (next->second->revision > unchanged_since) {
      return Fail(Reason::kConflict, "{} was written after revision {}", Printable(next->first), unchanged_since);
    }
  }
  return {};
}

Revision Replica::oldest_revision() const {
  const std::lock_guard lock(mutex_);
  return history_.floor();
}

RecordPtr Replica::Get(std::string_view key) const {
  const std::lock_guard lock(mutex_);
  const auto found = records_.find(key);
  return found == records_.end() ? nullptr : found->second;
}

Result<Page> Replica::List(const Range& range) const {
  const size_t limit = range.limit == 0 ? SIZE_MAX : range.limit;
  std::unique_lock lock(mutex_);
  Page page = SKIFF_TRY(Collect(range, range.accept ? SIZE_MAX : limit));
  lock.unlock();  // The filter may be slow, or read the store.
  if (!range.accept) return page;

  std::vector<RecordPtr> candidates = std::exchange(page.records, {});
  page.remaining = candidates.size();
  for (RecordPtr& candidate : candidates) {
    if (page.records.size() == limit) break;
    --page.remaining;
    if (range.accept(*candidate)) page.records.push_back(std::move(candidate));
  }
  return page;
}

// The past is the present with every later change undone.
Result<Page> Replica::Collect(const Range& range, size_t most) const {
  Page page{.revision = range.at == 0 ? revision() : range.at};
  if (page.revision < history_.floor()) return Expired(page.revision);
  if (page.revision > revision()) {
    return Fail(Reason::kTimeout, "Too large resource version: {}, current: {}", page.revision, revision());
  }

  std::map<std::string_view, RecordPtr> undone;
  for (const Event& change : history_.After(page.revision)) {
    const std::string& key = change.key();
    if (key.starts_with(range.prefix) && key > range.after_key) undone.try_emplace(key, change.before);
  }

  const auto add = [&](const RecordPtr& record) {
    if (!record) return;
    if (page.records.size() < most) {
      page.records.push_back(record);
    } else {
      ++page.remaining;
    }
  };
  auto past = undone.begin();
  auto present =
      range.after_key < range.prefix ? records_.lower_bound(range.prefix) : records_.upper_bound(range.after_key);
  for (; present != records_.end() && present->first.starts_with(range.prefix); ++present) {
    for (; past != undone.end() && past->first < present->first; ++past) add(past->second);
    add(past != undone.end() && past->first == present->first ? (past++)->second : present->second);
  }
  for (; past != undone.end(); ++past) add(past->second);
  return page;
}

Error Replica::Expired(Revision revision) const {
  return Fail(Reason::kExpired, "too old resource version: {} ({})", revision, history_.floor());
}

}  // namespace skiff::storage
