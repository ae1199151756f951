// The runner and the smaller controllers, in a whole cluster.

#include "api/object.h"
#include "controllers/manager.h"
#include "e2e/tests/testing/matchers.h"
#include "e2e/tests/testing/rollouts.h"
#include "proto/core/v1/config.pb.h"
#include "proto/core/v1/event.pb.h"
#include "proto/core/v1/namespace.pb.h"
#include "proto/core/v1/node.pb.h"
#include "proto/core/v1/service.pb.h"
#include "proto/metrics/v1beta1/metrics.pb.h"

namespace skiff::e2e {
namespace {

class ControllersTest : public ::testing::Test {
 protected:
  void Settle() { cluster_.controls().Settle().value(); }
  void Advance(Duration by) { cluster_.controls().Advance(by, 1min).value(); }

  void DeleteWeb(const std::string& policy) {
    client::Request request = cluster_.deployments().About(client::Verb::kDelete, "web");
    request.delete_options.set_propagation_policy(policy);
    cluster_.client().Do(request).value();
    Settle();
  }

  void Strike(const std::string& verb, const std::string& resource, const std::string& effect, int times) {
    v1::Fault fault;
    fault.set_verb(verb);
    fault.set_resource(resource);
    fault.set_effect(effect);
    fault.set_times(times);
    cluster_.controls().AddFault(fault).value();
  }

  static apps::v1::Deployment Scripted(int replicas, const std::string& annotation, const std::string& value) {
    apps::v1::Deployment web = DeploymentOf("web", replicas);
    (*web.mutable_spec()->mutable_template_()->mutable_metadata()->mutable_annotations())[annotation] = value;
    return web;
  }

