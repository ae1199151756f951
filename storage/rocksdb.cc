#include "storage/rocksdb.h"

#include <rocksdb/db.h>
#include <rocksdb/file_system.h>
#include <rocksdb/memtablerep.h>
#include <rocksdb/table.h>
#include <rocksdb/version.h>
#include <rocksdb/write_batch.h>

#include <array>
#include <mutex>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "base/log.h"
#include "storage/data_folder.h"
#include "storage/quick_disk.h"
#include "storage/replica.h"
#include "storage/write_queue.h"

// Format 1: each key maps to its revision (eight bytes, least significant first) and then its value. The empty key
// holds the revision of the latest commit, which may have been a removal, and then the sum of all other keys'
// revisions: that shows if a whole table has gone missing, as RocksDB allows when its manifest is cut short. Then
// come the two halves of the clock's mark, in nanoseconds, except in a folder that version 0.1.0 wrote last.
namespace skiff::storage {
namespace {

#if ROCKSDB_MAJOR < 10
using OpenedDatabase = rocksdb::DB*;
std::unique_ptr<rocksdb::DB> Own(OpenedDatabase opened) { return std::unique_ptr<rocksdb::DB>(opened); }
#else
using OpenedDatabase = std::unique_ptr<rocksdb::DB>;
std::unique_ptr<rocksdb::DB> Own(OpenedDatabase& opened) { return std::move(opened); }
#endif

using EncodedRevision = std::array<char, 8>;

EncodedRevision EncodeRevision(Revision revision) {
  EncodedRevision bytes;
  for (size_t i = 0; i < bytes.size(); ++i) bytes[i] = static_cast<char>(revision >> (8 * i));
  return bytes;
}

Revision DecodeRevision(std::string_view bytes) {
  uint64_t revision = 0;
  for (size_t i = 0; i < sizeof(EncodedRevision); ++i) revision |= uint64_t{static_cast<uint8_t>(bytes[i])} << (8 * i);
  return static_cast<Revision>(revision);
}

rocksdb::Status PutAt(rocksdb::WriteBatch& batch, rocksdb::Slice key, Revision revision, rocksdb::Slice value) {
  const EncodedRevision header = EncodeRevision(revision);
  const rocksdb::Slice parts[] = {{header.data(), header.size()}, value};
  return batch.Put(rocksdb::SliceParts(&key, 1), rocksdb::SliceParts(parts, 2));
}

// RocksDB's own log would take longer to start than the database does. What matters comes back as a Status.
class SilentLogger final : public rocksdb::Logger {
 public:
  SilentLogger() : Logger(rocksdb::NUM_INFO_LOG_LEVELS) {}
  void Logv(const char*, va_list) override {}
  void Logv(rocksdb::InfoLogLevel, const char*, va_list) override {}
};

// The database is read once, in order, and after that only written: it needs no cache, filter or statistics.
rocksdb::Options LogLikeOptions(rocksdb::Env* env) {
  rocksdb::Options options;
  options.env = env;
  options.info_log = std::make_shared<SilentLogger>();
  options.write_buffer_size = 8 << 20;
  options.max_write_buffer_number = 3;
  // A level much larger than what is flushed into it would be rewritten for next to nothing, again and again.
  options.max_bytes_for_level_base = 16 << 20;
  options.target_file_size_base = 8 << 20;
  // Writes are appended, and sorted only when they are flushed.
  options.memtable_factory = std::make_shared<rocksdb::VectorRepFactory>();
  options.allow_concurrent_memtable_write = false;
  options.max_manifest_file_size = 1 << 20;
  options.manifest_preallocation_size = 0;
#if ROCKSDB_MAJOR < 10
  options.fail_if_options_file_error = false;  // See QuickDisk.
#endif
  options.max_file_opening_threads = 1;
  options.skip_stats_update_on_db_open = true;
  options.stats_dump_period_sec = 0;
  options.stats_persist_period_sec = 0;
  options.compression = rocksdb::kLZ4Compression;
  rocksdb::BlockBasedTableOptions tables;
  tables.format_version = 5;  // The newest that RocksDB 7.8 reads, so that any build opens any other's folder.
  tables.no_block_cache = true;
  tables.block_size = 64 << 10;
  options.table_factory.reset(rocksdb::NewBlockBasedTableFactory(tables));
  return options;
}

class RocksDb final : public Backend {
 public:
  RocksDb(const std::filesystem::path& folder, const std::shared_ptr<rocksdb::FileSystem>& disk)
      : folder_(folder), disk_(std::make_shared<QuickDisk>(disk)), env_(rocksdb::NewCompositeEnv(disk_)) {}

