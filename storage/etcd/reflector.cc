#include "storage/etcd/reflector.h"

#include <algorithm>
#include <utility>

#include "base/log.h"

namespace skiff::storage::etcd {
namespace {

constexpr int64_t kKeysPerPage = 1000;
constexpr std::chrono::seconds kStallTimeout(2);
constexpr std::chrono::milliseconds kRewatchPause(50);

EtcdRevision RevisionOfHead(const etcdserverpb::RangeResponse& head) {
  return head.kvs().empty() ? 0 : head.kvs(0).mod_revision();
}

}  // namespace

Reflector::~Reflector() {
  if (watch_thread_.joinable()) watch_thread_.join();
}

Result<> Reflector::Start(EtcdRevision replay) {
  const EtcdRevision head = RevisionOfHead(SKIFF_TRY(ReadHead()));
  // etcd does not say how far back it reaches, so ask for less until it agrees.
  for (EtcdRevision reach = std::min(replay, head - 1);; reach /= 2) {
    const Result<> loaded = Load(reach > 0 ? head - reach : 0);
    if (loaded.ok()) break;
    if (!loaded.Is(Reason::kExpired)) return loaded;
  }
  watch_thread_ = std::thread([this] { Follow(); });
  return AwaitRevision(head);
}

Result<etcdserverpb::RangeResponse> Reflector::ReadHead(EtcdRevision at) {
  etcdserverpb::RangeRequest request;
  request.set_key(layout_.head());
  request.set_revision(at);
  return connection_.Range(request);
}

// At 0, loads the present.
Result<> Reflector::Load(EtcdRevision at) {
  const etcdserverpb::RangeResponse head = SKIFF_TRY(ReadHead(at));
  Revision revision = head.kvs().empty() ? kFirstRevision : LastSlotOf(RevisionOfHead(head));
  etcdserverpb::RangeRequest request;
  request.set_key(layout_.data());
  request.set_range_end(EndOfPrefix(layout_.data()));
  request.set_limit(kKeysPerPage);
  request.set_revision(at > 0 ? at : head.header().revision());

  std::vector<RecordPtr> records;
  for (bool more = true; more;) {
    const etcdserverpb::RangeResponse page = SKIFF_TRY(connection_.Range(request));
    for (const etcdserverpb::KeyValue& stored : page.kvs()) {
      Commit commit = SKIFF_TRY(layout_.Decode(stored));
      revision = std::max(revision, commit.revision);
      records.push_back(replica_.MakeRecord(std::move(commit.key), *commit.value, commit.revision));
    }
    more = page.more() && !page.kvs().empty();
    if (more) request.set_key(page.kvs().rbegin()->key() + '\0');
  }

  // Once serving, a reload may hide changes that left the head alone, so no watch may pass it.
  const bool reloading = applied() > 0;
  replica_.Reset(std::move(records), reloading ? std::max(revision, replica_.revision() + 1) : revision);
  const std::lock_guard lock(mutex_);
  applied_ = request.revision();
  sighting_.maybe_missed = true;
  progressed_.notify_all();
  return {};
}

void Reflector::Follow() {
  etcdserverpb::WatchCreateRequest request;
  request.set_key(layout_.prefix());
  request.set_range_end(EndOfPrefix(layout_.prefix()));
  while (true) {
    // One revision early: a watch that starts exactly where etcd was compacted misses that revision's removals.
    request.set_start_revision(applied());
    Result<> outcome = connection_.Watch(request, [this](const auto& response) { return Receive(response); });
    if (outcome.Is(Reason::kExpired)) {
      log::Warning("reading all of etcd again: {}", outcome.error().message);
      outcome = Load(0);
    }
    if (connection_.closed()) return;
    if (outcome.ok() || applied() > request.start_revision()) continue;
    SetHealth(Fail(Reason::kServiceUnavailable, "{}", outcome.error().message));
    std::this_thread::sleep_for(kRewatchPause);
  }
}

Result<> Reflector::Receive(const etcdserverpb::WatchResponse& response) {
  if (response.compact_revision() > 0) {
    // In an etcd that others use, an idle store's place is compacted away although nothing of its own is.
    const etcdserverpb::RangeResponse head = SKIFF_TRY(ReadHead(response.compact_revision()));
    if (RevisionOfHead(head) > applied()) return Fail(Reason::kExpired, "changes were compacted before they were read");
    const std::lock_guard lock(mutex_);
    applied_ = response.compact_revision();
  }
  if (response.canceled()) {
    return Fail(Reason::kServiceUnavailable, "etcd ended the watch: {}",
                response.compact_revision() > 0 ? "compacted" : response.cancel_reason());
  }
  if (response.created()) SetHealth({});

  // etcd never splits a revision between responses.
  const auto& events = response.events();
  for (int first = 0, last = 0; first < events.size(); first = last) {
    const EtcdRevision revision = events[first].kv().mod_revision();
    while (last < events.size() && events[last].kv().mod_revision() == revision) ++last;
    if (revision > applied()) SKIFF_TRY(Apply({events.data() + first, events.data() + last}));
  }
  return {};
}

Result<> Reflector::Apply(std::span<const etcdserverpb::Event* const> events) {
  const EtcdRevision revision = events.front()->kv().mod_revision();
  Result<Transaction> transaction = layout_.Decode(events);
  const auto is_foreign = [&](const Commit& commit) {
    return !transaction->receipt || (!commit.value && !replica_.Get(commit.key));
  };
  if (!transaction.ok() || std::any_of(transaction->commits.begin(), transaction->commits.end(), is_foreign)) {
    return Fail(Reason::kExpired, "something other than skiff changed {} in revision {}", layout_.data(), revision);
  }
  std::vector<Event> changes = replica_.Publish(std::move(transaction->commits));

  const std::lock_guard lock(mutex_);
  if (transaction->receipt && transaction->receipt == wanted_receipt_) sighting_.changes = std::move(changes);
  applied_ = revision;
  progressed_.notify_all();
  return {};
}

Result<> Reflector::AwaitRevision(EtcdRevision revision) {
  std::unique_lock lock(mutex_);
  Deadline give_up_at = After(patience_);
  while (applied_ < revision) {
    const EtcdRevision before = applied_;
    if (progressed_.wait_for(lock, kStallTimeout, [&] { return applied_ > before; })) {
      give_up_at = After(patience_);
    } else if (std::chrono::steady_clock::now() < give_up_at && !connection_.closed()) {
      connection_.InterruptWatch();
    } else {
      return Fail(Reason::kTimeout, "etcd has not sent revision {}{}", revision,
                  health_.ok() ? "" : ": " + health_.error().message);
    }
  }
  return {};
}

// etcd's progress notices could stand in for the head, but before 3.4.25 one may overtake the events that it covers.
Result<> Reflector::CatchUp() {
  const EtcdRevision known = applied();
  const etcdserverpb::RangeResponse head = SKIFF_TRY(ReadHead());
  if (head.header().revision() < known) {
    return Fail(Reason::kServiceUnavailable, "etcd went back from revision {} to {}: restart skiff to serve that data",
                known, head.header().revision());
  }
  return AwaitRevision(RevisionOfHead(head));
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
