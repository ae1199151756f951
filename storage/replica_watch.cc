// The half of Replica that tells watchers and trackers of changes.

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
  Watcher(Replica& replica, Topics::iterator topic, Revision after) : replica_(replica), topic_(topic), start_(after) {
    topic_->second.watchers.push_back(this);
    if (after < replica_.history_.floor()) {
      behind_at_ = after;
    } else {
      Read(after, 0);
    }
  }

  ~Watcher() override {
    const std::lock_guard lock(replica_.mutex_);
    Topic& topic = topic_->second;
    std::erase(topic.watchers, this);
    if (topic.watchers.empty() && !topic.tracked) replica_.topics_.erase(topic_);
  }

  void Notice(Revision change) {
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
    const Revision latest = topic_->second.latest;
    for (const Event& change : replica_.history_.After(after)) {
      if (change.revision > latest) break;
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
  std::optional<Revision> behind_at_;  // What follows this revision is yet to be returned. Nothing if up to date.
  bool waiting_ = false;
  bool cancelled_ = false;
  Signal news_;
};

std::unique_ptr<Cursor> Replica::Watch(std::string prefix, Revision after) {
  const std::lock_guard lock(mutex_);
  return std::make_unique<Watcher>(*this, TopicFor(std::move(prefix)), std::max(after, kFirstRevision));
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
      topic.latest = change.revision;
      for (Watcher* watcher : topic.watchers) watcher->Notice(change.revision);
    } else {
      stem = {stem.begin(), std::mismatch(stem.begin(), stem.end(), prefix.begin(), prefix.end()).first};
      next = topics_.upper_bound(stem);
    }
  }
}

void Replica::Reset(std::vector<RecordPtr> records, Revision revision) {
  decltype(records_) contents;
  for (RecordPtr& record : records) {
    const std::string& key = record->key;
    contents.emplace_hint(contents.end(), key, std::move(record));
  }

  const std::lock_guard lock(mutex_);
  records_.swap(contents);
  history_.Restart(revision);
  for (auto& [prefix, topic] : topics_) {
    topic.latest = revision;
    for (Watcher* watcher : topic.watchers) watcher->Lose(revision_, revision);
  }
  revision_ = revision;
}

}  // namespace skiff::storage