  ~RocksDb() override {
    queue_.Close();
    if (committer_.joinable()) committer_.join();
  }

  Result<> Inspect() {
    exists_ = SKIFF_TRY(folder_.Inspect());
    return {};
  }

  // Opening for writing takes several syncs, so the commit thread does it while the rest of the process starts.
  Result<> Start(Replica& replica) override {
    replica_ = &replica;
    replica.Reset({}, kFirstRevision);
    if (exists_) SKIFF_TRY(Load());
    committer_ = std::thread([this] {
      if (const Result<> opened = OpenForWriting(); !opened.ok()) RefuseWrites(opened.error().message);
      for (auto group = queue_.TakeGroup(); !group.empty(); group = queue_.TakeGroup()) CommitGroup(group);
    });
    return {};
  }

  Result<Event> Write(Mutation mutation) override { return queue_.Submit(std::move(mutation)); }

  Result<> Rewrite(const RewritePlan& plan, ClockMark clock) override {
    return queue_.RunAlone([&]() -> Result<> {
      SKIFF_TRY(Health());
      std::vector<Commit> commits = SKIFF_TRY(MakeDurable(plan(), clock));
      batch_ = rocksdb::WriteBatch();  // Clearing it would keep its memory.
      replica_->clock().Follow(clock);
      replica_->PublishRewrite(std::move(commits));
      return {};
    });
  }

  Result<> SaveClock() override {
    return Rewrite([] { return std::vector<Mutation>(); }, {});
  }

  Result<> Health() const override {
    const std::lock_guard lock(health_mutex_);
    return health_;
  }

 private:
  // Read-only, so that a damaged folder stays exactly as it was found.
  Result<> Load() {
    OpenedDatabase opened = nullptr;
    const rocksdb::Status status = rocksdb::DB::OpenForReadOnly(LogLikeOptions(env_.get()), folder_.path(), &opened);
    if (!status.ok()) return folder_.Corrupt(status.ToString());
    const std::unique_ptr<rocksdb::DB> database = Own(opened);
    const std::unique_ptr<rocksdb::Iterator> entry(database->NewIterator({}));

    std::vector<RecordPtr> records;
    Revision latest = kFirstRevision;
    uint64_t stated_sum = 0;
    for (entry->SeekToFirst(); entry->Valid(); entry->Next()) {
      const std::string_view stored = entry->value().ToStringView();
      if (stored.size() < sizeof(EncodedRevision) * (entry->key().empty() ? 2 : 1)) {
        return folder_.Corrupt(fmt::format("\"{}\" has no revision", entry->key().ToStringView()));
      }
      const std::string_view value = stored.substr(sizeof(EncodedRevision));
      const Revision revision = DecodeRevision(stored);
      if (entry->key().empty()) {
        latest = revision;
        stated_sum = DecodeRevision(value);
        FollowClock(value.substr(sizeof(EncodedRevision)));
      } else {
        records.push_back(replica_->MakeRecord(entry->key().ToString(), value, revision));
        revision_sum_ += revision;
      }
    }
    if (!entry->status().ok()) return folder_.Corrupt(entry->status().ToString());
    if (revision_sum_ != stated_sum) return folder_.Corrupt("some records are missing or out of date");
    SKIFF_TRY(folder_.CheckComplete(latest));
    replica_->Reset(std::move(records), latest);
    return {};
  }

  void FollowClock(std::string_view mark) {
    if (mark.size() < 2 * sizeof(EncodedRevision)) return;
    replica_->clock().Follow(
        {Time(Duration(DecodeRevision(mark))), Duration(DecodeRevision(mark.substr(sizeof(EncodedRevision))))});
  }

  Result<> OpenForWriting() {
    rocksdb::Options options = LogLikeOptions(env_.get());
    options.create_if_missing = !exists_;
    OpenedDatabase opened = nullptr;
    if (!exists_) disk_->BeginCreation();
    rocksdb::Status status = rocksdb::DB::Open(options, folder_.path(), &opened);
    database_ = Own(opened);
    if (status.ok() && !exists_) status = disk_->FinishCreation(folder_.path());
    if (!status.ok()) return Error{.message = status.ToString()};
    return exists_ ? Result<>() : folder_.Seal();
  }

