// Seeded runs of a StatefulSet and of a DaemonSet, in the manner of simulation_test.cc.

#include <gmock/gmock.h>

#include "e2e/tests/testing/set_checker.h"
#include "e2e/tests/testing/sets.h"
#include "e2e/tests/testing/simulation.h"
#include "e2e/tests/testing/simulation_seeds.h"

namespace skiff::e2e {
namespace {

using namespace std::chrono_literals;
using apps::v1::DaemonSet;
using apps::v1::StatefulSet;
using ::testing::IsEmpty;
using ::testing::StartsWith;

// Makes or relabels the simulated node worker-N.
void PutWorker(harness::Cluster& cluster, uint64_t number, std::string_view role) {
  cluster
      .Apply(fmt::format("{{apiVersion: v1, kind: Node, metadata: {{name: worker-{}, labels: {{role: {}}}, "
                         "annotations: {{sim.skiff/node: 'true'}}}}}}",
                         number, role))
      .value();
}

DaemonSet DaemonSetOnWorkers(harness::Cluster& cluster) {
  for (uint64_t number = 0; number < 4; ++number) PutWorker(cluster, number, "busy");
  auto set = WebSet<DaemonSet>();
  (*set.mutable_spec()->mutable_template_()->mutable_spec()->mutable_node_selector())["role"] = "busy";
  return set;
}

template <typename Set>
class SetSimulation : public Simulation {
 public:
  explicit SetSimulation(uint64_t seed) : Simulation(seed) {
    Set web;
    if constexpr (kStateful) {
      web = WebSet<StatefulSet>();
      web.mutable_spec()->set_pod_management_policy(Pick({"OrderedReady", "OrderedReady", "Parallel"}));
      web.mutable_spec()->mutable_persistent_volume_claim_retention_policy()->set_when_scaled(
          Pick({"Retain", "Delete"}));
      *web.mutable_spec()->add_volume_claim_templates() = ClaimTemplateOf("data");
    } else {
      web = DaemonSetOnWorkers(cluster_);
    }
    web.mutable_spec()->set_revision_history_limit(static_cast<int>(random_.Below(3)));
    web.mutable_spec()->set_min_ready_seconds(Pick({0, 0, 3}));
    api::StringMap& script = *web.mutable_spec()->mutable_template_()->mutable_metadata()->mutable_annotations();
    script["sim.skiff/ready-after"] = Pick({"0s", "0s", "2s"});
    script["sim.skiff/stop-after"] = Pick({"0s", "4s"});
    (*web.mutable_metadata()->mutable_annotations())["rollout.skiff/auto-rollback"] = Pick({"true", "false"});
    (*web.mutable_metadata()->mutable_annotations())["rollout.skiff/progress-deadline"] = "30s";
    cluster_.Objects<Set>().Create(web).value();
  }

  void Run() {
    using S = SetSimulation;
    for (int round = 0; round < 40 && checker_.Violations().empty(); ++round) {
      (this->*Pick<void (S::*)()>({&S::Release, &S::Release, &S::Undo, &S::Resize, &S::Resize, &S::ChangeStrategy,
                                   &S::Wait, &S::Wait, &S::Wait, &S::InjectFault, &S::InjectFault, &S::Restart,
                                   &S::Evict}))();
      for (uint64_t steps = random_.Below(16); steps > 0; --steps) {
        const char* own = kStateful ? "statefulset" : "daemonset";
        cluster_.controls()
            .Step(Pick<const char*>({own, own, "scheduler", "node", "node", "volumes", "garbage-collector"}))
            .value();
      }
    }
    Heal();
    SCOPED_TRACE(Story());
    ASSERT_THAT(checker_.Violations(), IsEmpty());
    ASSERT_THAT(checker_.Unconverged(), IsEmpty());
  }

 private:
  static constexpr bool kStateful = std::is_same_v<Set, StatefulSet>;

  void Edit(const std::string& patch) {
    moves_.push_back(patch);
    cluster_.Objects<Set>().Patch("web", patch).value();
  }

