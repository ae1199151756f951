#include "storage/etcd/reflector.h"

#include <algorithm>
#include <iterator>
#include <utility>

#include "base/log.h"

namespace skiff::storage::etcd {
namespace {

constexpr int64_t kKeysPerPage = 1000;
constexpr std::chrono::milliseconds kRewatchPause(50);

etcdserverpb::RangeRequest RangeUnder(const std::string& prefix, EtcdRevision at) {
  etcdserverpb::RangeRequest request;
  request.set_key(prefix);
  request.set_range_end(EndOfPrefix(prefix));
  request.set_revision(at);
  return request;
}

}  // namespace

Reflector::~Reflector() {
  if (watch_thread_.joinable()) watch_thread_.join();
}

Result<> Reflector::Start(EtcdRevision replay, std::chrono::milliseconds replay_time) {
  const EtcdRevision head = SKIFF_TRY(ReadHead()).last_transaction;
  // etcd does not say how far back it reaches, so ask for less until it agrees.
  for (EtcdRevision reach = std::min(replay, head - 1);; reach /= 2) {
    const Result<> loaded = reach > 0 ? Load(head - reach) : LoadPresent();
    if (loaded.ok()) break;
    if (!loaded.Is(Reason::kExpired)) return loaded;
  }
  if (applied() < head) replay_until_ = After(replay_time);
  watch_thread_ = std::thread([this] { Follow(); });
  SKIFF_TRY(AwaitRevision(head));
  replay_until_ = kNever;
  SKIFF_TRY(CatchUp());
  if (!amid_rewrite()) return {};
  SKIFF_TRY(rewrites_.AwaitNone());
  return CatchUp();
}

Result<> Reflector::CheckReplayTime() const {
  if (std::chrono::steady_clock::now() < replay_until_.load()) return {};
  return Fail(Reason::kExpired, "its history takes too long to read, so watches from before now must list again");
}

Result<Reflector::Head> Reflector::ReadHead(EtcdRevision at) {
  const etcdserverpb::RangeResponse found = SKIFF_TRY(connection_.Get(layout_.head(), at));
  Head head{.read_at = at > 0 ? at : found.header().revision()};
  if (!found.kvs().empty()) {
    head.last_transaction = found.kvs(0).mod_revision();
    return head;
  }
  etcdserverpb::RangeRequest request = RangeUnder(layout_.fences(), head.read_at);
  request.set_keys_only(true);
  const etcdserverpb::RangeResponse fences = SKIFF_TRY(connection_.Range(request));
  for (const etcdserverpb::KeyValue& fence : fences.kvs()) {
    head.last_transaction = std::max(head.last_transaction, fence.mod_revision());
  }
  if (head.last_transaction == 0) return head;
  request = RangeUnder(layout_.data(), head.read_at);
  request.set_count_only(true);
  head.keys_left = SKIFF_TRY(connection_.Range(request)).count();
  return head;
}

Result<> Reflector::ReadRange(const std::string& prefix, EtcdRevision at,
                              const std::function<Result<>(const etcdserverpb::KeyValue&)>& visit) {
  etcdserverpb::RangeRequest request = RangeUnder(prefix, at);
  request.set_limit(kKeysPerPage);
  for (bool more = true; more;) {
    const Result<etcdserverpb::RangeResponse> page = connection_.Range(request);
    if ((page.Is(Reason::kTimeout) || page.Is(Reason::kRequestEntityTooLarge)) && request.limit() > 10) {
      request.set_limit(request.limit() / 10);  // Its values may be large.
      continue;
    }
    if (!page.ok()) return page.error();
    for (const etcdserverpb::KeyValue& stored : page->kvs()) {
      SKIFF_TRY(visit(stored));
      request.set_key(stored.key() + '\0');
    }
    more = page->more() && !page->kvs().empty();
    const std::lock_guard lock(mutex_);
    ++signs_of_life_;
  }
  return {};
}

Result<> Reflector::LoadPresent() {
  while (true) {
    const EtcdRevision present = SKIFF_TRY(ReadHead()).read_at;
    if (!SKIFF_TRY(rewrites_.HalfDoneAt(present))) return Load(present);
    SKIFF_TRY(rewrites_.AwaitNone());
  }
}

Result<> Reflector::Load(EtcdRevision at) {
  const Head head = SKIFF_TRY(ReadHead(at));
  Revision revision =
      head.last_transaction == 0 ? kFirstRevision : LastSlotOf(head.keys_left ? at : head.last_transaction);
  std::vector<RecordPtr> records;
  const auto add_record = [&](const etcdserverpb::KeyValue& stored) -> Result<> {
    Commit commit = SKIFF_TRY(layout_.Decode(stored));
    revision = std::max(revision, commit.revision);
    records.push_back(replica_.MakeRecord(std::move(commit.key), *commit.value, commit.revision));
    return {};
  };
  const auto follow_clock = [&](const etcdserverpb::KeyValue& fence) -> Result<> {
    if (const std::optional<ClockMark> clock = ClockInReceipt(fence.value())) replica_.clock().Follow(*clock);
    return {};
  };
  SKIFF_TRY(ReadRange(layout_.data(), at, add_record));
  SKIFF_TRY(ReadRange(layout_.fences(), at, follow_clock));

  // Once serving, a reload may hide changes that left the head alone, so no watch may pass it.
  const bool reloading = applied() > 0;
  replica_.Reset(std::move(records), reloading ? std::max(revision, replica_.revision() + 1) : revision);
  held_back_.clear();
  amid_rewrite_ = false;
  has_head_ = !head.keys_left;
  const std::lock_guard lock(mutex_);
  applied_ = at;
  sighting_.maybe_missed = true;
  progressed_.notify_all();
  return {};
}

void Reflector::Follow() {
  etcdserverpb::WatchCreateRequest request;
  request.set_key(layout_.prefix());
  request.set_range_end(EndOfPrefix(layout_.prefix()));
  request.set_fragment(true);  // Otherwise a backlog of a thousand revisions is one message, and looks like a stall.
  while (true) {
    // One revision early: a watch that starts exactly where etcd was compacted misses that revision's removals.
    request.set_start_revision(applied());
    unfinished_.clear();
    Result<> outcome = CheckReplayTime();
    if (outcome.ok()) outcome = connection_.Watch(request, [this](const auto& response) { return Receive(response); });
    if (outcome.Is(Reason::kExpired)) {
      log::Warning("reading all of etcd again: {}", outcome.error().message);
      replay_until_ = kNever;
      outcome = LoadPresent();
    }
    if (connection_.closed()) return;
    if (outcome.ok() || applied() > request.start_revision()) continue;
    SetHealth(Fail(Reason::kServiceUnavailable, "{}", outcome.error().message));
    std::this_thread::sleep_for(kRewatchPause);
  }
}

Result<> Reflector::Receive(const etcdserverpb::WatchResponse& response) {
  SKIFF_TRY(CheckReplayTime());
  if (response.compact_revision() > 0) {
    // In an etcd that others use, an idle store's place is compacted away although nothing of its own is.
    const Head head = SKIFF_TRY(ReadHead(response.compact_revision()));
    if (head.last_transaction > applied() || (head.keys_left && *head.keys_left != replica_.size())) {
      return Fail(Reason::kExpired, "changes were compacted before they were read");
    }
    has_head_ = !head.keys_left;
    const std::lock_guard lock(mutex_);
    applied_ = response.compact_revision();
  }
  if (response.canceled()) {
    return Fail(Reason::kServiceUnavailable, "etcd ended the watch: {}",
                response.compact_revision() > 0 ? "compacted" : response.cancel_reason());
  }
  if (response.created()) SetHealth({});
  if (response.events().empty()) return {};

  std::vector<const etcdserverpb::Event*> events;
  for (const etcdserverpb::Event& event : unfinished_) events.push_back(&event);
  for (const etcdserverpb::Event& event : response.events()) events.push_back(&event);
  std::vector<etcdserverpb::Event> unfinished;
  for (auto first = events.begin(), last = first; first != events.end(); first = last) {
    const EtcdRevision revision = (*first)->kv().mod_revision();
    while (last != events.end() && (*last)->kv().mod_revision() == revision) ++last;
    // Only between fragments does etcd split a revision.
    if (last == events.end() && response.fragment()) {
      for (auto event = first; event != last; ++event) unfinished.push_back(**event);
    } else if (revision > applied()) {
      SKIFF_TRY(Apply({first, last}));
    }
  }
  unfinished_ = std::move(unfinished);
  const std::lock_guard lock(mutex_);
  ++signs_of_life_;
  return {};
}

bool Reflector::IsForeign(const Transaction& transaction) const {
  const std::vector<Commit>& commits = transaction.commits;
  const bool removed_over_quota = !has_head_ && commits.size() == 1 && !commits[0].value;
  return std::ranges::any_of(commits, [&](const Commit& commit) {
    return (!transaction.receipt && !removed_over_quota) || (!commit.value && !replica_.Get(commit.key));
  });
}

Result<> Reflector::Apply(std::span<const etcdserverpb::Event* const> events) {
  const EtcdRevision revision = events.front()->kv().mod_revision();
  Result<Transaction> transaction = layout_.Decode(events);
  const bool is_group = transaction.ok() && transaction->part == etcdserverpb::SkiffReceipt::GROUP;
  if (!transaction.ok() || IsForeign(*transaction) || (is_group && transaction->receipt && amid_rewrite_)) {
    return Fail(Reason::kExpired, "something other than skiff changed {} in revision {}", layout_.data(), revision);
  }
  has_head_ = transaction->has_head.value_or(has_head_);
  if (transaction->clock) replica_.clock().Follow(*transaction->clock);

  std::optional<std::vector<Event>> changes;
  if (is_group) {
    changes = replica_.Publish(std::move(transaction->commits));
  } else {
    std::ranges::move(transaction->commits, std::back_inserter(held_back_));
    const bool last = transaction->part == etcdserverpb::SkiffReceipt::LAST_PIECE;
    if (last) changes = replica_.PublishRewrite(std::exchange(held_back_, {}));
    amid_rewrite_ = !last;
  }

  const std::lock_guard lock(mutex_);
  if (transaction->receipt && transaction->receipt == wanted_receipt_) sighting_.changes = std::move(changes);
  applied_ = revision;
  progressed_.notify_all();
  return {};
}

Result<> Reflector::AwaitRevision(EtcdRevision revision) {
  return Await(revision, [&] { return applied_ >= revision; });
}

Result<> Reflector::Await(EtcdRevision revision, const std::function<bool()>& reached) {
  std::unique_lock lock(mutex_);
  Deadline give_up_at = After(patience_);
  // A watch that is started again begins its backlog again, so each gets longer than the last.
  for (std::chrono::milliseconds stall = connection_.attempt_timeout();;) {
    const uint64_t before = signs_of_life_;
    if (progressed_.wait_for(lock, stall, reached)) return {};
    if (signs_of_life_ > before) {
      give_up_at = After(patience_);
    } else if (std::chrono::steady_clock::now() < give_up_at && !connection_.closed()) {
      connection_.InterruptWatch();
      stall = std::min(2 * stall, patience_);
    } else {
      return Fail(Reason::kTimeout, "etcd has not sent revision {}{}", revision,
                  health_.ok() ? "" : ": " + health_.error().message);
    }
  }
}

// etcd's progress notices could stand in for the head, but before 3.4.25 one may overtake the events that it covers.
Result<> Reflector::CatchUp() {
  const EtcdRevision known = applied();
  const Head head = SKIFF_TRY(ReadHead());
  if (head.read_at < known) {
    return Fail(Reason::kServiceUnavailable, "etcd went back from revision {} to {}: restart skiff to serve that data",
                known, head.read_at);
  }
  SKIFF_TRY(AwaitRevision(head.last_transaction));
  if (!head.keys_left) return {};
  return Await(head.read_at, [&] { return applied_ >= head.read_at || replica_.size() <= *head.keys_left; });
}

void Reflector::LookFor(uint64_t receipt) {
  const std::lock_guard lock(mutex_);
  wanted_receipt_ = receipt;
  sighting_ = {};
}

Reflector::Sighting Reflector::sighting() const {
  const std::lock_guard lock(mutex_);
  return {sighting_.changes, applied_, sighting_.maybe_missed};
}

void Reflector::SetHealth(const Result<>& health) {
  const std::lock_guard lock(mutex_);
  if (health_.ok() && !health.ok()) log::Warning("{}", health.error().message);
  health_ = health;
}

Result<> Reflector::Health() const {
  const std::lock_guard lock(mutex_);
  return health_;
}

EtcdRevision Reflector::applied() const {
  const std::lock_guard lock(mutex_);
  return applied_;
}

}  // namespace skiff::storage::etcd
