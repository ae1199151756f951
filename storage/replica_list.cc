// The part of Replica that lists. A page costs what it holds, however much lies beyond it.

#include <algorithm>
#include <cstdint>
#include <span>
#include <utility>

#include "storage/replica.h"

namespace skiff::storage {
namespace {

// The least string that sorts after all that start with the prefix. Empty if there is none.
std::string PastPrefix(std::string prefix) {
  while (prefix.ends_with('\xff')) prefix.pop_back();
  if (!prefix.empty()) prefix.back() = static_cast<char>(prefix.back() + 1);
  return prefix;
}

Page FirstOf(std::span<const RecordPtr> records, size_t most, Revision revision) {
  const std::span<const RecordPtr> taken = records.first(std::min(most, records.size()));
  return {{taken.begin(), taken.end()}, revision, records.size() - taken.size()};
}

}  // namespace

// Whoever waits holds the turnstile, so a list that lets go of the lock cannot take it again ahead of them.
std::unique_lock<std::mutex> Replica::LockLists() const {
  const std::lock_guard in_turn(list_turnstile_);
  return std::unique_lock(list_mutex_);
}

// The filter may be slow, or read the store, so it runs without the lock. If it leaves the page short, all starts again
// with several times as many records, which needs no revision to stay in the history meanwhile.
Result<Page> Replica::List(const Range& range) const {
  constexpr size_t kGrowth = 4;
  const size_t limit = range.limit == 0 ? SIZE_MAX : range.limit;
  for (size_t most = limit;; most *= kGrowth) {
    Page page = SKIFF_TRY(Collect(range, most));
    if (!range.accept) return page;

    std::vector<RecordPtr> candidates = std::exchange(page.records, {});
    page.remaining += candidates.size();
    for (RecordPtr& candidate : candidates) {
      if (page.records.size() == limit) break;
      --page.remaining;
      if (range.accept(*candidate)) page.records.push_back(std::move(candidate));
    }
    if (page.records.size() == limit || page.remaining == 0) return page;
  }
}

Result<Page> Replica::Collect(const Range& range, size_t most) const {
  std::unique_lock lock = LockLists();
  if (range.at > revision()) {
    return Fail(Reason::kTimeout, "Too large resource version: {}, current: {}", range.at, revision());
  }
  if (range.at != 0 && range.at < revision()) return CollectPast(range, most, lock);
  if (std::optional<Page> indexed = CollectIndexed(range, most)) return *std::move(indexed);
  Result<Page> page = CollectPresent(range, most, &lock);
  // The writes that it let in may have outrun the history.
  return page.ok() ? std::move(page) : CollectPresent(range, most, nullptr);
}

Result<Page> Replica::CollectPresent(const Range& range, size_t most, std::unique_lock<std::mutex>* lock) const {
  const Revision present = revision();
  const size_t count = CountIn(range);
  std::vector<RecordPtr> records = SKIFF_TRY(RecordsAt(range, present, most, lock));
  const size_t remaining = count - records.size();
  return Page{std::move(records), present, remaining};
}

Result<Page> Replica::CollectPast(const Range& range, size_t most, std::unique_lock<std::mutex>& lock) const {
  constexpr size_t kMaxPastLists = 16;
  if (range.at < history_.floor()) return Expired(range.at);
  auto past = std::ranges::find_if(
      past_lists_, [&](const PastList& list) { return list.revision == range.at && list.prefix == range.prefix; });
  if (past == past_lists_.end()) {
    std::vector<RecordPtr> records = SKIFF_TRY(RecordsAt({range.prefix}, range.at, SIZE_MAX, &lock));
    if (past_lists_.size() == kMaxPastLists) past_lists_.pop_front();
    past = past_lists_.insert(past_lists_.end(), {range.prefix, range.at, std::move(records)});
  }
  const std::vector<RecordPtr>& all = past->records;
  return FirstOf({std::ranges::upper_bound(all, range.after_key, {}, &Record::key), all.end()}, most, range.at);
}

Replica::Records::const_iterator Replica::FirstAfter(const std::string& prefix, std::string_view key) const {
  return key < prefix ? records_.lower_bound(prefix) : records_.upper_bound(key);
}

size_t Replica::CountIn(const Range& range) const {
  const std::string past = PastPrefix(range.prefix);
  const size_t end = past.empty() ? records_.size() : records_.lower_bound_rank(past);
  return end - std::min(end, records_.rank(FirstAfter(range.prefix, range.after_key)));
}

// The past is the present with every later change undone.
Result<std::vector<RecordPtr>> Replica::RecordsAt(const Range& range, Revision at, size_t most,
                                                  std::unique_lock<std::mutex>* lock) const {
  constexpr size_t kRecordsInOneTurn = 256;
  std::vector<RecordPtr> records;
  std::map<std::string, RecordPtr, std::less<>> undone;  // Of the keys that are still to come.
  for (Revision seen = at;;) {
    if (seen < history_.floor()) return Expired(at);
    const std::string_view last = records.empty() ? range.after_key : records.back()->key;
    for (const Event& change : history_.After(std::exchange(seen, revision()))) {
      if (change.key().starts_with(range.prefix) && change.key() > last) undone.emplace(change.key(), change.before);
    }
    const size_t goal = lock == nullptr ? most : std::min(most, records.size() + kRecordsInOneTurn);
    for (auto now = FirstAfter(range.prefix, last); records.size() < goal;) {
      const bool is_present = now != records_.end() && now->key.starts_with(range.prefix);
      if (is_present && (undone.empty() || now->key < undone.begin()->first)) {
        records.push_back((now++)->record);
        continue;
      }
      if (undone.empty()) return records;
      const auto past = undone.extract(undone.begin());
      if (is_present && now->key == past.key()) ++now;
      if (past.mapped()) records.push_back(past.mapped());
    }
    if (lock == nullptr || records.size() == most) return records;
    lock->unlock();
    *lock = LockLists();
  }
}

// Only prefixes that end in a slash are indexed, so that a record is in few indexes, which its key leads to.
std::optional<Page> Replica::CollectIndexed(const Range& range, size_t most) const {
  constexpr size_t kFewestWorthIndexing = 64;
  if (range.queries.empty() || !range.prefix.ends_with('/')) return std::nullopt;
  if (CountIn({range.prefix}) < kFewestWorthIndexing) return std::nullopt;

  std::vector<std::pair<const RecordIndex*, const IndexQuery*>> choices;
  for (const IndexQuery& query : range.queries) {
    const auto [index, is_new] = indexes_[range.prefix].try_emplace(query.index, query.terms_of);
    if (is_new) {
      const std::vector<RecordPtr> all = RecordsAt({range.prefix}, revision(), SIZE_MAX, nullptr).value();
      for (const RecordPtr& record : all) index->second.Add(record);
    }
    choices.emplace_back(&index->second, &query);
  }
  const auto [index, query] =
      std::ranges::min(choices, {}, [](const auto& choice) { return choice.first->Count(choice.second->any_of); });
  return FirstOf(index->Find(query->any_of, range.after_key, std::max(most, most + 1)), most, revision());
}

void Replica::UpdateIndexes(const Event& change) {
  const std::string_view key = change.key();
  for (size_t slash = key.find('/'); slash != key.npos && !indexes_.empty(); slash = key.find('/', slash + 1)) {
    const auto found = indexes_.find(key.substr(0, slash + 1));
    if (found == indexes_.end()) continue;
    for (auto& [name, index] : found->second) {
      if (change.before) index.Remove(change.before);
      if (change.after) index.Add(change.after);
    }
    if (found->second.begin()->second.empty()) indexes_.erase(found);
  }
}

}  // namespace skiff::storage