  void RollBy(std::string_view limits) {
    Edit(fmt::format(R"({{"spec":{{"updateStrategy":{{"type":"RollingUpdate","rollingUpdate":{}}}}}}})", limits));
  }

  // Ends the faults, the bad images and whatever holds an update back. No pod is deleted by hand.
  void Heal() {
    cluster_.controls().ClearFaults().value();
    RollBy(kStateful ? R"({"partition":0})" : "{}");
    cluster_.controls().Advance(2min, 1min).value();
    const Set web = cluster_.Objects<Set>().Get("web").value();
    if (web.spec().template_().spec().containers(0).image().find('-') != std::string::npos) Edit(ImagePatch("app:1"));
    cluster_.controls().Advance(5min, 1min).value();
  }

  void Release() { Edit(ImagePatch(Pick({"app:1", "app:2", "app:3", "app:4-never-ready", "app:5-image-pull"}))); }

  // As kubectl does it.
  void Undo() {
    const auto revisions = cluster_.Objects<apps::v1::ControllerRevision>().List().value();
    if (!revisions.empty()) Edit(revisions[random_.Below(revisions.size())].data().raw());
  }

  void Resize() {
    const uint64_t number = random_.Below(6);
    if (kStateful) {
      Edit(fmt::format(R"({{"spec":{{"replicas":{},"ordinals":{{"start":{}}}}}}})", number, Pick({0, 0, 0, 1})));
    } else {
      const char* role = Pick({"busy", "idle"});
      moves_.push_back(fmt::format("worker-{} is {}", number, role));
      PutWorker(cluster_, number, role);
    }
  }

  void ChangeStrategy() {
    if (random_.Below(5) == 0) return Edit(R"({"spec":{"updateStrategy":{"type":"OnDelete","rollingUpdate":null}}})");
    RollBy(kStateful ? Pick({R"({"partition":0})", R"({"partition":2})", "null"})
                     : Pick({R"({"maxSurge":0,"maxUnavailable":1})", R"({"maxSurge":0,"maxUnavailable":"30%"})",
                             R"({"maxSurge":1,"maxUnavailable":0})", R"({"maxSurge":"50%","maxUnavailable":0})"}));
  }

  void InjectFault() {
    const char* status = kStateful ? "statefulsets/status" : "daemonsets/status";
    SpoilWrites("set-controller", Pick<const char*>({"", "pods", "pods", "controllerrevisions", status}));
  }

  // One at a time: as on Kubernetes, two failed pods that are both to be scaled away would wait for each other.
  void Evict() {
    const std::vector<core::v1::Pod> pods = cluster_.pods().List().value();
    const auto failed = [](const core::v1::Pod& pod) { return pod.status().phase() == "Failed"; };
    if (pods.empty() || std::ranges::any_of(pods, failed)) return;
    core::v1::Pod pod = pods[random_.Below(pods.size())];
    moves_.push_back("evict " + pod.metadata().name());
    pod.mutable_status()->set_phase("Failed");
    pod.mutable_status()->clear_conditions();
    cluster_.pods().UpdateStatus(pod).value();
  }

  SetChecker checker_{cluster_.client()};
};

TEST(SetSimulationTest, AStatefulSetKeepsItsPromisesDespiteConflictsLostRepliesAndRestarts) {
  for (const uint64_t seed : SimulationSeeds()) {
    SCOPED_TRACE(fmt::format("SKIFF_SEED={}", seed));
    ASSERT_NO_FATAL_FAILURE(SetSimulation<StatefulSet>(seed).Run());
  }
}

TEST(SetSimulationTest, ADaemonSetKeepsItsPromisesDespiteConflictsLostRepliesAndRestarts) {
  for (const uint64_t seed : SimulationSeeds()) {
    SCOPED_TRACE(fmt::format("SKIFF_SEED={}", seed));
    ASSERT_NO_FATAL_FAILURE(SetSimulation<DaemonSet>(seed).Run());
  }
}

// Each test makes by hand a write that a faulty controller might.
class PlantedSetFault : public ::testing::Test {
 protected:
  template <typename Set>
  void Start(const Set& set) {
    cluster_.Objects<Set>().Create(set).value();
    cluster_.controls().Settle().value();
    pods_ = cluster_.pods().List().value();
    EXPECT_THAT(checker_.Violations(), IsEmpty());
    EXPECT_THAT(checker_.Unconverged(), IsEmpty());
  }

