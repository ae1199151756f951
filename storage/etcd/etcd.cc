#include "storage/etcd/etcd.h"

#include <algorithm>
#include <map>
#include <optional>
#include <thread>
#include <utility>

#include "base/log.h"
#include "base/random.h"
#include "base/text.h"
#include "storage/data_folder.h"
#include "storage/etcd/barrier.h"
#include "storage/etcd/quota_alarm.h"
#include "storage/etcd/reflector.h"
#include "storage/etcd/rewrites.h"

namespace skiff::storage {
namespace etcd {
namespace {

class EtcdBackend final : public Backend {
 public:
  EtcdBackend(EtcdOptions options, std::unique_ptr<Connection> connection)
      : options_(std::move(options)), connection_(std::move(connection)) {}

  ~EtcdBackend() override {
    queue_.Close();
    connection_->Close();
    if (committer_.joinable()) committer_.join();
  }

  Result<> Start(Replica& replica) override {
    replica_ = &replica;
    SKIFF_TRY(ClaimPrefix());
    SKIFF_TRY(reflector_.emplace(*connection_, layout_, replica, options_.patience)
                  .Start(options_.replay, options_.replay_time));
    committer_ = std::thread([this] {
      for (auto group = queue_.TakeGroup(); !group.empty(); group = queue_.TakeGroup()) {
        CommitGroup(std::move(group));
        CompactIfDue();
      }
    });
    return {};
  }

  // A conflict counts only if the replica shows it after catching up. The committer judges by a replica that may lag,
  // and etcd refuses after any write to a key that a precondition reads, though the precondition may well hold still.
  Result<Event> Write(Mutation mutation) override {
    constexpr int kMaxTries = 16;
    for (int tries = 1;; ++tries) {
      SKIFF_TRY(CheckEarly(mutation));
      Result<Event> written = queue_.Submit(mutation);
      if (!written.Is(Reason::kConflict) || tries == kMaxTries) return written;
    }
  }

  Result<> Rewrite(const RewritePlan& plan, ClockMark clock) override {
    return queue_.RunAlone([&] { return RewriteNow(plan, Later(clock, replica_->clock().Mark())); });
  }

  Result<> SaveClock() override {
    return queue_.RunAlone([this]() -> Result<> {
      std::vector<PendingWrite*> none;
      SKIFF_TRY(Transact(none));
      return {};
    });
  }

  Result<> CatchUp() override { return barrier_.Pass(); }

  Result<> Health() const override {
    SKIFF_TRY(reflector_->Health());
    return quota_alarm_.Check();
  }

 private:
  Result<> ClaimPrefix() {
    if (SKIFF_TRY(ReadFormat()).empty()) SKIFF_TRY(connection_->Txn(layout_.ClaimIfEmpty()));
    return CheckFormat(fmt::format("{} in etcd", Printable(layout_.prefix())), SKIFF_TRY(ReadFormat()));
  }

  Result<std::string> ReadFormat() {
    const etcdserverpb::RangeResponse response = SKIFF_TRY(connection_->Get(layout_.format()));
    return response.kvs().empty() ? "" : response.kvs(0).value();
  }

  // etcd compares only its own revisions, so the slots are checked here. That also keeps most conflicts off its disk.
  Result<> CheckEarly(const Mutation& mutation) {
    const bool from_the_future = mutation.guard && mutation.guard->unchanged_since > replica_->revision();
    if (!from_the_future && replica_->Check(mutation).ok()) return {};
    SKIFF_TRY(CatchUp());
    return replica_->Check(mutation);
  }

  // A rewrite that has been committed is waited for. If it cannot be finished yet, readers get what was there before.
  Result<> CatchUpNow() {
    SKIFF_TRY(reflector_->CatchUp());
    return reflector_->amid_rewrite() && rewrites_.AwaitNone().ok() ? reflector_->CatchUp() : Result<>();
  }

