#include "storage/etcd/etcd.h"

#include <algorithm>
#include <optional>
#include <thread>
#include <utility>

#include "base/log.h"
#include "base/random.h"
#include "base/text.h"
#include "storage/data_folder.h"
#include "storage/etcd/barrier.h"
#include "storage/etcd/reflector.h"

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
    SKIFF_TRY(reflector_.emplace(*connection_, layout_, replica, options_.patience).Start(options_.replay));
    committer_ = std::thread([this] {
      for (auto group = queue_.TakeGroup(); !group.empty(); group = queue_.TakeGroup()) {
        Answer(group, CommitGroup(group));
        CompactIfDue();
      }
    });
    return {};
  }

  // etcd compares only its own revisions, so the slots are checked here. That also keeps most conflicts off its disk.
  Result<Event> Write(Mutation mutation) override {
    const bool from_the_future = mutation.guard && mutation.guard->unchanged_since > replica_->revision();
    if (from_the_future || !replica_->Check(mutation).ok()) {
      SKIFF_TRY(CatchUp());
      SKIFF_TRY(replica_->Check(mutation));
    }
    return queue_.Submit(std::move(mutation));
  }

  Result<> CatchUp() override { return barrier_.Pass(); }
  Result<> Health() const override { return reflector_->Health(); }

 private:
  Result<> ClaimPrefix() {
    if (SKIFF_TRY(ReadFormat()).empty()) SKIFF_TRY(connection_->Txn(layout_.ClaimIfEmpty()));
    return CheckFormat(fmt::format("{} in etcd", Printable(layout_.prefix())), SKIFF_TRY(ReadFormat()));
  }

  Result<std::string> ReadFormat() {
    etcdserverpb::RangeRequest request;
    request.set_key(layout_.format());
    const etcdserverpb::RangeResponse response = SKIFF_TRY(connection_->Range(request));
    return response.kvs().empty() ? "" : response.kvs(0).value();
  }

  // The changes of the writes that succeeded. etcd's reply only says where to look: the watch says what happened,
  // which it does just as well when the reply was lost.
  Result<std::vector<Event>> CommitGroup(const std::vector<PendingWrite*>& group) {
    const uint64_t receipt = random_.Next();
    reflector_->LookFor(receipt);
    for (Reflector::Sighting seen = reflector_->sighting();;) {
      const auto reply = connection_->Txn(layout_.Encode(group, fence_, seen.searched_to, receipt));
      const Result<> settled = reply.ok() && reply->succeeded() ? reflector_->AwaitRevision(reply->header().revision())
                                                                : reflector_->CatchUp();
      seen = reflector_->sighting();
      if (seen.changes) return std::move(*seen.changes);
      if (!reply.ok()) return reply.Is(Reason::kTimeout) ? Unknown(reply.error().message) : reply.error();
      if (!settled.ok()) return Unknown(settled.error().message);
      if (seen.maybe_missed || reply->succeeded()) return Unknown("etcd no longer has that part of its history");
      fence_ = static_cast<uint8_t>(random_.Next());  // Another writer moved this one, so no copy in flight can land.
    }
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
        write->Answer(
            Fail(Reason::kConflict, "another write came before this one to {}", Printable(write->mutation.key)));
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
  Barrier barrier_{[this] { return reflector_->CatchUp(); }};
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
