// Writes that cross a deletion, a restore or each other, on every storage.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <atomic>
#include <future>
#include <optional>
#include <set>
#include <tuple>

#include "api/text/yaml.h"
#include "e2e/bench/manifests.h"
#include "e2e/crash/testing/processes.h"
#include "e2e/tests/testing/reviewer.h"

namespace skiff::crash {
namespace {

using client::Verb;
using testing::IsEmpty;

const api::ResourceId kRaceDefinitions{"apiextensions.k8s.io", "v1", "customresourcedefinitions"};
const api::ResourceId kRaceWidgets{"example.com", "v1", "widgets"};
const api::ResourceId kRaceQuotas{"", "v1", "resourcequotas"};

client::Request Writing(Verb verb, const api::ResourceId& resource, std::string namespace_name, std::string name,
                        std::string_view yaml) {
  client::Request request =
      bench::Creation(resource, std::move(namespace_name), api::JsonText(api::ParseYaml(yaml).value()));
  request.verb = verb;
  request.name = std::move(name);
  request.field_manager = "test";
  if (verb == Verb::kPatch) request.format = client::BodyFormat::kApply;
  return request;
}

client::Request Creating(const api::ResourceId& resource, std::string namespace_name, std::string_view yaml) {
  return Writing(Verb::kCreate, resource, std::move(namespace_name), "", yaml);
}

std::string ExposedService(std::string_view name, int node_port = 0) {
  return fmt::format(
      "{{apiVersion: v1, kind: Service, metadata: {{name: {}}}, spec: {{type: NodePort, ports: [{{"
      "port: 80, nodePort: {}}}]}}}}",
      name, node_port);
}

// On etcd, `other` is a second server.
class RacesTest : public testing::TestWithParam<std::string> {
 protected:
  RacesTest() : server_("up", StorageFlags()) {
    if (etcd_) second_.emplace("apiserver", StorageFlags());
  }

  std::vector<std::string> StorageFlags() const {
    return etcd_ ? EtcdFlags(*etcd_) : std::vector<std::string>{"--storage=" + GetParam()};
  }
  Server& other() { return second_ ? *second_ : server_; }
  void Send(const client::Request& request) { server_.api().Send(request).value(); }
  void Control(std::string method, std::string_view control) {
    server_.api().Control(std::move(method), control).value();
  }

  void DeleteAndAwait(const api::ResourceId& resource, const std::string& name) {
    Send({Verb::kDelete, resource, "", name});
    Control("POST", "settle");
    ASSERT_TRUE(server_.api().Send({Verb::kGet, resource, "", name}).Is(Reason::kNotFound));
  }

  void DefineWidgets() {
    Send(Creating(kRaceDefinitions, "", R"({metadata: {name: widgets.example.com}, spec: {group: example.com,
      scope: Namespaced, names: {kind: Widget, plural: widgets}, versions: [{name: v1, served: true, storage: true,
      schema: {openAPIV3Schema: {type: object}}}]}})"));
  }

  // Sends the creation of an object called "late" to the other server, where a webhook holds it while `meanwhile` runs.
  Result<> Held(const client::Request& request, const std::function<void()>& meanwhile) {
    Signal arrived;
    Signal released;
    reviews_ = 0;
    const e2e::Reviewer reviewer([&](const api::Json& review) {
      if (api::TextAt(review, "object.metadata.name") == "late" && ++reviews_ == 1) {
        arrived.Notify();
        released.Wait();
      }
      return api::JsonObject{{"allowed", true}};
    });
    const api::ResourceId webhooks{"admissionregistration.k8s.io", "v1", "validatingwebhookconfigurations"};
    Send(Creating(
        webhooks, "",
        fmt::format("{{metadata: {{name: hold}}, webhooks: [{{name: hold.example.com, sideEffects: None, "
                    "admissionReviewVersions: [v1], timeoutSeconds: 30, clientConfig: {}, rules: [{{apiGroups: "
                    "['*'], apiVersions: ['*'], resources: [{}], operations: [CREATE]}}]}}]}}",
                    reviewer.ClientConfig(), request.resource.name)));
    std::future<Result<>> reply = std::async(std::launch::async, [&] { return other().api().Send(request); });
    EXPECT_TRUE(arrived.Wait(net::Eventually()));
    meanwhile();
    released.Notify();
    reply.wait();
    std::ignore = server_.api().Send({Verb::kDelete, webhooks, "", "hold"});  // A restore may have removed it.
    return reply.get();
  }

