#include "controllers/endpoints/controller.h"

#include <gmock/gmock.h>

#include <memory>
#include <string>
#include <vector>

#include "controllers/endpoints/pod_slices.h"
#include "controllers/testing/objects.h"
#include "proto/core/v1/node.pb.h"

namespace skiff::controllers {
namespace {

using core::v1::Endpoints;
using discovery::v1::EndpointSlice;
using ::testing::ElementsAre;
using ::testing::IsEmpty;

class EndpointsTest : public ::testing::Test {
 protected:
  EndpointsTest() { Store(FromYaml<core::v1::Node>("metadata: {name: n1, labels: {topology.kubernetes.io/zone: z}}")); }

  template <typename T>
  void Store(T object, client::EventType type = client::EventType::kModified) {
    meta::v1::ObjectMeta& metadata = *object.mutable_metadata();
    const std::string version = std::to_string(cache_.revision() + 1);
    if (metadata.namespace_().empty() && api::ResourceOf<T>().namespaced) metadata.set_namespace_("shop");
    if (metadata.name().empty()) metadata.set_name(metadata.generate_name() + version);
    metadata.set_uid(api::ResourceOf<T>().id.name + metadata.name());
    metadata.set_resource_version(version);
    cache_.Apply({type, cache_.revision() + 1, Share(api::Encode(object)), api::ResourceOf<T>().stored_as});
  }

  static core::v1::Service ServiceOf(std::string_view name, std::string_view selector, std::string_view more = "") {
    return FromYaml<core::v1::Service>(fmt::format(
        "{{metadata: {{name: {}}}, spec: {{selector: {{{}}}, ports: [{{name: a, port: 80, targetPort: http, protocol: "
        "TCP}}, {{name: b, port: 81, targetPort: 81, protocol: TCP}}], {}}}}}",
        name, selector, more));
  }

  static core::v1::Pod PodOf(std::string_view name, std::string_view labels = "app: web", int port = 8080) {
    return FromYaml<core::v1::Pod>(fmt::format(
        R"({{metadata: {{name: {}, labels: {{{}}}}},
             spec: {{nodeName: n1, containers: [{{ports: [{{name: http, containerPort: {}}}]}}]}},
             status: {{podIP: 10.0.0.1, conditions: [{{type: Ready, status: "True"}}]}}}})",
        name, labels, port));
  }

  std::vector<std::string> TakeQueuedServices() {
    std::vector<std::string> names;
    while (const std::optional<WorkQueue::Item> item = queue_.Take()) {
      if (item->key.resource == &api::ResourceOf<core::v1::Service>()) names.emplace_back(item->key.name());
      queue_.Finish(item->key, {}, kNoon);
    }
    return names;
  }

  // Carries out a pass over the slices of "web", and tells each write's verb and how many endpoints it carries.
  std::vector<std::string> SyncSlices() {
    std::vector<std::string> writes;
    for (const auto& stage : controller_->Reconcile(KeyFor<core::v1::Service>("shop", "web"), kNoon).stages) {
      for (const Action& action : stage) {
        auto slice = api::Decode<EndpointSlice>(action.request.body);
        writes.push_back(fmt::format("{} {}", client::VerbName(action.request.verb), slice.endpoints_size()));
        if (!action.request.name.empty()) slice.mutable_metadata()->set_name(action.request.name);
        Store(slice, action.request.body.empty() ? client::EventType::kDeleted : client::EventType::kModified);
      }
    }
    return writes;
  }

  EndpointSlice FirstSlice() { return cache_.List<EndpointSlice>().at(0)->Decode<EndpointSlice>(); }
  Plan PlanForEndpoints() { return controller_->Reconcile(KeyFor<Endpoints>("shop", "web"), kNoon); }

  Cache cache_{[this](const Delta& delta) { controller_->Notice(delta); }};
  const ManagerOptions options_;
  WorkQueue queue_;
  const std::unique_ptr<Controller> controller_ = MakeEndpointsController({cache_, options_, queue_});
};

