#include "storage/etcd/etcd.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <set>
#include <thread>

#include "base/log.h"
#include "base/random.h"
#include "storage/etcd/connection.h"
#include "storage/etcd/layout.h"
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
  const etcdserverpb::TxnRequest request = etcd::Layout(options.prefix).Encode({&creation}, 7, 0, 1);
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
  const auto request = etcd::Layout(options.prefix).Encode({&loser}, 7, last / etcd::kSlots, 1);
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
