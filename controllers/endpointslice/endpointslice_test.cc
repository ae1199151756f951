#include <gmock/gmock.h>

#include <memory>
#include <string>
#include <vector>

#include "controllers/endpointslice/controller.h"
#include "controllers/testing/objects.h"
#include "proto/core/v1/pod.pb.h"
#include "proto/core/v1/service.pb.h"
#include "proto/discovery/v1/endpoint_slice.pb.h"

namespace skiff::controllers {
namespace {

using discovery::v1::EndpointSlice;
using ::testing::ElementsAre;
using ::testing::IsEmpty;
using ::testing::StartsWith;

class EndpointSliceTest : public ::testing::Test {
 protected:
  template <typename T>
  void Store(T object, client::EventType type = client::EventType::kModified) {
    meta::v1::ObjectMeta& metadata = *object.mutable_metadata();
    if (metadata.namespace_().empty()) metadata.set_namespace_("shop");
    metadata.set_uid(metadata.name());
    metadata.set_resource_version(std::to_string(cache_.revision() + 1));
    cache_.Apply({type, cache_.revision() + 1, Share(api::Encode(object)), api::ResourceOf<T>().stored_as});
  }

  static core::v1::Service ServiceOf(std::string_view name, std::string_view selector) {
    return FromYaml<core::v1::Service>(
        fmt::format("{{metadata: {{name: {}}}, spec: {{selector: {{{}}}, ports: [{{port: 80, targetPort: http, "
                    "protocol: TCP}}]}}}}",
                    name, selector));
  }

  static core::v1::Pod PodOf(std::string_view name, std::string_view labels, int port = 8080) {
    return FromYaml<core::v1::Pod>(fmt::format(
        R"({{metadata: {{name: {}, labels: {{{}}}}}, spec: {{containers: [{{ports: [{{name: http, containerPort: {}}}]}}]}},
             status: {{podIP: 10.0.0.1, conditions: [{{type: Ready, status: "True"}}]}}}})",
        name, labels, port));
  }

  std::vector<std::string> TakeQueued() {
    std::vector<std::string> names;
    while (const std::optional<WorkQueue::Item> item = queue_.Take()) {
      names.emplace_back(item->key.name());
      queue_.Finish(item->key, {}, kNoon);
    }
    return names;
  }

  Plan Reconcile(std::string_view name) {
    return controller_->Reconcile(KeyFor<core::v1::Service>("shop", name), kNoon);
  }

  Cache cache_{[this](const Delta& delta) { controller_->Notice(delta); }};
  const ManagerOptions options_;
  WorkQueue queue_;
  const std::unique_ptr<Controller> controller_ = EndpointSliceDescriptor().make({cache_, options_, queue_});
};

TEST_F(EndpointSliceTest, APodQueuesOnlyTheServicesThatSelectItOrDid) {
  Store(ServiceOf("web", "app: web"));
  Store(ServiceOf("canary", "app: web, track: canary"));
  Store(ServiceOf("db", "app: db"));
  Store(ServiceOf("manual", ""));
  TakeQueued();
  Store(PodOf("a", "app: web"));
  EXPECT_THAT(TakeQueued(), ElementsAre("web"));
  Store(PodOf("a", "app: db, track: canary"));
  EXPECT_THAT(TakeQueued(), ElementsAre("web", "db"));
  Store(ServiceOf("db", "app: other"));
  TakeQueued();
  Store(PodOf("a", "app: db, track: canary"), client::EventType::kDeleted);
  core::v1::Pod elsewhere = PodOf("b", "app: web");
  elsewhere.mutable_metadata()->set_namespace_("other");
  Store(elsewhere);
  EXPECT_THAT(TakeQueued(), IsEmpty());
}

TEST_F(EndpointSliceTest, ASliceListsTheRunningPodsThatMatchTheWholeSelector) {
  Store(ServiceOf("web", "app: web, track: canary"));
  Store(PodOf("stable", "app: web"));
  Store(PodOf("ready", "app: web, track: canary"));
  core::v1::Pod pod = PodOf("ending", "app: web, track: canary");
  *pod.mutable_metadata()->mutable_deletion_timestamp() = api::Timestamp(kNoon);
  Store(pod);
  pod = PodOf("failed", "app: web, track: canary");
  pod.mutable_status()->set_phase("Failed");
  Store(pod);

  const Plan plan = Reconcile("web");
  ASSERT_THAT(Outline(plan), ElementsAre("create endpointslices"));
  EXPECT_EQ(plan.stages[0][0].request.reason, "the Service selects 2 pods with these ports, 1 ready");
  const auto slice = Written<EndpointSlice>(plan);
  EXPECT_EQ(slice.ports(0).port(), 8080);
  EXPECT_EQ(slice.endpoints(0).target_ref().name(), "ending");
  EXPECT_TRUE(slice.endpoints(0).conditions().serving());
  EXPECT_FALSE(slice.endpoints(0).conditions().ready());
  EXPECT_TRUE(slice.endpoints(1).conditions().ready());
}

TEST_F(EndpointSliceTest, AStoredSliceIsLeftMendedOrReplaced) {
  Store(ServiceOf("web", "app: web"));
  Store(PodOf("a", "app: web"));
  auto slice = Written<EndpointSlice>(Reconcile("web"));
  const std::string name = slice.metadata().name();
  Store(slice);
  EXPECT_THAT(Outline(Reconcile("web")), IsEmpty());

  Store(PodOf("a", "app: web", 9090));
  EXPECT_THAT(Outline(Reconcile("web")), ElementsAre("create endpointslices", "delete endpointslices " + name));

  Store(PodOf("a", "app: web"));
  TakeQueued();
  slice.mutable_metadata()->clear_labels();
  Store(slice);
  EXPECT_THAT(TakeQueued(), ElementsAre("web"));
  EXPECT_THAT(Outline(Reconcile("web")), ElementsAre("update endpointslices " + name));
}

TEST_F(EndpointSliceTest, OnlyItsOwnSlicesGoWithTheService) {
  Store(ServiceOf("web", "app: web"));
  Store(Written<EndpointSlice>(Reconcile("web")));
  Store(FromYaml<EndpointSlice>("metadata: {name: web-mine, labels: {kubernetes.io/service-name: web}}"));
  Store(ServiceOf("web", "app: web"), client::EventType::kDeleted);
  EXPECT_THAT(Outline(Reconcile("web")), ElementsAre(::testing::AllOf(StartsWith("delete endpointslices web-"),
                                                                      ::testing::Not(::testing::EndsWith("mine")))));
}

}  // namespace
}  // namespace skiff::controllers
