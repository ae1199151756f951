#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/bytes.h"
#include "base/clock.h"
#include "base/fiber.h"
#include "base/result.h"

// Versioned keys and bytes, with watches. The store knows no kind.
//
//  - Every commit gets a revision that only rises, across restarts too. Revisions need not be consecutive.
//  - A write is a compare-and-swap. It is acknowledged, and shown to readers and watchers, only once it is synced.
//    Concurrent writes share one sync. After a failed sync the store refuses writes and says why.
//  - Watches are ordered, without gap or repeat, and resumable. All share one history, bounded in bytes: a slow
//    watcher never holds up a writer, and one that falls off the end gets kExpired.
//  - A rewrite changes any number of keys in one step, for readers, for other writers and across a crash.
//  - The cluster's clock is stored with every commit, so it is never behind the data.
//  - Reads are served from memory. Another process may write to the same backend; CatchUp() orders a read after it.
//
// All calls are thread-safe, and those that wait do so as base/fiber.h describes.
namespace skiff::storage {

class Backend;

using Revision = int64_t;

struct Record {
  std::string key;
  std::string value;
  Revision revision = 0;  // Of the commit that wrote this value.
};
using RecordPtr = std::shared_ptr<const Record>;

struct Event {
  Revision revision = 0;
  RecordPtr before;  // Null for a creation.
  RecordPtr after;   // Null for a removal.
  Bytes audit;       // Who wrote and why, if they wrote through this store. Kept only as long as the history.

  const std::string& key() const { return (after ? after : before)->key; }
};

// Holds only while no key under the prefix has been created or replaced after the revision.
struct Guard {
  std::string prefix;
  Revision unchanged_since = 0;
};

// What a write needs of other keys, checked as it commits.
struct Precondition {
  // Its error refuses the write. It may read the store and must not wait. It runs on any thread, perhaps several times.
  std::function<Result<>()> check;
  // The write commits only while this key, if there is one, is as the check saw it.
  std::string key;
  // What the write takes, such as an address. Of two writes that claim one name, the later one's check sees the
  // earlier.
  std::vector<std::string> claims;
};

struct Mutation {
  std::string key;
  Revision expected = 0;             // The key's current revision, or 0 if it must not exist.
  std::optional<std::string> value;  // Nothing removes the key.
  Bytes audit;
  std::optional<Guard> guard;
  std::vector<Precondition> preconditions;  // Up to four may name a key.
  Revision read_at = 0;                     // Unless 0, the write conflicts with any rewrite after this revision.
};

// The changes of a rewrite, in order, each with the expectation that holds at its turn. A key changes once, or is
// removed and then created. It may read the store and must not wait.
using RewritePlan = std::function<std::vector<Mutation>()>;

// What is stored of a clock.
struct ClockMark {
  Time reached;       // By a manual clock.
  Duration offset{};  // Of a running one, from the system's.

  bool operator==(const ClockMark&) const = default;
};

// Says that a reader cares only for records that have one of some terms, such as a label. It is a hint, by which the
// store may spare the reader other records, so the reader must still test those that it gets.
struct IndexQuery {
  std::string index;  // Queries that name the same index must have the same `terms_of`.
  std::function<std::vector<std::string>(const Record&)> terms_of;  // Pure and quick: it runs inside the store.
  std::vector<std::string> any_of;
};

struct Range {
  std::string prefix;
  std::string after_key;  // Where the previous page ended.
  Revision at = 0;        // 0 for the present.
  size_t limit = 0;       // Counts accepted records. 0 for no limit.
  std::function<bool(const Record&)> accept;
  std::vector<IndexQuery> queries;  // All must hold. With any, `remaining` only tells whether there may be more.
};

struct Page {
  std::vector<RecordPtr> records;  // In key order.
  Revision revision = 0;
  size_t remaining = 0;  // Keys of the range beyond this page, accepted or not.
};

// One watcher's place in the history. Must not outlive its store. Only Cancel may be called concurrently.
class Cursor {
 public:
  virtual ~Cursor() = default;

  // The next changes, in order and in batches of bounded size; none if the deadline comes first. A deadline that
  // has passed never waits. kExpired once the place has left the history, kServiceUnavailable once cancelled.
  virtual Result<std::vector<Event>> Next(Deadline deadline) = 0;
  // Every change up to this revision has been returned.
  virtual Revision position() const = 0;
  virtual void Cancel() = 0;
};

struct StoreOptions {
  size_t history_bytes = 64 << 20;
  // Turns a committed value into the one that readers see, so that a value can carry its own revision.
  std::function<std::string(std::string_view value, Revision revision)> stamp;
  // Moves on to where it stood when the data was last written, and follows the clocks of other writers.
  Clock* clock = nullptr;
  // When a value was last written, by its own account. Stands in for the clock in data that has none.
  std::function<Time(std::string_view value)> written_at;
};

class Store {
 public:
  static Result<std::unique_ptr<Store>> Open(std::unique_ptr<Backend> backend, StoreOptions options);
  virtual ~Store() = default;

  // Of the latest visible commit. At least 1.
  virtual Revision revision() const = 0;
  // Waits until every write that anyone has had acknowledged is visible here. Free with a single writer.
  virtual Result<> CatchUp() = 0;

  // Null if there is no such key.
  virtual RecordPtr Get(std::string_view key) const = 0;
  // kExpired if `at` has left the history; kTimeout if it has not been reached.
  virtual Result<Page> List(const Range& range) const = 0;

  // kConflict if the expectation or the guard fails, by which time the write that broke it is visible.
  virtual Result<Event> Write(Mutation mutation) = 0;
  // Holds back all other writes, calls `plan`, and commits its changes. In the same step the clock moves on to the
  // mark. Only a store or backend from outside skiff, unless it overrides this, makes the changes one by one.
  virtual Result<> Rewrite(const RewritePlan& plan, ClockMark clock);
  // No rewrite has come after this revision.
  virtual Revision rewritten_at() const { return 0; }

  // Stores the clock as it stands, which changes no key and no revision.
  virtual Result<> SaveClock() { return {}; }
  virtual ClockMark clock_mark() { return {}; }

  // Changes under the prefix that come after the revision, which may lie in the future.
  virtual std::unique_ptr<Cursor> Watch(std::string prefix, Revision after) = 0;
  // The same, but it may leave out a change if a query holds neither before nor after it.
  virtual std::unique_ptr<Cursor> WatchWhere(std::string prefix, Revision after,
                                             const std::vector<IndexQuery>& /*queries*/) {
    return Watch(std::move(prefix), after);
  }
  // The earliest revision that a watch may start after.
  virtual Revision oldest_revision() const = 0;
  // A number that rises whenever a change under the prefix becomes visible: a cheap test of whether something
  // derived from those keys is stale. Lives as long as the store.
  virtual const std::atomic<Revision>& Track(std::string prefix) = 0;

  // Why writes are refused, if they are.
  virtual Result<> Health() const = 0;
};

}  // namespace skiff::storage