  // Returns how many succeeded.
  size_t AtOnce(size_t count, const std::function<client::Request(size_t)>& request) {
    size_t succeeded = 0;
    Loop().Spawn([&] {
      ForEachConcurrently(count, count, [&](size_t i) {
        const Result<> reply = (i % 2 == 0 ? server_ : other()).api().Send(request(i));
        succeeded += reply.ok() ? 1 : 0;
      });
    });
    return succeeded;
  }

  const std::unique_ptr<storage::EtcdCluster> etcd_ =
      GetParam() == "etcd" ? std::make_unique<storage::EtcdCluster>(1) : nullptr;
  Server server_;
  std::optional<Server> second_;
  std::atomic<int> reviews_ = 0;  // Of the creation that was last held.
};

INSTANTIATE_TEST_SUITE_P(EveryStorage, RacesTest, testing::Values("memory", "rocksdb", "etcd"),
                         [](const auto& storage) { return storage.param; });

TEST_P(RacesTest, AHeldCreationDoesNotOutliveItsNamespace) {
  for (const Verb verb : {Verb::kCreate, Verb::kUpdate, Verb::kPatch}) {
    Send(bench::NamespaceCreation("scratch"));
    const client::Request late =
        Writing(verb, bench::kServices, "scratch", verb == Verb::kCreate ? "" : "late", ExposedService("late"));
    const auto replace_namespace = [&] {
      DeleteAndAwait(bench::kNamespaces, "scratch");
      Send(bench::NamespaceCreation("scratch"));
    };
    EXPECT_TRUE(Held(late, replace_namespace).Is(Reason::kForbidden));
    EXPECT_TRUE(Held(late, [&] { DeleteAndAwait(bench::kNamespaces, "scratch"); }).Is(Reason::kNotFound));
    EXPECT_THAT(Listed(server_, bench::kServices, "metadata.uid", "scratch"), IsEmpty());
  }
}

TEST_P(RacesTest, AHeldCreationMindsNoOtherChangeToItsNamespace) {
  const auto relabel = [&] { Send(bench::Relabelling(bench::kNamespaces, "", "default", 1)); };
  EXPECT_TRUE(Held(ConfigMapCreation("late"), relabel).ok());
}

TEST_P(RacesTest, AHeldCreationDoesNotOutliveItsDefinition) {
  const client::Request late =
      Creating(kRaceWidgets, "default", "{apiVersion: example.com/v1, kind: Widget, metadata: {name: late}}");
  const auto undefine = [&] { DeleteAndAwait(kRaceDefinitions, "widgets.example.com"); };
  DefineWidgets();
  EXPECT_TRUE(Held(late, undefine).Is(Reason::kNotFound));
  DefineWidgets();
  EXPECT_TRUE(Held(late, [&] { undefine(), DefineWidgets(); }).Is(Reason::kForbidden));
  EXPECT_THAT(Listed(server_, kRaceWidgets, "metadata.uid"), IsEmpty());
}

TEST_P(RacesTest, AWriteThatARestoreOvertakesIsJudgedByWhatWasRestored) {
  Send(Creating(bench::kServices, "default", ExposedService("first", 30001)));
  Send(Creating(kRaceQuotas, "default", "{metadata: {name: q}, spec: {hard: {secrets: '0'}}}"));
  Send(Creating({"", "v1", "limitranges"}, "default",
                "{metadata: {name: l}, spec: {limits: [{type: Container, max: {cpu: 1m}}]}}"));
  Control("POST", "settle");
  Control("PUT", "snapshots/strict");
  const auto restore = [&] { Control("POST", "snapshots/strict/restore"); };

  Send({Verb::kDelete, bench::kServices, "default", "first"});
  EXPECT_TRUE(Held(Creating(bench::kServices, "default", ExposedService("late", 30001)), restore).Is(Reason::kInvalid));
  Send({Verb::kDelete, kRaceQuotas, "default", "q"});
  EXPECT_TRUE(
      Held(Creating({"", "v1", "secrets"}, "default", "{metadata: {name: late}}"), restore).Is(Reason::kForbidden));
  Send({Verb::kDelete, {"", "v1", "limitranges"}, "default", "l"});
  EXPECT_FALSE(Held(bench::Creation(bench::kPods, "default", bench::UnscheduledPod("late")), restore).ok());
}

TEST_P(RacesTest, ARestoreUnderWritesLeavesNothingInANamespaceThatItRemoves) {
  Control("PUT", "snapshots/clean");
  Send(bench::NamespaceCreation("scratch"));
  size_t sent = 0;
  Loop().Spawn([&] {
    ForEachConcurrently(8, 8, [&](size_t /*writer*/) {
      while (other().api().Send(Creating(kConfigMaps, "scratch", "{metadata: {generateName: c}}")).ok()) {
        if (++sent == 300) Control("POST", "snapshots/clean/restore");
      }
    });
  });
  EXPECT_GE(sent, 300U);
  EXPECT_THAT(Listed(other(), kConfigMaps, "metadata.uid", "scratch"), IsEmpty());
}

TEST_P(RacesTest, AServiceDoesNotStartAgainForOneWithOtherAddresses) {
  const auto create_another = [&] { Send(Creating(bench::kServices, "default", ExposedService("other", 30002))); };
  const client::Request late = Creating(bench::kServices, "default", R"({metadata: {name: late}, spec: {type: NodePort,
    clusterIP: 10.96.0.5, ports: [{port: 80, nodePort: 30001}]}})");
  EXPECT_TRUE(Held(late, create_another).ok());
  EXPECT_EQ(reviews_, 1);
}