  void StartSurgingDaemonSet() {
    DaemonSet set = DaemonSetOnWorkers(cluster_);
    set.mutable_spec()->mutable_update_strategy()->mutable_rolling_update()->mutable_max_surge()->set_int_val(1);
    set.mutable_spec()->mutable_update_strategy()->mutable_rolling_update()->mutable_max_unavailable();
    Start(set);
  }

  void Delete(size_t index) { cluster_.pods().Delete(pods_.at(index).metadata().name()).value(); }

  void CreateAgain(size_t index) {
    core::v1::Pod again = pods_.at(index);
    again.mutable_metadata()->clear_name();
    again.mutable_metadata()->clear_resource_version();
    cluster_.pods().Create(again).value();
  }

  bool Breaks(const char* promise) {
    return ::testing::Value(checker_.Violations(), ::testing::Contains(StartsWith(promise)));
  }

  harness::Cluster cluster_;
  SetChecker checker_{cluster_.client()};
  std::vector<core::v1::Pod> pods_;
};

TEST_F(PlantedSetFault, ADeletionByForceLeavesTwoLivePodsOfOneOrdinal) {
  Start(WebSet<StatefulSet>());
  client::Request by_force = cluster_.pods().About(client::Verb::kDelete, "web-2");
  by_force.delete_options.set_grace_period_seconds(0);
  cluster_.client().Do(by_force).value();
  EXPECT_FALSE(Breaks("ordinal"));
  cluster_.controls().Settle().value();
  EXPECT_TRUE(Breaks("ordinal"));
}

TEST_F(PlantedSetFault, ACreationThatDoesNotWaitBreaksTheOrder) {
  Start(WebSet<StatefulSet>());
  Delete(0);
  CreateAgain(1);
  EXPECT_TRUE(Breaks("order"));
}

TEST_F(PlantedSetFault, ASecondDeletionTakesDownTooMuchOfAStatefulSet) {
  Start(WebSet<StatefulSet>());
  Delete(2);
  EXPECT_FALSE(Breaks("availability"));
  Delete(1);
  EXPECT_TRUE(Breaks("availability"));
}

TEST_F(PlantedSetFault, ASecondDeletionTakesDownTooMuchOfADaemonSet) {
  Start(DaemonSetOnWorkers(cluster_));
  Delete(0);
  EXPECT_FALSE(Breaks("availability"));
  Delete(1);
  EXPECT_TRUE(Breaks("availability"));
}

TEST_F(PlantedSetFault, ACreationRepeatedAfterALostReplyDoublesANodesPod) {
  Start(DaemonSetOnWorkers(cluster_));
  CreateAgain(0);
  EXPECT_TRUE(Breaks("node"));
}

TEST_F(PlantedSetFault, ASurgeOfOneAllowsOneMorePodAndNoneLess) {
  StartSurgingDaemonSet();
  CreateAgain(0);
  EXPECT_FALSE(Breaks("node"));
  CreateAgain(1);
  EXPECT_TRUE(Breaks("node"));
  Delete(2);
  EXPECT_TRUE(Breaks("availability"));
}

TEST_F(PlantedSetFault, WithoutTheCureAMendedTemplateLeavesTheSetUnconverged) {
  auto web = WebSet<StatefulSet>();
  (*web.mutable_metadata()->mutable_annotations())["rollout.skiff/fixes"] = "off";
  Start(web);
  for (const char* image : {"app:2-never-ready", "app:1"}) {
    cluster_.Objects<StatefulSet>().Patch("web", ImagePatch(image)).value();
    cluster_.controls().Advance(1min).value();
  }
  EXPECT_THAT(checker_.Unconverged(), ::testing::Contains("web-2 should have gone"));
}

}  // namespace
}  // namespace skiff::e2e
