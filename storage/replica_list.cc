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

// The filter may be slow, or read the store, so it runs without the lock. If it leaves the page short, all starts again
// with several times as many records, which needs no revision to stay in the history meanwhile.
Result<Page> Replica::List(const Range& range) const {
  constexpr size_t kGrowth = 4;
  const size_t limit = range.limit == 0 ? SIZE_MAX : range.limit;
  const bool only_records = range.at == 0 && range.queries.empty();  // Neither the history nor an index.
  for (size_t most = limit;; most *= kGrowth) {
    std::unique_lock lock(only_records ? list_mutex_ : mutex_);
    Page page = SKIFF_TRY(Collect(range, most));
    lock.unlock();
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
  if (range.at == 0 || range.at == revision()) {
    std::optional<Page> indexed = CollectIndexed(range, most);
    return indexed ? *std::move(indexed) : CollectPresent(range, most);
  }
  if (range.at < history_.floor()) return Expired(range.at);
  if (range.at > revision()) {
    return Fail(Reason::kTimeout, "Too large resource version: {}, current: {}", range.at, revision());
  }
  const std::vector<RecordPtr>& past = RecordsAt(range.prefix, range.at);
  return FirstOf({std::ranges::upper_bound(past, range.after_key, {}, &Record::key), past.end()}, most, range.at);
}

Page Replica::CollectPresent(const Range& range, size_t most) const {
  Page page{.revision = revision()};
  auto next =
      range.after_key < range.prefix ? records_.lower_bound(range.prefix) : records_.upper_bound(range.after_key);
  for (; next != records_.end() && next->key.starts_with(range.prefix); ++next) {
    if (page.records.size() == most) {
      const std::string end = PastPrefix(range.prefix);
      page.remaining = (end.empty() ? records_.size() : records_.lower_bound_rank(end)) - records_.rank(next);
      break;
    }
    page.records.push_back(next->record);
  }
  return page;
}

// The past is the present with every later change undone.
const std::vector<RecordPtr>& Replica::RecordsAt(const std::string& prefix, Revision revision) const {
  for (const PastList& list : past_lists_) {
    if (list.revision == revision && list.prefix == prefix) return list.records;
  }
  constexpr size_t kMaxPastLists = 16;
  if (past_lists_.size() == kMaxPastLists) past_lists_.pop_front();
  std::vector<RecordPtr>& records = past_lists_.emplace_back(PastList{prefix, revision}).records;

  std::map<std::string_view, RecordPtr> undone;
  for (const Event& change : history_.After(revision)) {
    if (change.key().starts_with(prefix)) undone.try_emplace(change.key(), change.before);
  }
  const auto add = [&](const RecordPtr& record) {
    if (record) records.push_back(record);
  };
  auto past = undone.begin();
  for (auto now = records_.lower_bound(prefix); now != records_.end() && now->key.starts_with(prefix); ++now) {
    for (; past != undone.end() && past->first < now->key; ++past) add(past->second);
    add(past != undone.end() && past->first == now->key ? (past++)->second : now->record);
  }
  for (; past != undone.end(); ++past) add(past->second);
  return records;
}

// Only prefixes that end in a slash are indexed, so that a record is in few indexes, which its key leads to.
std::optional<Page> Replica::CollectIndexed(const Range& range, size_t most) const {
  constexpr size_t kFewestWorthIndexing = 64;
  if (range.queries.empty() || !range.prefix.ends_with('/')) return std::nullopt;
  if (CollectPresent({range.prefix}, 0).remaining < kFewestWorthIndexing) return std::nullopt;

  std::vector<std::pair<const RecordIndex*, const IndexQuery*>> choices;
  for (const IndexQuery& query : range.queries) {
    const auto [index, is_new] = indexes_[range.prefix].try_emplace(query.index, query.terms_of);
    if (is_new) {
      for (const RecordPtr& record : CollectPresent({range.prefix}, SIZE_MAX).records) index->second.Add(record);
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