TEST_F(EndpointsTest, ANodeQueuesOnlyTheServicesOfItsPods) {
  Store(ServiceOf("web", "app: web"));
  Store(ServiceOf("db", "app: db"));
  Store(PodOf("a"));
  TakeQueuedServices();
  Store(FromYaml<core::v1::Node>("metadata: {name: n2}"));
  EXPECT_THAT(TakeQueuedServices(), IsEmpty());
  Store(FromYaml<core::v1::Node>("metadata: {name: n1}"));
  EXPECT_THAT(TakeQueuedServices(), ElementsAre("web"));
}

TEST_F(EndpointsTest, APodQueuesOnlyTheServicesThatSelectItOrDid) {
  Store(ServiceOf("web", "app: web"));
  Store(ServiceOf("canary", "app: web, track: canary"));
  Store(ServiceOf("db", "app: db"));
  Store(ServiceOf("manual", ""));
  TakeQueuedServices();
  Store(PodOf("a"));
  EXPECT_THAT(TakeQueuedServices(), ElementsAre("web"));
  core::v1::Pod pod = PodOf("a", "app: db, track: canary");
  Store(pod);
  EXPECT_THAT(TakeQueuedServices(), ElementsAre("db", "web"));

  pod.mutable_status()->set_message("nothing that an endpoint shows");
  Store(pod);
  pod.mutable_metadata()->set_namespace_("other");
  Store(pod);
  EXPECT_THAT(TakeQueuedServices(), IsEmpty());
}

TEST_F(EndpointsTest, ASliceListsTheLivePodsThatMatchTheWholeSelector) {
  Store(PodOf("stable"));
  Store(PodOf("ready", "app: web, track: canary"));
  Store(ServiceOf("web", "app: web, track: canary", "trafficDistribution: PreferClose"));
  core::v1::Pod pod = PodOf("ending", "app: web, track: canary");
  *pod.mutable_metadata()->mutable_deletion_timestamp() = api::Timestamp(kNoon);
  Store(pod);
  pod = PodOf("failed", "app: web, track: canary");
  pod.mutable_status()->set_phase("Failed");
  Store(pod);

  ASSERT_THAT(SyncSlices(), ElementsAre("create 2"));
  const EndpointSlice slice = FirstSlice();
  EXPECT_EQ(slice.ports(0).port(), 8080);
  EXPECT_EQ(slice.endpoints(0).target_ref().name(), "ending");
  EXPECT_TRUE(slice.endpoints(0).conditions().serving());
  EXPECT_FALSE(slice.endpoints(0).conditions().ready());
  EXPECT_TRUE(slice.endpoints(1).conditions().ready());
  EXPECT_EQ(slice.endpoints(1).hints().for_zones(0).name(), "z");
  EXPECT_EQ(Written<Endpoints>(PlanForEndpoints()).subsets(0).addresses_size(), 1);
}

TEST_F(EndpointsTest, ALargeServiceGathersChangesAndWritesOnlyTheSlicesThatTheyTouch) {
  Store(ServiceOf("web", "app: web"));
  EXPECT_THAT(SyncSlices(), ElementsAre("create 0"));
  for (int i = 0; i < 250; ++i) Store(PodOf(fmt::format("p{:03}", i)));
  EXPECT_THAT(SyncSlices(), ElementsAre("update 100", "create 100", "create 50"));
  EXPECT_THAT(SyncSlices(), IsEmpty());

  TakeQueuedServices();
  Store(PodOf("p150"), client::EventType::kDeleted);
  Store(PodOf("new"));
  EXPECT_THAT(TakeQueuedServices(), IsEmpty());
  queue_.CutRealTimeShort();
  EXPECT_THAT(TakeQueuedServices(), ElementsAre("web"));
  EXPECT_THAT(SyncSlices(), ElementsAre("update 100"));
  for (int i = 200; i < 250; ++i) Store(PodOf(fmt::format("p{:03}", i)), client::EventType::kDeleted);
  EXPECT_THAT(SyncSlices(), ElementsAre("delete 0"));
}

