// The part of Replica that tells watchers and trackers of changes.

#include <algorithm>
#include <chrono>
#include <utility>

#include "storage/replica.h"

namespace skiff::storage {

// A cursor that remembers only where its next change lies. With nothing to see it has no place in the history at all,
// so other keys' changes neither wake it nor make it expire.
class Replica::Watcher final : public Cursor {
 public:
  // Needs the lock, as do Notice and Lose.
  Watcher(Replica& replica, Topics::iterator topic, Revision after, const std::vector<IndexQuery>& queries)
      : replica_(replica), topic_(topic), start_(after), latest_(topic->second.latest) {
    Join(topic->second, queries);
    if (after < replica_.history_.floor()) {
      behind_at_ = after;
    } else {
      Read(after, 0);
    }
  }

  ~Watcher() override {
    const std::lock_guard lock(replica_.mutex_);
    Topic& topic = topic_->second;
    Leave(topic);
    if (topic.watchers.empty() && topic.indexes.empty() && !topic.tracked) replica_.topics_.erase(topic_);
  }

  void Notice(Revision change) {
    latest_ = change;
    if (!behind_at_ && change > start_) FallBehindAt(change - 1);
  }

  // The changes between these two revisions will never be known.
  void Lose(Revision from, Revision to) {
    if (!behind_at_ && std::max(start_, from) < to) FallBehindAt(std::max(start_, from));
  }

  Result<std::vector<Event>> Next(Deadline deadline) override {
    std::unique_lock lock(replica_.mutex_);
    while (!behind_at_ && !cancelled_ && std::chrono::steady_clock::now() < deadline) {
      waiting_ = true;
      lock.unlock();
      news_.Wait(deadline);
      lock.lock();
      waiting_ = false;
    }
    if (cancelled_) return Fail(Reason::kServiceUnavailable, "the watch was cancelled");
    if (!behind_at_) return std::vector<Event>();
    if (*behind_at_ < replica_.history_.floor()) return replica_.Expired(*behind_at_);
    return Read(*behind_at_, kBatchBytes);
  }

  Revision position() const override {
    const std::lock_guard lock(replica_.mutex_);
    return behind_at_.value_or(std::max(start_, replica_.revision()));
  }

  void Cancel() override {
    const std::lock_guard lock(replica_.mutex_);
    cancelled_ = true;
    Wake();
  }

 private:
  static constexpr size_t kBatchBytes = 256 << 10;

  // Of its queries it goes by the one that it shares with the fewest others: by "instance=7", and not by "app=web".
  void Join(Topic& topic, const std::vector<IndexQuery>& queries) {
    if (queries.empty()) {
      topic.watchers.insert(this);
      return;
    }
    const auto sharers = [&](const IndexQuery& query) {
      size_t count = 0;
      const auto index = topic.indexes.find(query.index);
      if (index == topic.indexes.end()) return count;
      for (const std::string& term : query.any_of) {
        const auto found = index->second.by_term.find(term);
        if (found != index->second.by_term.end()) count += found->second.size();
      }
      return count;
    };
    const IndexQuery& query = *std::ranges::min_element(queries, {}, sharers);
    index_ = query.index;
    terms_ = query.any_of;
    for (const std::string& term : terms_) {
      topic.indexes.try_emplace(index_, WatcherIndex{query.terms_of}).first->second.by_term[term].insert(this);
    }
  }

  void Leave(Topic& topic) {
    topic.watchers.erase(this);
    if (terms_.empty()) return;
    auto& by_term = topic.indexes.at(index_).by_term;
    for (const std::string& term : terms_) {
      by_term[term].erase(this);
      if (by_term[term].empty()) by_term.erase(term);
    }
    if (by_term.empty()) topic.indexes.erase(index_);
  }

  void FallBehindAt(Revision revision) {
    behind_at_ = revision;
    Wake();
  }

  void Wake() {
    if (std::exchange(waiting_, false)) news_.Notify();
  }