  void CommitGroup(const std::vector<PendingWrite*>& group) {
    const Result<> health = Health();
    std::vector<PendingWrite*> accepted;
    std::vector<Mutation> mutations;
    mutations.reserve(group.size());
    for (PendingWrite* write : group) {
      if (const Result<> allowed = health.ok() ? replica_->Check(write->mutation) : health; !allowed.ok()) {
        write->Answer(allowed.error());
        continue;
      }
      accepted.push_back(write);
      mutations.push_back(std::move(write->mutation));
    }
    if (accepted.empty()) return;

    Result<std::vector<Commit>> commits = MakeDurable(std::move(mutations), {});
    if (!commits.ok()) {
      for (PendingWrite* write : accepted) write->Answer(commits.error());
      return;
    }
    std::vector<Event> changes = replica_->Publish(std::move(*commits));
    for (size_t i = 0; i < accepted.size(); ++i) accepted[i]->Answer(std::move(changes[i]));
  }

  // In one batch, which a crash leaves whole or not at all.
  Result<std::vector<Commit>> MakeDurable(std::vector<Mutation> mutations, ClockMark clock) {
    Revision latest = replica_->revision();
    for (const Mutation& mutation : mutations) {
      ++latest;
      revision_sum_ += (mutation.value ? latest : 0) - mutation.expected;
    }
    std::vector<Commit> commits = CommitsAfter(replica_->revision(), std::move(mutations));
    if (const rocksdb::Status status = Persist(commits, latest, Later(clock, replica_->clock().Mark())); !status.ok()) {
      RefuseWrites(status.ToString());
      return Health().error();
    }
    folder_.RecordAcknowledged(latest);
    return commits;
  }

  rocksdb::Status Persist(const std::vector<Commit>& commits, Revision latest, ClockMark clock) {
    batch_.Clear();
    for (const Commit& commit : commits) {
      rocksdb::Status status =
          commit.value ? PutAt(batch_, commit.key, commit.revision, *commit.value) : batch_.Delete(commit.key);
      if (!status.ok()) return status;
    }
    std::string summary;
    for (const int64_t number :
         {static_cast<int64_t>(revision_sum_), clock.reached.time_since_epoch().count(), clock.offset.count()}) {
      summary.append(EncodeRevision(number).data(), sizeof(EncodedRevision));
    }
    rocksdb::Status status = PutAt(batch_, "", latest, summary);
    rocksdb::WriteOptions synced;
    synced.sync = true;
    return status.ok() ? database_->Write(synced, &batch_) : status;
  }

  // After a failed sync nobody knows what the disk holds, so only a restart, which reads it, can go on safely.
  void RefuseWrites(std::string_view why) {
    Error error =
        Fail(Reason::kServiceUnavailable, "writes are refused until skiff is restarted: cannot write to {}: {}",
             folder_.path().string(), why);
    log::Write(log::Level::kError, error.message);
    const std::lock_guard lock(health_mutex_);
    health_ = std::move(error);
  }

  DataFolder folder_;
  const std::shared_ptr<QuickDisk> disk_;
  const std::unique_ptr<rocksdb::Env> env_;
  bool exists_ = false;
  Replica* replica_ = nullptr;
  WriteQueue queue_{{.writes = 1024, .bytes = 2 << 20}};

  mutable std::mutex health_mutex_;
  Result<> health_;

  // Only the commit thread touches these, once it runs.
  uint64_t revision_sum_ = 0;
  std::unique_ptr<rocksdb::DB> database_;
  rocksdb::WriteBatch batch_;

  std::thread committer_;
};

}  // namespace

Result<std::unique_ptr<Backend>> OpenRocksDb(const std::filesystem::path& folder) {
  return OpenRocksDb(folder, rocksdb::FileSystem::Default());
}

Result<std::unique_ptr<Backend>> OpenRocksDb(const std::filesystem::path& folder,
                                             const std::shared_ptr<rocksdb::FileSystem>& disk) {
  auto backend = std::make_unique<RocksDb>(folder, disk);
  SKIFF_TRY(backend->Inspect());
  return backend;
}

}  // namespace skiff::storage
