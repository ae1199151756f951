#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "api/ip_address.h"
#include "base/file.h"
#include "base/random.h"
#include "containers/dns/resolv_conf.h"
#include "containers/dns/server.h"
#include "containers/testing/objects.h"

namespace skiff::containers {
namespace {

std::string DnsQuery(std::string name, DnsType type = DnsType::kA, std::optional<Edns> edns = {}) {
  return EncodeDnsMessage({.id = 7, .question = DnsQuestion{std::move(name), type}, .edns = edns}, kPlainDnsBytes);
}

// The answers, such as "10.0.0.1 web.shop.svc.cluster.local:80"; or else why there are none.
std::string Summary(std::string_view bytes) {
  const DnsMessage reply = ParseDnsMessage(bytes).value();
  if (reply.code == DnsCode::kNoSuchName) return "NXDOMAIN";
  if (reply.code != DnsCode::kNoError) return fmt::format("code {}", static_cast<int>(reply.code));
  std::vector<std::string> words;
  for (const DnsRecord& record : reply.answers) {
    api::IpAddress numbers;
    std::ranges::copy(record.data, numbers.bytes.begin());
    words.push_back(record.type == DnsType::kA ? numbers.Text() : record.target);
    if (record.type == DnsType::kSrv) words.back() += fmt::format(":{}", numbers.bytes[4] << 8 | numbers.bytes[5]);
  }
  return words.empty() ? "NODATA" : fmt::format("{}", fmt::join(words, " "));
}

void AddToZone(ClusterZone& zone, std::string_view name, std::string_view spec, std::string_view slice = "{}") {
  zone.Add(
      FromYaml<core::v1::Service>(fmt::format("{{metadata: {{name: {}, namespace: shop}}, spec: {}}}", name, spec)),
      {std::make_shared<discovery::v1::EndpointSlice>(FromYaml<discovery::v1::EndpointSlice>(std::string(slice)))});
}

ClusterZone ShopZone() {
  ClusterZone zone("10.96.0.10");
  AddToZone(zone, "web", "{clusterIP: 10.96.1.1, ports: [{name: http, port: 80, protocol: TCP}]}");
  AddToZone(zone, "db", "{clusterIP: None}", R"(
ports: [{name: sql, port: 5432, protocol: TCP}]
endpoints:
- {addresses: [10.0.0.1], hostname: db-0}
- {addresses: [10.0.0.2]}
- {addresses: [10.0.0.3], hostname: db-2, conditions: {ready: false}})");
  AddToZone(zone, "empty", "{clusterIP: None}");
  AddToZone(zone, "alias", "{type: ExternalName, externalName: web.shop.svc.cluster.local.}");
  AddToZone(zone, "outside", "{type: ExternalName, externalName: www.example.test}");
  AddToZone(zone, "loop", "{type: ExternalName, externalName: loop.shop.svc.cluster.local}");
  std::string endpoints;
  for (int i = 0; i < 100; ++i) endpoints += fmt::format("{{addresses: [10.0.1.{}]}},", i);
  AddToZone(zone, "many", "{clusterIP: None}", fmt::format("endpoints: [{}]", endpoints));
  return zone;
}

// Knows one name, and tells it only over TCP.
Result<std::string> OutsideServer(std::string_view query, DnsTransport transport) {
  DnsMessage reply = ParseDnsMessage(query).value();
  if (reply.question->name != "www.example.test") return Fail(Reason::kTimeout, "timed out");
  reply.response = true;
  reply.truncated = transport == DnsTransport::kUdp;
  if (!reply.truncated) {
    reply.answers = {{"www.example.test", DnsType::kCname, 60, "", "example.test"},
                     {"example.test", DnsType::kA, 60, net::PackIpAddress("192.0.2.1")}};
  }
  return EncodeDnsMessage(reply, kPlainDnsBytes);
}

TEST(ClusterDns, AnswersAsTheSpecificationSays) {
  using enum DnsType;
  for (const auto& [name, type, expected] : std::initializer_list<std::tuple<std::string, DnsType, std::string>>{
           {"web.shop.svc.cluster.local", kA, "10.96.1.1"},
           {"WEB.Shop.svc.Cluster.LOCAL", kA, "10.96.1.1"},
           {"web.shop.svc.cluster.local", kAaaa, "NODATA"},
           {"shop.svc.cluster.local", kA, "NODATA"},
           {"_tcp.web.shop.svc.cluster.local", kSrv, "NODATA"},
           {"web.default.svc.cluster.local", kA, "NXDOMAIN"},
           {"_http._tcp.web.shop.svc.cluster.local", kSrv, "web.shop.svc.cluster.local:80"},
           {"_http._udp.web.shop.svc.cluster.local", kSrv, "NXDOMAIN"},
           {"1.1.96.10.in-addr.arpa", kPtr, "web.shop.svc.cluster.local"},
           {"db.shop.svc.cluster.local", kA, "10.0.0.1 10.0.0.2"},
           {"db-0.db.shop.svc.cluster.local", kA, "10.0.0.1"},
           {"db-2.db.shop.svc.cluster.local", kA, "NXDOMAIN"},
           {"_sql._tcp.db.shop.svc.cluster.local", kSrv,
            "10-0-0-2.db.shop.svc.cluster.local:5432 db-0.db.shop.svc.cluster.local:5432"},
           {"1.0.0.10.in-addr.arpa", kPtr, "db-0.db.shop.svc.cluster.local"},
           {"empty.shop.svc.cluster.local", kA, "NXDOMAIN"},
           {"10-0-0-9.shop.pod.cluster.local", kA, "10.0.0.9"},
           {"10-0-0-999.shop.pod.cluster.local", kA, "NXDOMAIN"},
           {"kube-dns.kube-system.svc.cluster.local", kA, "10.96.0.10"},
           {"alias.shop.svc.cluster.local", kA, "web.shop.svc.cluster.local 10.96.1.1"},
           {"outside.shop.svc.cluster.local", kCname, "www.example.test"},
           {"outside.shop.svc.cluster.local", kA, "www.example.test example.test 192.0.2.1"},
           {"loop.shop.svc.cluster.local", kA, "code 2"},
           {"www.example.test", kA, "example.test 192.0.2.1"},
           {"unreachable.test", kA, "code 2"}}) {
    DnsResolver resolver(ShopZone(), OutsideServer);
    EXPECT_EQ(Summary(resolver.Answer(DnsQuery(name, type), DnsTransport::kTcp)), expected) << name;
  }
}

TEST(ClusterDns, TruncatesToWhatTheClientCanTake) {
  DnsResolver resolver(ShopZone(), OutsideServer);
  const auto ask = [&](DnsTransport transport, std::optional<Edns> edns, size_t limit) {
    const std::string bytes = resolver.Answer(DnsQuery("many.shop.svc.cluster.local", DnsType::kA, edns), transport);
    EXPECT_LE(bytes.size(), limit);
    const DnsMessage reply = ParseDnsMessage(bytes).value();
    EXPECT_EQ(reply.edns.has_value(), edns.has_value());
    return std::pair(reply.truncated, static_cast<int>(reply.answers.size()));
  };
  // 45 bytes of header and question, 16 for each answer, and 11 for EDNS.
  EXPECT_EQ(ask(DnsTransport::kUdp, {}, 512), std::pair(true, 29));
  EXPECT_EQ(ask(DnsTransport::kUdp, Edns{1232}, 1232), std::pair(true, 73));
  EXPECT_EQ(ask(DnsTransport::kUdp, Edns{4096}, 4096), std::pair(false, 100));
  EXPECT_EQ(ask(DnsTransport::kTcp, {}, 4096), std::pair(false, 100));
}

TEST(ClusterDns, AnyDamagedQueryGetsAReplyThatFitsOrNone) {
  DnsResolver resolver(ShopZone(), OutsideServer);
  Random random(1);
  int answered = 0;
  for (int round = 0; round < 20000; ++round) {
    std::string query =
        DnsQuery(random.Below(2) == 0 ? "many.shop.svc.cluster.local" : "outside.shop.svc.cluster.local", DnsType::kA,
                 random.Below(2) == 0 ? std::optional(Edns{512}) : std::nullopt);
    for (auto flips = random.Below(4); flips > 0; --flips)
      query[random.Below(query.size())] = static_cast<char>(random.Below(256));
    if (random.Below(4) == 0) query.resize(random.Below(query.size() + 8));
    const std::string reply = resolver.Answer(query, DnsTransport::kUdp);
    if (reply.empty()) continue;
    ++answered;
    const DnsMessage asked = ParseDnsMessage(query).value();
    const DnsMessage parsed = ParseDnsMessage(reply).value();
    ASSERT_TRUE(parsed.response && !asked.response && parsed.id == asked.id) << round;
    ASSERT_EQ(parsed.question.has_value(), asked.question.has_value()) << round;
    ASSERT_LE(reply.size(), std::max<size_t>(512, asked.edns ? asked.edns->udp_bytes : 0)) << round;
  }
  EXPECT_GT(answered, 10000);
}

TEST(ClusterDns, ForwardsOverEitherTransportPastAServerThatIsDown) {
  const TemporaryFolder folder = TemporaryFolder::Create().value();
  WritePrivateFile(folder.path() / "resolv.conf", "nameserver 127.0.0.2\nnameserver 127.0.0.1\n").value();
  Loop().Spawn([&] {
    DnsServer server(ShopZone(), DnsForwarder(folder.path() / "absent"));
    Result<int> port = server.Listen("127.0.0.1", 0, nullptr, nullptr);
    if (!port.ok()) port = server.Listen("127.0.0.1", 0, nullptr, nullptr);  // It was free for TCP alone.
    DnsForwarder forwarder(folder.path() / "resolv.conf", port.value());
    for (const DnsTransport transport : {DnsTransport::kUdp, DnsTransport::kTcp}) {
      EXPECT_EQ(Summary(forwarder.Forward(DnsQuery("web.shop.svc.cluster.local"), transport).value()), "10.96.1.1");
      EXPECT_EQ(Summary(forwarder.Forward(DnsQuery("example.test"), transport).value()), "code 2");
    }
  });
}

TEST(PodResolvConf, FollowsThePolicyAndThenThePodsOwnSettings) {
  const ResolvConf host = ParseResolvConf(
      "# By hand\r\ndomain old.test\r\nsearch\tcorp.test.  .\r\nnameserver 127.0.0.53 ; a stub\r\noptions edns0 "
      "ndots:2");
  const auto text = [&](std::string_view spec) {
    const auto pod = FromYaml<core::v1::Pod>(fmt::format("{{metadata: {{namespace: shop}}, spec: {{{}}}}}", spec));
    return PodResolvConf(pod, host, ClusterDnsAddress("10.96.0.0/16")).Text();
  };
  const std::string searches = "search shop.svc.cluster.local svc.cluster.local cluster.local corp.test";
  EXPECT_EQ(text("dnsPolicy: ClusterFirst"), searches + "\nnameserver 10.96.0.10\noptions ndots:5\n");
  EXPECT_EQ(text("dnsConfig: {nameservers: [192.0.2.1], searches: [a.test, corp.test], "
                 "options: [{name: rotate}, {name: ndots, value: '1'}]}"),
            searches + " a.test\nnameserver 10.96.0.10\nnameserver 192.0.2.1\noptions rotate ndots:1\n");
  EXPECT_EQ(text("dnsPolicy: Default"), "search corp.test\nnameserver 10.96.0.10\noptions edns0 ndots:2\n");
  EXPECT_EQ(text("hostNetwork: true"), "search corp.test\nnameserver 127.0.0.53\noptions edns0 ndots:2\n");
  EXPECT_EQ(text("dnsPolicy: None, dnsConfig: {nameservers: [192.0.2.1]}"), "nameserver 192.0.2.1\n");
}

}  // namespace
}  // namespace skiff::containers