  void CommitGroup(std::vector<PendingWrite*> group) {
    Result<std::vector<Event>> changes = Transact(group);
    if (changes.ok() || !IsOverQuota(changes.error())) return Answer(group, std::move(changes));
    for (PendingWrite* write : group) {
      write->Answer(write->mutation.value ? changes.error() : RemoveOverQuota(write->mutation));
    }
  }

  // The changes of the writes that succeeded. Those that it can refuse without asking etcd leave the group, answered.
  // etcd's reply only says where to look: the watch says what happened, which it does just as well when the reply was
  // lost.
  Result<std::vector<Event>> Transact(std::vector<PendingWrite*>& group) {
    const bool had_writes = !group.empty();
    const uint64_t receipt = random_.Next();
    reflector_->LookFor(receipt);
    for (Reflector::Sighting seen = reflector_->sighting();;) {
      const Envelope envelope{fence_, seen.searched_to, receipt, replica_->clock().Mark(), KeysReadBy(group)};
      DropRefused(group);
      if (group.empty() && had_writes) return std::vector<Event>();

      const auto reply = connection_->Txn(layout_.Encode(group, envelope));
      if (reply.ok() || IsOverQuota(reply.error())) quota_alarm_.Set(!reply.ok());
      const Result<> cleared = reply.ok() && !reply->succeeded() ? ClearWay(envelope.seen) : Result<>();
      const Result<> settled = reply.ok() && reply->succeeded() ? reflector_->AwaitRevision(reply->header().revision())
                                                                : reflector_->CatchUp();
      seen = reflector_->sighting();
      if (seen.changes) return std::move(*seen.changes);
      if (!reply.ok()) return reply.Is(Reason::kTimeout) ? Unknown(reply.error().message) : reply.error();
      if (!settled.ok()) return Unknown(settled.error().message);
      if (!cleared.ok()) return Unknown(cleared.error().message);
      if (seen.maybe_missed || reply->succeeded()) return Unknown("etcd no longer has that part of its history");
    }
  }

  std::map<std::string, Revision> KeysReadBy(const std::vector<PendingWrite*>& group) const {
    std::map<std::string, Revision> revisions;
    for (const PendingWrite* write : group) {
      for (const Precondition& precondition : write->mutation.preconditions) {
        const RecordPtr record = replica_->Get(precondition.key);
        revisions.try_emplace(precondition.key, record ? record->revision : 0);
      }
    }
    return revisions;
  }

  void DropRefused(std::vector<PendingWrite*>& group) {
    std::erase_if(group, [this](PendingWrite* write) {
      const Result<> allowed = replica_->Check(write->mutation);
      if (!allowed.ok()) write->Answer(allowed.error());
      return !allowed.ok();
    });
  }

  // After etcd has refused a whole transaction. Once its fence has moved, no copy of it that is in flight can land.
  Result<> ClearWay(EtcdRevision seen) {
    const etcdserverpb::RangeResponse fence = SKIFF_TRY(connection_->Get(layout_.fence(fence_)));
    if (!fence.kvs().empty() && fence.kvs(0).mod_revision() > seen) fence_ = static_cast<uint8_t>(random_.Next());
    return rewrites_.AwaitNone();
  }

  // Over its quota etcd refuses every transaction, so nobody can replace the key between the check and the removal.
  Result<Event> RemoveOverQuota(const Mutation& removal) {
    SKIFF_TRY(rewrites_.AwaitNone());
    SKIFF_TRY(reflector_->CatchUp());
    const RecordPtr before = replica_->Get(removal.key);
    SKIFF_TRY(replica_->Check(removal));
    etcdserverpb::DeleteRangeRequest request;
    request.set_key(layout_.head());  // It cannot be moved on, and readers must not trust it.
    SKIFF_TRY(connection_->DeleteRange(request));
    request.set_key(layout_.data() + removal.key);
    const auto reply = connection_->DeleteRange(request);
    if (!reply.ok()) return Unknown(reply.error().message);
    if (reply->deleted() == 0) {
      SKIFF_TRY(reflector_->CatchUp());
      return Overtaken(removal);
    }
    const EtcdRevision revision = reply->header().revision();
    if (const Result<> seen = reflector_->AwaitRevision(revision); !seen.ok()) return Unknown(seen.error().message);
    return Event{LastSlotOf(revision), before, nullptr, removal.audit};
  }