  harness::Cluster cluster_;
};

TEST_F(ControllersTest, ALostReplyCreatesNoSecondPod) {
  Strike("create", "pods", "lost-reply", 1);
  ReleaseInTurn(cluster_, DeploymentOf("web", 3));
  EXPECT_THAT(cluster_.pods().List().value(), SizeIs(3));
  EXPECT_THAT(EventMessages(cluster_, "SuccessfulDelete"), IsEmpty());
}

TEST_F(ControllersTest, RefusedPodsAreReportedAndTriedAgainByTheClock) {
  Strike("create", "pods", "error", 0);
  ReleaseInTurn(cluster_, DeploymentOf("web", 1));
  EXPECT_THAT(cluster_.deployments().Get("web")->status().DebugString(), HasSubstr("FailedCreate"));
  cluster_.controls().ClearFaults().value();
  Settle();
  EXPECT_THAT(ServingImages(cluster_), IsEmpty());
  Advance(1s);
  EXPECT_THAT(ServingImages(cluster_), ElementsAre(Pair("app:1", 1)));
  EXPECT_THAT(cluster_.deployments().Get("web")->status().DebugString(), ::testing::Not(HasSubstr("FailedCreate")));
}

TEST_F(ControllersTest, AHotLoopMakesSettleNameWhoIsBusy) {
  Settle();
  Strike("create", "replicasets", "conflict", 0);
  cluster_.deployments().Create(DeploymentOf("web", 1)).value();
  const Result<> settled = cluster_.controls().Settle(300ms);
  ASSERT_TRUE(settled.Is(Reason::kTimeout));
  EXPECT_THAT(settled.error().message, HasSubstr("deployment is busy with deployments/default/web"));
}

TEST_F(ControllersTest, TheCacheCatchesUpAfterItsWatchEnds) {
  ReleaseInTurn(cluster_, DeploymentOf("web", 2));
  Strike("watch", "", "end-watch", 0);
  cluster_.deployments().Delete("web").value();
  cluster_.deployments().Create(DeploymentOf("web", 1, "app:2")).value();
  cluster_.controls().ClearFaults().value();
  Settle();
  EXPECT_THAT(ServingImages(cluster_), ElementsAre(Pair("app:2", 1)));
}

TEST(ConcurrentControllersTest, AWriteThatIsHeldUpDelaysNoOtherKey) {
  Options options = harness::Deterministic();
  options.lockstep = false;
  harness::Cluster cluster(options);
  cluster.controls().Pause("deployment").value();
  v1::Fault held;
  held.set_verb("create");
  held.set_resource("replicasets");
  held.set_effect("delay");
  held.set_delay("100ms");
  held.set_times(1);
  cluster.controls().AddFault(held).value();
  const auto watch = cluster.client().OpenWatch(cluster.replica_sets().About(client::Verb::kWatch)).value();
  cluster.deployments().Create(DeploymentOf("first", 1)).value();
  cluster.deployments().Create(DeploymentOf("second", 1)).value();
  cluster.controls().Settle().value();
  cluster.controls().Resume("deployment").value();
  const std::vector<client::WatchEvent> events = watch->Next(After(1min)).value();
  EXPECT_THAT(std::string(api::MetaView(*events.at(0).object).name()), ::testing::StartsWith("second-"));
}

TEST_F(ControllersTest, ManyPodsMakeFewEventsWhichGoAfterAnHour) {
  ReleaseInTurn(cluster_, DeploymentOf("web", 40));
  EXPECT_THAT(EventMessages(cluster_, "SuccessfulCreate"), SizeIs(10));
  Advance(59min);
  EXPECT_THAT(EventMessages(cluster_, "ScalingReplicaSet"), ElementsAre(HasSubstr("from 0 to 40")));
  Advance(1min);
  EXPECT_THAT(cluster_.Objects<core::v1::Event>().List().value(), IsEmpty());
}

TEST_F(ControllersTest, EachEventGoesAnHourAfterItLastOccurred) {
  const auto events = cluster_.Objects<core::v1::Event>();
  const auto record = [&](const std::string& name, Duration from_now) {
    cluster_
        .Apply(fmt::format("{{apiVersion: v1, kind: Event, metadata: {{name: {0}}}, reason: Test, message: {0}, "
                           "involvedObject: {{namespace: default}}, lastTimestamp: '{1}'}}",
                           name, FormatTime(cluster_.clock().Now() + from_now)))
        .value();
    Settle();
  };
  record("late", 30min);
  record("early", 0min);
  record("repeated", 0min);
  record("removed", 0min);
  Advance(10min);
  record("repeated", 0min);
  ASSERT_TRUE(Ok(events.Delete("removed")));
  Advance(50min - 1s);
  EXPECT_THAT(EventMessages(cluster_, "Test"), ::testing::UnorderedElementsAre("early", "late", "repeated"));
  Advance(1s);
  EXPECT_THAT(EventMessages(cluster_, "Test"), ::testing::UnorderedElementsAre("late", "repeated"));
  Advance(10min);
  EXPECT_THAT(EventMessages(cluster_, "Test"), ElementsAre("late"));
  Advance(20min);
  EXPECT_THAT(EventMessages(cluster_, "Test"), IsEmpty());
}

TEST_F(ControllersTest, ASetAdoptsItsNamespacesFirstOrphanAndLaterOnes) {
  ReleaseInTurn(cluster_, DeploymentOf("web", 2));
  for (const char* name : {"first-stray", "second-stray"}) {
    core::v1::Pod stray = cluster_.pods().List()->at(0);
    const auto labels = stray.metadata().labels();
    stray.clear_metadata();
    stray.mutable_metadata()->set_name(name);
    *stray.mutable_metadata()->mutable_labels() = labels;
    ASSERT_TRUE(Ok(cluster_.pods().Create(stray)));
    Settle();
    EXPECT_THAT(cluster_.pods().List().value(), SizeIs(2)) << name;
  }
}

TEST_F(ControllersTest, AForegroundDeletionWaitsForThePodsToStop) {
  ReleaseInTurn(cluster_, Scripted(2, "sim.skiff/stop-after", "5s"));
  DeleteWeb("Foreground");
  Advance(4s);
  EXPECT_TRUE(cluster_.deployments().Get("web").ok());
  Advance(1s);
  EXPECT_TRUE(cluster_.deployments().Get("web").Is(Reason::kNotFound));
  EXPECT_THAT(cluster_.pods().List().value(), IsEmpty());
}

TEST_F(ControllersTest, AnOrphanedHistoryIsAdoptedWithoutRestartingPods) {
  apps::v1::Deployment web = DeploymentOf("web", 1);
  web.mutable_spec()->set_revision_history_limit(0);
  ReleaseInTurn(cluster_, web, {"app:2"});
  const std::string pod = cluster_.pods().List()->at(0).metadata().name();
  DeleteWeb("Orphan");
  EXPECT_THAT(cluster_.replica_sets().List()->at(0).metadata().owner_references(), IsEmpty());
  ReleaseInTurn(cluster_, DeploymentOf("web", 1, "app:2"));
  EXPECT_EQ(cluster_.pods().List()->at(0).metadata().name(), pod);
  ASSERT_TRUE(Ok(PostRollback(cluster_, RollbackRequestFor("web"))));
  EXPECT_EQ(ImageWantedBy(cluster_, "web"), "app:1");
}

TEST_F(ControllersTest, ObjectsThatOwnEachOtherStillGoInTheForeground) {
  const auto maps = cluster_.Objects<core::v1::ConfigMap>();
  std::vector<core::v1::ConfigMap> pair(2);
  for (size_t i = 0; i < 2; ++i) {
    pair[i].mutable_metadata()->set_name(fmt::format("map-{}", i));
    pair[i] = maps.Create(pair[i]).value();
  }
  for (size_t i = 0; i < 2; ++i) {
    meta::v1::OwnerReference& owner = *pair[i].mutable_metadata()->add_owner_references();
    owner.set_api_version("v1");
    owner.set_kind("ConfigMap");
    owner.set_name(pair[1 - i].metadata().name());
    owner.set_uid(pair[1 - i].metadata().uid());
    owner.set_block_owner_deletion(true);
    maps.Update(pair[i]).value();
  }
  client::Request request = maps.About(client::Verb::kDelete, "map-0");
  request.delete_options.set_propagation_policy("Foreground");
  cluster_.client().Do(request).value();
  Settle();
  EXPECT_TRUE(maps.Get("map-0").Is(Reason::kNotFound));
  EXPECT_TRUE(maps.Get("map-1").Is(Reason::kNotFound));
}

TEST_F(ControllersTest, ANamespaceGoesOnceItsPodsAndThenAllElseHave) {
  cluster_.Apply("{apiVersion: v1, kind: Namespace, metadata: {name: shop}}").value();
  const auto deployments = cluster_.Objects<apps::v1::Deployment>("shop");
  const auto namespaces = cluster_.Objects<core::v1::Namespace>();
  deployments.Create(Scripted(2, "sim.skiff/stop-after", "5s")).value();
  Settle();
  namespaces.Delete("shop").value();
  Settle();
  EXPECT_THAT(namespaces.Get("shop")->status().DebugString(), HasSubstr("pods. has 2 resource instances"));
  EXPECT_TRUE(deployments.Get("web").ok());
  Advance(5s);
  EXPECT_TRUE(namespaces.Get("shop").Is(Reason::kNotFound));
  EXPECT_THAT(deployments.List().value(), IsEmpty());
}

TEST_F(ControllersTest, AStepEndsTheWaitOfADeletedNamespace) {
  cluster_.Apply("{apiVersion: v1, kind: Namespace, metadata: {name: shop}}").value();
  cluster_.controls().Pause("namespace").value();
  cluster_.Objects<core::v1::Namespace>().Delete("shop").value();
  Settle();
  EXPECT_EQ(cluster_.controls().Step("namespace")->key(), "namespaces/shop");
}

TEST_F(ControllersTest, AnOwnerIsLookedUpByKindAndNameInAServedVersion) {
  cluster_.Apply("{apiVersion: v1, kind: Namespace, metadata: {name: shop}}").value();
  const std::string uid = cluster_.deployments().Create(DeploymentOf("web", 0))->metadata().uid();
  const auto survives = [&](const std::string& name, std::string_view owner, const std::string& in = "default") {
    cluster_
        .Apply(fmt::format("{{apiVersion: v1, kind: ConfigMap, metadata: {{name: {}, namespace: {}, "
                           "ownerReferences: [{{uid: '{}', {}}}]}}}}",
                           name, in, uid, owner))
        .value();
    Settle();
    return cluster_.Objects<core::v1::ConfigMap>(in).Get(name).ok();
  };
  EXPECT_TRUE(survives("sound", "apiVersion: apps/v1, kind: deployment, name: web"));
  EXPECT_FALSE(survives("misnamed", "apiVersion: apps/v1, kind: Deployment, name: other"));
  EXPECT_FALSE(survives("mistyped", "apiVersion: apps/v1, kind: ReplicaSet, name: web"));
  EXPECT_FALSE(survives("far", "apiVersion: apps/v1, kind: Deployment, name: web", "shop"));
  EXPECT_EQ(cluster_.Objects<core::v1::Event>("shop").List()->at(0).reason(), "OwnerRefInvalidNamespace");
  DeleteWeb("Background");
  EXPECT_FALSE(cluster_.Objects<core::v1::ConfigMap>().Get("sound").ok());
  EXPECT_TRUE(survives("unserved", "apiVersion: apps/v1beta2, kind: Deployment, name: web"));
}

TEST_F(ControllersTest, ADeploymentWithTheLongestNameRollsOut) {
  apps::v1::Deployment web = DeploymentOf("web", 1);
  web.mutable_metadata()->set_name(std::string(253, 'w'));
  cluster_.deployments().Create(web).value();
  Settle();
  EXPECT_EQ(cluster_.deployments().Get(web.metadata().name())->status().available_replicas(), 1);
}

TEST_F(ControllersTest, APodWaitsForANodeThatFitsAndTheNodeComesBack) {
  const auto nodes = cluster_.Objects<core::v1::Node>();
  apps::v1::Deployment web = DeploymentOf("web", 1);
  (*web.mutable_spec()->mutable_template_()->mutable_spec()->mutable_node_selector())["disk"] = "fast";
  ReleaseInTurn(cluster_, web);
  nodes.Delete("node-1").value();
  Settle();
  EXPECT_THAT(cluster_.pods().List()->at(0).status().DebugString(), HasSubstr("0/1 nodes are available"));
  nodes.Patch("node-1", R"({"metadata":{"labels":{"disk":"fast"}}})").value();
  Settle();
  EXPECT_THAT(ServingImages(cluster_), ElementsAre(Pair("app:1", 1)));
}

TEST_F(ControllersTest, MetricsShareALoadAmongReadyPodsAndSumThemForTheNode) {
  ReleaseInTurn(cluster_, Scripted(2, "sim.skiff/cpu", "10m"), {"app:2-never-ready"});
  ReleaseInTurn(cluster_, DeploymentOf("db", 1));
  SetServiceLoad(cluster_, "web", "600m");
  const auto pods = cluster_.Objects<metrics::v1beta1::PodMetrics>();
  std::vector<std::string> usage;
  for (const auto& pod : pods.List("app=web").value()) usage.push_back(pod.containers(0).usage().at("cpu").text());
  EXPECT_THAT(usage, ::testing::UnorderedElementsAre("310m", "310m", "10m"));
  EXPECT_TRUE(pods.Get("nobody").Is(Reason::kNotFound));
  EXPECT_EQ(cluster_.Objects<metrics::v1beta1::NodeMetrics>().Get("node-1")->usage().at("cpu").text(), "630m");
}

TEST_F(ControllersTest, TheAutoscalerFollowsSharedLoadUpAndAfterItsWindowDown) {
  ReleaseInTurn(cluster_, Metered(DeploymentOf("web", 1)));
  const auto replicas = [&] { return cluster_.deployments().Get("web")->spec().replicas(); };
  AutoscaleUnderLoad(cluster_, "web", 30, "500m");
  for (const int expected : {4, 8, 10, 10}) {
    Settle();
    EXPECT_EQ(replicas(), expected);
    Advance(15s);
  }
  SetServiceLoad(cluster_, "web", "100m");
  Advance(4min + 45s);
  EXPECT_EQ(replicas(), 10);
  Advance(30s);
  EXPECT_EQ(replicas(), 2);
}

TEST_F(ControllersTest, TheAutoscalerScalesACustomResource) {
  cluster_
      .Apply(R"(
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: fleets.example.com}
spec:
  group: example.com
  scope: Namespaced
  names: {plural: fleets, kind: Fleet}
  versions:
  - name: v1
    served: true
    storage: true
    schema:
      openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}
    subresources:
      scale: {specReplicasPath: .spec.size, statusReplicasPath: .status.size}
)")
      .value();
  cluster_.Apply("{apiVersion: example.com/v1, kind: Fleet, metadata: {name: boats}, spec: {size: 1}}").value();
  cluster_
      .Apply(R"(
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: boats}
spec:
  scaleTargetRef: {apiVersion: example.com/v1, kind: Fleet, name: boats}
  minReplicas: 3
  maxReplicas: 5
)")
      .value();
  Settle();
  const client::Response fleet =
      cluster_.client()
          .Do({.resource = {"example.com", "v1", "fleets"}, .namespace_name = "default", .name = "boats"})
          .value();
  EXPECT_EQ(api::IntegerAt(api::ToJson(fleet.type, *fleet.object), "spec.size"), 3);
}