  // Takes changes until they fill the budget, and stops just short of the next one.
  std::vector<Event> Read(Revision after, size_t budget) {
    behind_at_.reset();
    std::vector<Event> changes;
    size_t bytes = 0;
    for (const Event& change : replica_.history_.After(after)) {
      if (change.revision > latest_) break;
      if (!change.key().starts_with(topic_->first)) continue;
      if (bytes >= budget) {
        behind_at_ = change.revision - 1;
        break;
      }
      bytes += Footprint(change);
      changes.push_back(change);
    }
    return changes;
  }

  Replica& replica_;
  const Topics::iterator topic_;
  const Revision start_;
  std::string index_;
  std::vector<std::string> terms_;
  Revision latest_;                    // Nothing that concerns it has changed since.
  std::optional<Revision> behind_at_;  // What follows this revision is yet to be returned. Nothing if up to date.
  bool waiting_ = false;
  bool cancelled_ = false;
  Signal news_;
};

std::unique_ptr<Cursor> Replica::Watch(std::string prefix, Revision after) {
  return WatchWhere(std::move(prefix), after, {});
}

std::unique_ptr<Cursor> Replica::WatchWhere(std::string prefix, Revision after,
                                            const std::vector<IndexQuery>& queries) {
  const std::lock_guard lock(mutex_);
  return std::make_unique<Watcher>(*this, TopicFor(std::move(prefix)), std::max(after, kFirstRevision), queries);
}

const std::atomic<Revision>& Replica::Track(std::string prefix) {
  const std::lock_guard lock(mutex_);
  Topic& topic = TopicFor(std::move(prefix))->second;
  topic.tracked = true;
  return topic.latest;
}

Replica::Topics::iterator Replica::TopicFor(std::string prefix) {
  const auto [topic, is_new] = topics_.try_emplace(std::move(prefix));
  if (is_new) topic->second.latest = revision();
  return topic;
}

// Visits the topics that are prefixes of the key, longest first, without looking at the rest. The last topic that
// sorts no later than the key is either such a prefix, or else shows how long the next one can be: for the key
// "pods/b/x", meeting "pods/a/" leaves only "pods/" and shorter.
void Replica::Announce(const Event& change) {
  std::string_view stem = change.key();
  for (auto next = topics_.upper_bound(stem); next != topics_.begin();) {
    auto& [prefix, topic] = *--next;
    if (stem.starts_with(prefix)) {
      AnnounceIn(topic, change);
    } else {
      stem = {stem.begin(), std::mismatch(stem.begin(), stem.end(), prefix.begin(), prefix.end()).first};
      next = topics_.upper_bound(stem);
    }
  }
}

void Replica::AnnounceIn(Topic& topic, const Event& change) {
  topic.latest = change.revision;
  for (Watcher* watcher : topic.watchers) watcher->Notice(change.revision);
  for (const auto& [name, index] : topic.indexes) {
    for (const Record* record : {change.before.get(), change.after.get()}) {
      if (record == nullptr) continue;
      for (const std::string& term : index.terms_of(*record)) {
        const auto found = index.by_term.find(term);
        if (found == index.by_term.end()) continue;
        for (Watcher* watcher : found->second) watcher->Notice(change.revision);
      }
    }
  }
}

void Replica::Reset(std::vector<RecordPtr> records, Revision revision) {
  Records contents;
  for (RecordPtr& record : records) contents.insert(contents.end(), Slot{record->key, std::move(record)});

  const std::unique_lock no_lists = LockLists();
  const std::lock_guard lock(mutex_);
  records_.swap(contents);
  history_.Restart(revision);
  past_lists_.clear();
  indexes_.clear();
  rewritten_at_ = revision;
  for (auto& [prefix, topic] : topics_) {
    topic.latest = revision;
    for (Watcher* watcher : topic.watchers) watcher->Lose(revision_, revision);
    for (const auto& [name, index] : topic.indexes) {
      for (const auto& [term, watchers] : index.by_term) {
        for (Watcher* watcher : watchers) watcher->Lose(revision_, revision);
      }
    }
  }
  revision_ = revision;
}

}  // namespace skiff::storage