TEST_P(RacesTest, ServicesCreatedAtOnceAllGetAddressesOfTheirOwn) {
  EXPECT_EQ(
      AtOnce(200,
             [](size_t i) { return Creating(bench::kServices, "default", ExposedService(fmt::format("s{}", i))); }),
      200U);
  std::set<std::string> addresses;
  const api::Json services = *server_.api().Fetch({Verb::kList, bench::kServices, "default"});
  for (const api::Json& service : api::ArrayAt(services, "items")) {
    addresses.emplace(api::TextAt(service, "spec.clusterIP"));
    addresses.insert(std::to_string(api::IntegerAt(api::ArrayAt(service, "spec.ports").at(0), "nodePort")));
  }
  EXPECT_EQ(addresses.size(), 2 * 201U);  // With the Service `kubernetes`, whose node port is 0.
}

TEST_P(RacesTest, CreationsAtOnceStayWithinAQuota) {
  Send(Creating(kRaceQuotas, "default", "{metadata: {name: q}, spec: {hard: {secrets: '15'}}}"));
  Control("POST", "settle");
  EXPECT_EQ(
      AtOnce(40, [](size_t) { return Creating({"", "v1", "secrets"}, "default", "{metadata: {generateName: s}}"); }),
      15U);
}

TEST_P(RacesTest, EvictionsAtOnceStayWithinABudget) {
  constexpr size_t kPods = 40;
  AtOnce(kPods, [](size_t i) {
    return Creating(bench::kPods, "default",
                    fmt::format("{{metadata: {{name: p{}}}, spec: {{containers: [{{name: app, image: app}}]}}}}", i));
  });
  Send(Creating({"policy", "v1", "poddisruptionbudgets"}, "default",
                "{metadata: {name: all}, spec: {selector: {}, minAvailable: 25}}"));
  Control("POST", "settle");
  const auto eviction = [](size_t i) {
    client::Request request = Writing(Verb::kCreate, bench::kPods, "default", fmt::format("p{}", i),
                                      fmt::format("{{metadata: {{name: p{}}}}}", i));
    request.subresource = "eviction";
    return request;
  };
  EXPECT_EQ(AtOnce(kPods, eviction), 15U);
  Control("POST", "settle");
  EXPECT_EQ(Listed(other(), bench::kPods, "metadata.uid").size(), 25U);
}

}  // namespace
}  // namespace skiff::crash
