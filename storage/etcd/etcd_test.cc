#include "storage/etcd/etcd.h"

#include <gmock/gmock.h>
#include <grpcpp/security/server_credentials.h>
#include <grpcpp/server_builder.h>
#include <gtest/gtest.h>

#include <set>
#include <thread>

#include "base/log.h"
#include "base/random.h"
#include "storage/etcd/connection.h"
#include "storage/etcd/layout.h"
#include "storage/etcd/rewrites.h"
#include "storage/etcd/rpc.grpc.pb.h"
#include "storage/etcd/testing/etcd_cluster.h"
#include "storage/testing/model_check.h"
#include "storage/testing/store_suite.h"

namespace skiff::storage {
namespace {

using namespace std::chrono_literals;
using testing::HasSubstr;

EtcdOptions NewPrefixOn(const EtcdCluster& cluster) {
  log::SetLevel("error").value();
  return {.servers = cluster.urls(), .prefix = fmt::format("/{}/", Random().Uid()), .patience = 60s};
}

EtcdOptions NewPrefix() {
  static const EtcdCluster shared(1);
  return NewPrefixOn(shared);
}

Result<std::unique_ptr<Store>> StoreOn(const EtcdOptions& etcd, StoreOptions options = {}) {
  return Store::Open(SKIFF_TRY(OpenEtcd(etcd)), std::move(options));
}

// Each store prefers a different member.
Rig RigOn(EtcdOptions etcd) {
  return {.open =
              [etcd](StoreOptions options) mutable {
                std::rotate(etcd.servers.begin(), etcd.servers.begin() + 1, etcd.servers.end());
                return *StoreOn(etcd, std::move(options));
              },
          .shared = true};
}

// Returns etcd's revision.
int64_t PutDirectly(const EtcdOptions& options, const std::string& key, const std::string& value) {
  etcdserverpb::TxnRequest request;
  request.add_success()->mutable_request_put()->set_key(options.prefix + key);
  request.mutable_success(0)->mutable_request_put()->set_value(value);
  return (*etcd::Connection::Open(options))->Txn(request)->header().revision();
}

}  // namespace

INSTANTIATE_TEST_SUITE_P(Etcd, StoreSuite, testing::Values(RigMaker{"Etcd", [] { return RigOn(NewPrefix()); }}),
                         testing::PrintToStringParamName());

namespace {

TEST(EtcdTest, AWatchResumesOnAStoreThatStartedLater) {
  const EtcdOptions options = NewPrefix();
  const auto first = *StoreOn(options);
  const Revision created = first->Write({"a", 0, "1"})->revision;
  const Revision removed = first->Write({"a", created, std::nullopt, Share("why")})->revision;

  const auto later = *StoreOn(options);
  const std::vector<Event> changes = *later->Watch("", created)->Next(Deadline());
  ASSERT_EQ(changes.size(), 1U);
  EXPECT_EQ(changes[0].revision, removed);
  EXPECT_EQ(changes[0].before->value, "1");
  EXPECT_EQ(*changes[0].audit, "why");
}

TEST(EtcdTest, WritesShareTransactionsAndLoadInPages) {
  EtcdOptions options = NewPrefix();
  std::set<int64_t> transactions;
  {
    const auto store = *StoreOn(options);
    Loop loop;
    for (int i = 0; i < 2500; ++i) {
      loop.Spawn([&, i] { transactions.insert(store->Write({std::to_string(i), 0, ""})->revision / etcd::kSlots); });
    }
  }
  EXPECT_LT(transactions.size(), 2500U);
  options.replay = 0;
  EXPECT_EQ((*StoreOn(options))->List({})->records.size(), 2500U);
}

TEST(EtcdTest, ATransactionSentTwiceTakesEffectOnce) {
  const EtcdOptions options = NewPrefix();
  const auto store = *StoreOn(options);
  const auto connection = *etcd::Connection::Open(options);
  PendingWrite creation({"a", 0, "1"});
  const etcdserverpb::TxnRequest request = etcd::Layout(options.prefix).Encode({&creation}, {7, 0, 1});
  EXPECT_TRUE(connection->Txn(request)->succeeded());
  store->CatchUp().value();
  store->Write({"a", store->Get("a")->revision}).value();
  EXPECT_FALSE(connection->Txn(request)->succeeded());
  store->CatchUp().value();
  EXPECT_EQ(store->Get("a"), nullptr);
}

TEST(EtcdTest, ATransactionWhoseWritesAllFailLeavesTheRevision) {
  const EtcdOptions options = NewPrefix();
  const auto store = *StoreOn(options);
  const Revision last = store->Write({"a", 0, "1"})->revision;
  PendingWrite loser({"a", 0, "2"});
  const auto request = etcd::Layout(options.prefix).Encode({&loser}, {7, last / etcd::kSlots, 1});
  ASSERT_TRUE((*etcd::Connection::Open(options))->Txn(request)->succeeded());
  store->CatchUp().value();
  EXPECT_EQ(store->revision(), last);
  EXPECT_EQ((*StoreOn(options))->revision(), last);
}

TEST(EtcdTest, AValuePastEtcdsLimitIsRefusedAlone) {
  const auto store = *StoreOn(NewPrefix());
  for (const size_t size : {1'700'000, 3'000'000}) {
    Loop loop;
    loop.Spawn(
        [&] { EXPECT_TRUE(store->Write({"big", 0, std::string(size, 'x')}).Is(Reason::kRequestEntityTooLarge)); });
    loop.Spawn([&] { EXPECT_TRUE(store->Write({std::to_string(size), 0, std::string(1'000'000, 'x')}).ok()); });
  }
}

TEST(EtcdTest, ANewerFormatOrAForeignValueIsRefusedByName) {
  const EtcdOptions newer = NewPrefix();
  PutDirectly(newer, "format", "2");
  EXPECT_THAT(StoreOn(newer).error().message, HasSubstr(newer.prefix + " in etcd is in format 2"));
  const EtcdOptions foreign = NewPrefix();
  PutDirectly(foreign, "data/a", "text");
  EXPECT_THAT(StoreOn(foreign).error().message, HasSubstr("data/a in etcd was not written by skiff"));
}

TEST(EtcdTest, AChangeBehindItsBackExpiresWatchesAndIsThenServed) {
  const EtcdOptions options = NewPrefix();
  const auto store = *StoreOn(options);
  const auto cursor = store->Watch("", store->Write({"a", 0, "1"})->revision);
  etcdserverpb::TxnRequest removal;
  removal.add_success()->mutable_request_delete_range()->set_key(options.prefix + "data/a");
  (*etcd::Connection::Open(options))->Txn(removal).value();
  EXPECT_TRUE(cursor->Next(kNever).Is(Reason::kExpired));
  EXPECT_EQ(store->Get("a"), nullptr);
}

TEST(EtcdTest, BadAddressesAndAnAbsentServerAreNamed) {
  for (const char* url : {"127.0.0.1:2379", "http://", "https://", "http://127.0.0.1", "ftp://127.0.0.1:1"}) {
    EXPECT_THAT(OpenEtcd({.servers = {url}}).error().message, HasSubstr(url));
  }
  EXPECT_FALSE(OpenEtcd({}).ok());
  const ReservedPort unused;
  const std::string url = fmt::format("http://127.0.0.1:{}", unused.number());
  EXPECT_THAT(OpenEtcd({.servers = {url}, .ca_file = "ca.crt"}).error().message, HasSubstr("https://"));
  EXPECT_THAT(StoreOn({.servers = {url}, .patience = 1ms}).error().message, HasSubstr(url));
}

TEST(EtcdTest, SpeaksTlsWithAClientCertificate) {
  const TemporaryFolder folder = *TemporaryFolder::Create();
  const std::string certificate = folder.path() / "tls.crt";
  const std::string key = folder.path() / "tls.key";
  const auto openssl = *ChildProcess::Start(
      {"openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes", "-subj", "/CN=etcd",
       "-addext", "subjectAltName=IP:127.0.0.1", "-out", certificate, "-keyout", key},
      folder.path() / "log");
  ASSERT_EQ(openssl->Wait(), 0);
  const EtcdCluster cluster(
      1, {"--cert-file=" + certificate, "--key-file=" + key, "--trusted-ca-file=" + certificate, "--client-cert-auth"},
      "https");
  EtcdOptions options = NewPrefixOn(cluster);
  options.ca_file = options.cert_file = certificate;
  options.key_file = key;
  EXPECT_TRUE((*StoreOn(options))->Write({"a", 0, "1"}).ok());

  EXPECT_FALSE(StoreOn({.servers = cluster.urls(), .ca_file = certificate, .patience = 1ms}).ok());
}

TEST(EtcdTest, CompactsEtcdAndStartsFromWhatIsLeft) {
  const EtcdCluster cluster(1);
  EtcdOptions options = NewPrefixOn(cluster);
  options.compaction_period = 1ms;
  const auto store = *StoreOn(options);
  etcdserverpb::RangeRequest past;
  past.set_key("any");
  const Revision first = store->Write({"a", 0, ""})->revision;
  past.set_revision(first / etcd::kSlots);
  const auto connection = *etcd::Connection::Open(options);
  Revision last = first;
  while (connection->Range(past).ok()) last = store->Write({"a", last, ""})->revision;

  const auto later = *StoreOn(options);
  EXPECT_EQ(later->Get("a")->revision, last);
  EXPECT_TRUE(later->Watch("", first)->Next(Deadline()).Is(Reason::kExpired));
}

TEST(EtcdTest, AnIdleStoreKeepsItsWatchesThroughCompactionAndAnOutage) {
  EtcdCluster cluster(1);
  const EtcdOptions options = NewPrefixOn(cluster);
  const auto store = *StoreOn(options);
  const Revision before = store->Write({"a", 0, "1"})->revision;
  const auto cursor = store->Watch("", before);
  const EtcdOptions neighbour = NewPrefixOn(cluster);
  PutDirectly(neighbour, "key", "");
  (*etcd::Connection::Open(options))->Compact(PutDirectly(neighbour, "key", "")).value();

  cluster.member(0).Stop(SIGKILL);
  while (store->Health().ok()) std::this_thread::yield();
  EXPECT_EQ(store->Get("a")->value, "1");
  cluster.Restart(0);
  while (!store->Health().ok()) std::this_thread::yield();
  const Revision after = store->Write({"a", before, "2"})->revision;
  EXPECT_EQ(cursor->Next(Deadline())->at(0).revision, after);
}

TEST(EtcdTest, ABacklogComesInFragmentsOrIsLeftOutIfItTakesTooLong) {
  EtcdOptions options = NewPrefix();
  const auto first = *StoreOn(options);
  const Revision start = first->Write({"a", 0, ""})->revision;
  Loop().Spawn([&] {
    ForEachConcurrently(90, 9,
                        [&](size_t i) { first->Write({std::to_string(i), 0, std::string(100'000, 'x')}).value(); });
  });
  options.replay_time = 60s;
  const auto patient = *StoreOn(options);
  EXPECT_EQ(patient->List({})->records.size(), 91U);
  EXPECT_LE(patient->oldest_revision(), start);
  options.replay_time = 0s;
  const auto hasty = *StoreOn(options);
  EXPECT_EQ(hasty->List({})->records.size(), 91U);
  EXPECT_EQ(hasty->oldest_revision(), first->revision());
}

TEST(EtcdTest, AStoreFollowsTheClockOfAnother) {
  const EtcdOptions options = NewPrefix();
  Clock advanced;
  Clock following;
  const auto first = *StoreOn(options, {.clock = &advanced});
  const auto second = *StoreOn(options, {.clock = &following});
  advanced.AdvanceTo(advanced.Now() + 25h);
  first->SaveClock().value();
  second->CatchUp().value();
  EXPECT_GT(following.Now(), Clock().Now() + 24h);
}

TEST(EtcdTest, AStoreThatLagsRefusesNoWriteForAKeyThatHasGone) {
  const EtcdOptions options = NewPrefix();
  Signal see_creation;
  Signal see_removal;
  const auto hold_watch = [&](std::string_view value, Revision) {
    if (value == "created") see_creation.Wait();
    if (value == "removing") see_removal.Wait();
    return std::string(value);
  };
  const auto ahead = *StoreOn(options);
  const auto lagging = *StoreOn(options, {.stamp = hold_watch});
  const Revision created = ahead->Write({"key", 0, "created"})->revision;
  // Only two stores that drew the same fence need the deadline: one then waits for its watch before it writes.
  const auto await_commit = [&](const char* key) { ahead->Watch(key, created)->Next(After(5s)).value(); };

  // The first write holds back the other two until the store has seen the creation, though not the removal.
  Loop loop;
  loop.Spawn([&] { lagging->Write({"first", 0, ""}).value(); });
  await_commit("first");
  ahead->Write({"other", 0, "removing"}).value();
  ahead->Write({"key", created}).value();
  loop.Spawn([&] { EXPECT_TRUE(lagging->Write({"key", 0, "again"}).ok()); });
  loop.Spawn([&] { lagging->Write({"last", 0, ""}).value(); });
  loop.Spawn([&] { see_creation.Notify(); });
  await_commit("last");
  see_removal.Notify();
}

// An author of a rewrite that goes no further than the test takes it, as if it were killed there.
class AbandonedRewriteTest : public testing::Test {
 protected:
  AbandonedRewriteTest() { rewrites_.Lock(1).value(); }

  void Commit() {
    std::vector<Mutation> changes = {{"old", old_}};
    for (int i = 0; i < 250; ++i) changes.push_back({std::to_string(i), 0, ""});
    rewrites_.Commit(1, changes, {}).value();
  }

  const EtcdOptions options_ = NewPrefix();
  std::unique_ptr<Store> store_ = *StoreOn(options_);
  const Revision old_ = store_->Write({"old", 0, ""})->revision;
  const std::unique_ptr<etcd::Connection> connection_ = *etcd::Connection::Open(options_);
  const etcd::Layout layout_{options_.prefix};
  etcd::Rewrites rewrites_{*connection_, layout_};
};

TEST_F(AbandonedRewriteTest, BeforeItsCommitAWriterCancelsIt) {
  EXPECT_TRUE(store_->Write({"next", 0, ""}).ok());
  EXPECT_THAT(rewrites_.Commit(1, {}, {}).error().message, HasSubstr("cancelled"));
  EXPECT_EQ(store_->List({})->records.size(), 2U);
}

TEST_F(AbandonedRewriteTest, AfterItsCommitAReaderFinishesIt) {
  const auto cursor = store_->Watch("", old_);
  Commit();
  EXPECT_THAT(*cursor->Next(After(100ms)), testing::IsEmpty());
  store_->CatchUp().value();
  EXPECT_EQ(cursor->Next(Deadline())->size(), 251U);
}

TEST_F(AbandonedRewriteTest, AfterItsCommitAStoreThatStartsFinishesIt) {
  store_.reset();
  Commit();
  EXPECT_EQ((*StoreOn(options_))->List({})->records.size(), 250U);
}

TEST_F(AbandonedRewriteTest, AfterItsCommitAStoreThatStartsWithoutHistoryFinishesIt) {
  Commit();
  EtcdOptions options = options_;
  options.replay = 0;
  EXPECT_EQ((*StoreOn(options))->List({})->records.size(), 250U);
}

TEST(EtcdTest, OverItsQuotaEveryStoreIsUnhealthyAndSeesRemovalsUntilThereIsRoom) {
  const EtcdCluster cluster(1, {"--quota-backend-bytes=2000000"});
  const EtcdOptions options = NewPrefixOn(cluster);
  const auto writer = *StoreOn(options);
  const auto reader = *StoreOn(options);
  Result<Event> written = writer->Write({"kept", 0, ""});
  for (const char* key : {"a", "b", "c"}) writer->Write({key, 0, ""}).value();
  while (written.ok()) written = writer->Write({"kept", written->revision, std::string(300'000, 'x')});
  EXPECT_TRUE(written.Is(Reason::kServiceUnavailable));
  EXPECT_THAT(writer->Health().error().message, HasSubstr("over its quota"));
  while (reader->Health().ok()) std::this_thread::yield();  // etcd may raise its alarm a moment after it refuses.
  EXPECT_FALSE(writer->Rewrite([] { return std::vector<Mutation>{{"new", 0, ""}}; }, {}).ok());

  reader->CatchUp().value();
  const auto cursor = reader->Watch("", reader->revision());
  for (const char* key : {"a", "b", "c"}) {
    const Revision removed = writer->Write({key, writer->Get(key)->revision})->revision;
    reader->CatchUp().value();
    EXPECT_EQ(cursor->Next(Deadline())->at(0).revision, removed);
  }
  const auto later = *StoreOn(options);
  EXPECT_EQ(later->revision(), writer->revision());
  EXPECT_EQ(later->List({})->records.size(), 1U);

  const TemporaryFolder folder = *TemporaryFolder::Create();
  for (std::vector<std::string> command : std::vector<std::vector<std::string>>{
           {"compact", "--physical", std::to_string(writer->revision() / etcd::kSlots)},
           {"defrag"},
           {"alarm", "disarm"}}) {
    command.insert(command.begin(), {"etcdctl", "--command-timeout=60s", "--endpoints", options.servers[0]});
    ASSERT_EQ((*ChildProcess::Start(command, folder.path() / "log"))->Wait(), 0);
  }
  EXPECT_TRUE(writer->Health().ok());
  EXPECT_TRUE(reader->Write({"a", 0, ""}).ok());
}

// Answers a read only if it is given three seconds, and lets nobody compact.
class StrictEtcd final : public etcdserverpb::KV::Service {
 public:
  StrictEtcd() {
    grpc::ServerBuilder builder;
    builder.AddListeningPort("127.0.0.1:0", grpc::InsecureServerCredentials(), &port_).RegisterService(this);
    server_ = builder.BuildAndStart();
  }

  std::unique_ptr<etcd::Connection> Connect() const {
    return *etcd::Connection::Open({.servers = {fmt::format("http://127.0.0.1:{}", port_)}});
  }

  grpc::Status Range(grpc::ServerContext* context, const etcdserverpb::RangeRequest*,
                     etcdserverpb::RangeResponse*) override {
    if (context->deadline() > std::chrono::system_clock::now() + 3s) return grpc::Status::OK;
    return {grpc::DEADLINE_EXCEEDED, "too slow"};
  }

  grpc::Status Compact(grpc::ServerContext*, const etcdserverpb::CompactionRequest*,
                       etcdserverpb::CompactionResponse*) override {
    return {grpc::PERMISSION_DENIED, "etcdserver: permission denied"};
  }

 private:
  int port_ = 0;
  std::unique_ptr<grpc::Server> server_;
};

TEST(EtcdTest, ACallGetsLongerWhileEtcdIsSlow) { EXPECT_TRUE(StrictEtcd().Connect()->Get("key").ok()); }

TEST(EtcdTest, ARefusedCompactionSaysWhatItNeeds) {
  EXPECT_THAT(StrictEtcd().Connect()->Compact(1).error().message, HasSubstr("root role"));
}

TEST(EtcdTest, PassesTheModelCheckWhileEachMemberIsKilledInTurn) {
  EtcdCluster cluster(3);
  const EtcdOptions options = NewPrefixOn(cluster);
  const auto observer = *StoreOn(options);
  const Transcript transcript = RunWorkload(RigOn(options), 1, [&](int round) {
    observer->Watch("", observer->revision())->Next(After(1s)).value();  // The clients are under way.
    cluster.Restart(round);
  });
  EXPECT_THAT(CheckAgainstModel(transcript), testing::IsEmpty());
}

}  // namespace
}  // namespace skiff::storage
