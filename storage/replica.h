#pragma once

#include <atomic>
#include <boost/multi_index/member.hpp>
#include <boost/multi_index/ranked_index.hpp>
#include <boost/multi_index_container.hpp>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "storage/history.h"
#include "storage/record_index.h"
#include "storage/store.h"
#include "storage/stored_clock.h"

namespace skiff::storage {

// The revision of a store that has never been written.
inline constexpr Revision kFirstRevision = 1;

// A durable write, as a backend reports it.
struct Commit {
  Revision revision = 0;
  std::string key;
  std::optional<std::string> value;  // Nothing removes the key, which must exist.
  Bytes audit;
};

// Gives the mutations the revisions that follow this one.
std::vector<Commit> CommitsAfter(Revision revision, std::vector<Mutation> mutations);

// What readers and watchers see: the current records and their recent history, in memory. Thread-safe, but its
// backend must make one change at a time.
class Replica {
 public:
  explicit Replica(StoreOptions options)
      : stamp_(std::move(options.stamp)), clock_(options.clock), history_(options.history_bytes) {}

  // For the backend.

  // The record that readers will see for a stored value.
  RecordPtr MakeRecord(std::string key, std::string_view value, Revision revision) const;
  // Replaces all contents with records in key order. Watches that have not reached the revision expire.
  void Reset(std::vector<RecordPtr> records, Revision revision);
  // Shows the commits all at once. The revision moves only with a change, so a watcher of every key can always reach
  // it.
  std::vector<Event> Publish(std::vector<Commit> commits);
  // The same for the commits of a rewrite.
  std::vector<Event> PublishRewrite(std::vector<Commit> commits);
  // Why the mutation cannot be made to what is here, if it cannot.
  Result<> Check(const Mutation& mutation) const;
  StoredClock& clock() { return clock_; }
  size_t size() const;

  // As the Store's calls of the same names.

  Revision revision() const { return revision_.load(); }
  Revision oldest_revision() const;
  Revision rewritten_at() const { return rewritten_at_.load(); }
  RecordPtr Get(std::string_view key) const;
  Result<Page> List(const Range& range) const;
  std::unique_ptr<Cursor> Watch(std::string prefix, Revision after);
  std::unique_ptr<Cursor> WatchWhere(std::string prefix, Revision after, const std::vector<IndexQuery>& queries);
  const std::atomic<Revision>& Track(std::string prefix);

 private:
  class Watcher;
  friend class ReplicaLocksTest;

  struct Slot {
    mutable std::string_view key;  // The record's own.
    mutable RecordPtr record;
  };
  // Ranked, so that the keys of a range are counted without a walk.
  using Records =
      boost::multi_index_container<Slot,
                                   boost::multi_index::indexed_by<boost::multi_index::ranked_unique<
                                       boost::multi_index::member<Slot, std::string_view, &Slot::key>, std::less<>>>>;

  // What lay under a prefix at a past revision, kept for a list's later pages.
  struct PastList {
    std::string prefix;
    Revision revision = 0;
    std::vector<RecordPtr> records;
  };

  // The watchers whose queries name one index.
  struct WatcherIndex {
    decltype(IndexQuery::terms_of) terms_of;
    std::unordered_map<std::string, std::set<Watcher*>> by_term;
  };

  // Everyone who cares about one prefix.
  struct Topic {
    std::atomic<Revision> latest = 0;  // Nothing under the prefix has changed since.
    std::set<Watcher*> watchers;       // Those without a query.
    std::map<std::string, WatcherIndex> indexes;
    bool tracked = false;
  };
  using Topics = std::map<std::string, Topic, std::less<>>;

  Result<> CheckRevisions(const Mutation& mutation) const;
  Result<Page> Collect(const Range& range, size_t most) const;
  std::unique_lock<std::mutex> LockLists() const;

  // These need the lock.
  Topics::iterator TopicFor(std::string prefix);
  void Announce(const Event& change);
  static void AnnounceIn(Topic& topic, const Event& change);

  // These need the lock of lists. Those that are given it let writes and other lists in from time to time.
  Result<Page> CollectPresent(const Range& range, size_t most, std::unique_lock<std::mutex>* lock) const;
  Result<Page> CollectPast(const Range& range, size_t most, std::unique_lock<std::mutex>& lock) const;
  Result<std::vector<RecordPtr>> RecordsAt(const Range& range, Revision at, size_t most,
                                           std::unique_lock<std::mutex>* lock) const;
  Records::const_iterator FirstAfter(const std::string& prefix, std::string_view key) const;
  size_t CountIn(const Range& range) const;
  std::optional<Page> CollectIndexed(const Range& range, size_t most) const;
  void UpdateIndexes(const Event& change);
  Error Expired(Revision revision) const;

  const decltype(StoreOptions::stamp) stamp_;
  StoredClock clock_;
  std::atomic<Revision> rewritten_at_ = 0;

  // A list holds only list_mutex_, and a get or a watch only mutex_, so neither waits for the other. What both read
  // changes under both, list_mutex_ first.
  mutable std::mutex list_turnstile_;
  mutable std::mutex list_mutex_;
  mutable std::mutex mutex_;  // Alone, it guards the topics and every follower. Taken before a Signal's.
  std::atomic<Revision> revision_ = kFirstRevision;
  Records records_;
  History history_;
  Topics topics_;
  // Guarded by list_mutex_.
  mutable std::deque<PastList> past_lists_;
  // By prefix, and then by name. Each is made for the first list that it can help.
  mutable std::map<std::string, std::map<std::string, RecordIndex>, std::less<>> indexes_;
};

}  // namespace skiff::storage
