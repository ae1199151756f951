#include "storage/replica.h"

#include <algorithm>
#include <utility>

#include "base/text.h"

namespace skiff::storage {

std::vector<Commit> CommitsAfter(Revision revision, std::vector<Mutation> mutations) {
  std::vector<Commit> commits;
  commits.reserve(mutations.size());
  for (Mutation& mutation : mutations) {
    commits.push_back({++revision, std::move(mutation.key), std::move(mutation.value), std::move(mutation.audit)});
  }
  return commits;
}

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

  const std::unique_lock no_lists = LockLists();
  const std::lock_guard lock(mutex_);
  for (size_t i = 0; i < changes.size(); ++i) {
    Event& change = changes[i];
    const auto slot = records_.insert(Slot{commits[i].key}).first;
    if (change.after) slot->key = change.after->key;
    change.before = std::exchange(slot->record, change.after);
    if (!change.before && !change.after) Fatal("the storage backend removed a key that was not there");
    if (!change.after) records_.erase(slot);
    UpdateIndexes(change);
  }
  history_.Append(changes);
  std::erase_if(past_lists_, [this](const PastList& list) { return list.revision < history_.floor(); });
  for (const Event& change : changes) Announce(change);
  // Last, so that whoever reads it without the lock finds the trackers up to date.
  revision_ = changes.back().revision;
  return changes;
}

std::vector<Event> Replica::PublishRewrite(std::vector<Commit> commits) {
  if (!commits.empty()) rewritten_at_ = commits.back().revision;
  return Publish(std::move(commits));
}

Result<> Replica::Check(const Mutation& mutation) const {
  SKIFF_TRY(CheckRevisions(mutation));
  for (const Precondition& precondition : mutation.preconditions) SKIFF_TRY(precondition.check());
  return {};
}

Result<> Replica::CheckRevisions(const Mutation& mutation) const {
  if (mutation.read_at != 0 && mutation.read_at < rewritten_at()) {
    return Fail(Reason::kConflict, "the store was rewritten after revision {}", mutation.read_at);
  }
  const std::lock_guard lock(mutex_);
  const auto found = records_.find(mutation.key);
  const Revision current = found == records_.end() ? 0 : found->record->revision;
  if (current != mutation.expected) {
    return Fail(Reason::kConflict, "{} is at revision {}, not {}", Printable(mutation.key), current, mutation.expected);
  }
  if (!mutation.guard) return {};
  const auto& [prefix, unchanged_since] = *mutation.guard;
  const auto topic = topics_.find(prefix);
  if (topic != topics_.end() && topic->second.latest <= unchanged_since) return {};
  for (auto next = records_.lower_bound(prefix); next != records_.end() && next->key.starts_with(prefix); ++next) {
    if (next->record->revision > unchanged_since) {
      return Fail(Reason::kConflict, "{} was written after revision {}", Printable(next->key), unchanged_since);
    }
  }
  return {};
}

size_t Replica::size() const {
  const std::lock_guard lock(mutex_);
  return records_.size();
}

Revision Replica::oldest_revision() const {
  const std::lock_guard lock(mutex_);
  return history_.floor();
}

RecordPtr Replica::Get(std::string_view key) const {
  const std::lock_guard lock(mutex_);
  const auto found = records_.find(key);
  return found == records_.end() ? nullptr : found->record;
}

Error Replica::Expired(Revision revision) const {
  return Fail(Reason::kExpired, "too old resource version: {} ({})", revision, history_.floor());
}

}  // namespace skiff::storage