// Labels the ConfigMap of each key that is queued, and queues none itself.
class ConfigMapLabeller final : public controllers::Controller {
 public:
  explicit ConfigMapLabeller(const controllers::Cache& cache) : cache_(cache) {}

  void Notice(const controllers::Delta& /*delta*/) override {}
  controllers::Plan Reconcile(const controllers::Key& key, Time /*now*/) override {
    auto map = cache_.Find(key)->Decode<core::v1::ConfigMap>();
    (*map.mutable_metadata()->mutable_labels())["seen"] = "yes";
    return controllers::PlanOf(controllers::Update(map, "it was queued"));
  }

 private:
  const controllers::Cache& cache_;
};

TEST_F(ControllersTest, ACallersControllerIsDrivenFromOtherFibersAndWritesAsTheCaller) {
  cluster_.Apply("{apiVersion: v1, kind: ConfigMap, metadata: {name: settings}}").value();
  const auto maps = cluster_.Objects<core::v1::ConfigMap>();
  const core::v1::ObjectReference subject = client::ReferenceTo(maps.Get("settings").value());
  Loop().Spawn([&] {
    Clock clock;
    std::optional<controllers::Context> context;
    const auto make = [&](const controllers::Context& given) {
      return std::make_unique<ConfigMapLabeller>(context.emplace(given).cache);
    };
    const auto manager = controllers::Manager::StartOnThisLoop(
        cluster_.client(), clock, {{.name = "labeller", .component = "test", .make = make, .impersonate = false}});
    EXPECT_TRUE(Ok(manager->Settle(After(10s))));

    // Only the watch waits here, since Settle would wake the manager itself.
    client::Request request = maps.About(client::Verb::kWatch);
    request.list.send_initial_events = false;
    request.list.resource_version_match = "NotOlderThan";
    const auto watch = cluster_.client().OpenWatch(request);
    ASSERT_TRUE(Ok(watch));
    Yield();
    context->enqueue(controllers::KeyFor<core::v1::ConfigMap>("default", "settings"));
    EXPECT_THAT((*watch)->Next(After(10s)).value_or({}), SizeIs(1));

    for (int i = 0; i < 3; ++i) {
      context->record(subject, controllers::NormalEvent("Seen", "again"), cluster_.clock().Now());
      Yield();
    }
    EXPECT_TRUE(Ok(manager->Settle(After(10s))));
  });
  EXPECT_THAT(maps.Get("settings")->DebugString(), ::testing::Not(HasSubstr("labeller")));
  EXPECT_THAT(cluster_.Objects<core::v1::Event>().List().value(),
              ElementsAre(::testing::Property(&core::v1::Event::count, 3)));
}

}  // namespace
}  // namespace skiff::e2e