  Result<> RewriteNow(const RewritePlan& plan, ClockMark clock) {
    const uint64_t id = random_.Next();
    reflector_->LookFor(id);
    Result<> committed = rewrites_.Lock(id);
    if (committed.ok()) committed = reflector_->CatchUp();
    const bool planned = committed.ok();
    if (planned) committed = rewrites_.Commit(id, plan(), clock);
    Result<> ended = committed.ok() ? Result<>() : rewrites_.Cancel(id);
    if (!planned) return Within("nothing was changed", committed.error());
    if (ended.ok()) ended = rewrites_.Finish();
    if (ended.ok()) ended = reflector_->CatchUp();

    const Reflector::Sighting seen = reflector_->sighting();
    reflector_->LookFor(0);  // Lets go of the changes.
    if (seen.changes || (committed.ok() && ended.ok())) return {};
    if (committed.ok()) return Within("it will take effect, whole, once etcd takes writes", ended.error());
    if (ended.ok() && !seen.maybe_missed) return Within("nothing was changed", committed.error());
    return Within("it will take effect whole or not at all", committed.error());
  }

  static Error Overtaken(const Mutation& mutation) {
    return Fail(Reason::kConflict, "another write came before this one to {}", Printable(mutation.key));
  }

  static Error Unknown(std::string_view why) {
    return Fail(Reason::kTimeout, "the write may or may not have taken effect: {}", why);
  }

  // The changes are in the group's order.
  static void Answer(const std::vector<PendingWrite*>& group, Result<std::vector<Event>> changes) {
    size_t next = 0;
    for (PendingWrite* write : group) {
      if (!changes.ok()) {
        write->Answer(changes.error());
      } else if (next < changes->size() && (*changes)[next].key() == write->mutation.key) {
        write->Answer(std::move((*changes)[next++]));
      } else {
        write->Answer(Overtaken(write->mutation));
      }
    }
  }

  // Only writes make history, so no timer is needed.
  void CompactIfDue() {
    if (options_.compaction_period.count() == 0 || std::chrono::steady_clock::now() < next_compaction_) return;
    next_compaction_ = After(options_.compaction_period);
    const EtcdRevision old_enough = std::exchange(compact_next_to_, replica_->revision() / kSlots);
    if (old_enough == 0) return;
    const Result<> compacted = connection_->Compact(old_enough);
    if (!compacted.ok() && !compacted.Is(Reason::kExpired))
      log::Warning("cannot compact {}", compacted.error().message);
  }

  const EtcdOptions options_;
  const Layout layout_{options_.prefix};
  const std::unique_ptr<Connection> connection_;
  Replica* replica_ = nullptr;
  std::optional<Reflector> reflector_;
  Rewrites rewrites_{*connection_, layout_};
  Barrier barrier_{[this] { return CatchUpNow(); }};
  mutable QuotaAlarm quota_alarm_{*connection_};
  WriteQueue queue_{kGroupLimits};

  // Only the commit thread touches these.
  Random random_;
  uint8_t fence_ = static_cast<uint8_t>(random_.Next());
  Deadline next_compaction_;
  EtcdRevision compact_next_to_ = 0;

  std::thread committer_;
};

}  // namespace
}  // namespace etcd

Result<std::unique_ptr<Backend>> OpenEtcd(EtcdOptions options) {
  if (!options.prefix.ends_with('/')) options.prefix += '/';
  std::unique_ptr<etcd::Connection> connection = SKIFF_TRY(etcd::Connection::Open(options));
  return std::make_unique<etcd::EtcdBackend>(std::move(options), std::move(connection));
}

}  // namespace skiff::storage