TEST_F(EndpointsTest, AnEditedSliceIsMendedAndAUsersIsLeftAlone) {
  Store(ServiceOf("web", "app: web"));
  Store(PodOf("a"));
  SyncSlices();
  EndpointSlice slice = FirstSlice();
  *slice.add_endpoints() = slice.endpoints(0);
  Store(slice);
  Store(FromYaml<EndpointSlice>("metadata: {name: web-mine, labels: {kubernetes.io/service-name: web}}"));
  EXPECT_THAT(SyncSlices(), ElementsAre("update 1"));
  Store(ServiceOf("web", "app: web"), client::EventType::kDeleted);
  EXPECT_THAT(SyncSlices(), ElementsAre("delete 0"));
  EXPECT_EQ(FirstSlice().metadata().name(), "web-mine");
}

TEST_F(EndpointsTest, PortsThatTheSamePodsServeShareASubset) {
  Store(ServiceOf("web", "app: web"));
  Store(PodOf("a"));
  EXPECT_EQ(Written<Endpoints>(PlanForEndpoints()).subsets(0).ports_size(), 2);
  Store(PodOf("b", "app: web", 9090));
  const auto endpoints = Written<Endpoints>(PlanForEndpoints());
  std::vector<std::pair<int, int>> subsets;
  for (const auto& subset : endpoints.subsets()) subsets.emplace_back(subset.ports(0).port(), subset.addresses_size());
  EXPECT_THAT(subsets, ElementsAre(std::pair(8080, 1), std::pair(9090, 1), std::pair(81, 2)));
  Store(endpoints);
  EXPECT_THAT(Outline(PlanForEndpoints()), IsEmpty());
}

TEST_F(EndpointsTest, EndpointsOverCapacityDropUnreadyPodsFirst) {
  Store(ServiceOf("web", "app: web"));
  core::v1::Pod pod = PodOf("a");
  for (int i = 0; i < 1005; ++i) {
    pod.mutable_metadata()->set_name(fmt::format("p{:04}", i));
    pod.mutable_status()->mutable_conditions(0)->set_status(i < 10 ? "False" : "True");
    Store(pod);
  }
  const auto endpoints = Written<Endpoints>(PlanForEndpoints());
  EXPECT_EQ(endpoints.subsets(0).addresses_size(), 995);
  EXPECT_EQ(endpoints.subsets(0).not_ready_addresses_size(), 5);
  EXPECT_EQ(endpoints.metadata().annotations().at("endpoints.kubernetes.io/over-capacity"), "truncated");
}

TEST_F(EndpointsTest, AUsersEndpointsWaitForTheirServiceAreMirroredAndGoWithIt) {
  auto endpoints = FromYaml<Endpoints>(
      "{metadata: {name: web}, subsets: [{addresses: [{ip: 192.0.2.1}, {ip: 'fd00::1'}], ports: [{port: 5432}]}]}");
  Store(endpoints);
  EXPECT_THAT(Outline(PlanForEndpoints()), IsEmpty());
  EXPECT_THAT(SyncSlices(), IsEmpty());
  Store(ServiceOf("web", ""));
  EXPECT_THAT(SyncSlices(), ElementsAre("create 1", "create 1"));
  EXPECT_THAT(SyncSlices(), IsEmpty());
  (*endpoints.mutable_metadata()->mutable_labels())["endpointslice.kubernetes.io/skip-mirror"] = "true";
  Store(endpoints);
  EXPECT_THAT(SyncSlices(), ElementsAre("delete 0", "delete 0"));
  Store(ServiceOf("web", ""), client::EventType::kDeleted);
  EXPECT_THAT(Outline(PlanForEndpoints()), ElementsAre("delete endpoints web"));
}

}  // namespace
}  // namespace skiff::controllers
