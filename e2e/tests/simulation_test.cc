// Seeded runs of a whole cluster. A failure prints its seed and its moves; SKIFF_SEED=N runs that seed alone, and
// SKIFF_SEEDS=N runs the first N.

#include <gmock/gmock.h>

#include <algorithm>

#include "api/object.h"
#include "e2e/tests/testing/rollout_checker.h"
#include "e2e/tests/testing/rollouts.h"
#include "e2e/tests/testing/simulation.h"
#include "e2e/tests/testing/simulation_seeds.h"

namespace skiff::e2e {
namespace {

using namespace std::chrono_literals;
using ::testing::Contains;
using ::testing::IsEmpty;
using ::testing::StartsWith;

// Makes random moves on one Deployment. Between them single controllers take single steps, so the moves land in the
// midst of whatever is under way.
class ClusterSimulation : public Simulation {
 public:
  using Move = void (ClusterSimulation::*)();

  explicit ClusterSimulation(uint64_t seed) : Simulation(seed) { Create(); }

  void Play(int rounds, const std::vector<Move>& moves) {
    for (int round = 0; round < rounds && checker_.Violations().empty(); ++round) {
      (this->*moves[random_.Below(moves.size())])();
      for (uint64_t steps = random_.Below(12); steps > 0; --steps) {
        cluster_.controls()
            .Step(Pick({"deployment", "deployment", "replicaset", "replicaset", "scheduler", "node", "node",
                        "garbage-collector", "autoscaler"}))
            .value();
      }
    }
  }

  // Ends the faults and the bad images, and nothing more: no edit may be needed to get a rollout going again.
  void Heal() {
    cluster_.controls().ClearFaults().value();
    if (cluster_.deployments().Get("web")->spec().paused()) Edit(R"({"spec":{"paused":false}})");
    cluster_.controls().Advance(2min, 1min).value();
    if (ImageWantedBy(cluster_, "web").size() > std::string_view("app:1").size())
      SetImage(cluster_, "web", "app:1").value();
    cluster_.controls().Advance(8min, 1min).value();
  }

  void Create() {
    apps::v1::Deployment web = Metered(DeploymentOf("web", 4));
    web.mutable_spec()->set_revision_history_limit(static_cast<int>(random_.Below(4)));
    web.mutable_spec()->set_min_ready_seconds(Pick({0, 0, 3}));
    web.mutable_spec()->set_progress_deadline_seconds(30);
    api::StringMap& script = *web.mutable_spec()->mutable_template_()->mutable_metadata()->mutable_annotations();
    script["sim.skiff/ready-after"] = Pick({"0s", "0s", "2s"});
    script["sim.skiff/stop-after"] = Pick({"0s", "4s"});
    (*web.mutable_metadata()->mutable_annotations())["rollout.skiff/auto-rollback"] = Pick({"true", "false"});
    cluster_.deployments().Create(web).value();
  }

  void Release() {
    const std::string image = Pick({"app:1", "app:2", "app:3", "app:4", "app:5-crash-loop", "app:6-image-pull"});
    moves_.push_back("release " + image);
    SetImage(cluster_, "web", image).value();
  }

  void Scale() {
    const int replicas = static_cast<int>(random_.Below(8));
    moves_.push_back(fmt::format("scale to {}", replicas));
    cluster_.deployments().Scale("web", replicas).value();
  }

  void Undo() {
    const UndoDesign design = kUndoDesigns[random_.Below(kUndoDesigns.size())];
    const int64_t revision = Pick({0, 0, 0, 1, 2, 3});
    const bool last_healthy = revision == 0 && random_.Below(2) == 0;
    const int replicas = Replicas();
    const Result<client::Response> reply = UndoBy(design, cluster_, RollbackRequestFor("web", revision, last_healthy));
    moves_.push_back(
        fmt::format("undo to {} by design {}: {}", revision, static_cast<int>(design), reply.ok() ? "ok" : "refused"));
    EXPECT_TRUE(reply.ok() || reply.Is(Reason::kInvalid) || reply.Is(Reason::kNotFound)) << reply.error().message;
    EXPECT_EQ(Replicas(), replicas);
  }

  void ChangeStrategy() {
    const std::string limits = Pick({R"(1,"maxUnavailable":0)", R"(0,"maxUnavailable":1)",
                                     R"("50%","maxUnavailable":"25%")", R"(0,"maxUnavailable":"10%")"});
    Edit(random_.Below(4) == 0
             ? R"({"spec":{"strategy":{"type":"Recreate","rollingUpdate":null}}})"
             : R"({"spec":{"strategy":{"type":"RollingUpdate","rollingUpdate":{"maxSurge":)" + limits + "}}}}");
  }

  void TogglePause() { Edit(fmt::format(R"({{"spec":{{"paused":{}}}}})", random_.Below(3) == 0)); }

  void ChangeLoad() {
    const std::string load = Pick({"40m", "150m", "260m", "900m"});
    moves_.push_back("load " + load);
    SetServiceLoad(cluster_, "web", load);
  }

  void InjectFault() {
    SpoilWrites("-controller", Pick({"", "pods", "pods/status", "replicasets", "replicasets/status", "deployments",
                                     "deployments/status", "controllerrevisions"}));
  }

  // No controller can allow for a loss that it has not been told of, so the ReplicaSet's reports at once.
  void Evict() {
    const std::vector<core::v1::Pod> pods = cluster_.pods().List().value();
    if (pods.empty()) return;
    const std::string& name = pods[random_.Below(pods.size())].metadata().name();
    moves_.push_back("evict " + name);
    cluster_.controls().ClearFaults().value();
    client::Request eviction = cluster_.pods().About(client::Verb::kPatch, name, "status");
    eviction.format = client::BodyFormat::kMergePatch;
    eviction.body = R"({"status":{"phase":"Failed","reason":"Evicted"}})";
    cluster_.client().Do(eviction).value();
    while (!cluster_.controls().Step("replicaset")->key().empty()) {
    }
  }

  void Replace() {
    moves_.emplace_back("delete the Deployment and create it again");
    cluster_.deployments().Delete("web").value();
    Create();
  }

  RolloutChecker& checker() { return checker_; }
  int Replicas() { return cluster_.deployments().Get("web")->spec().replicas(); }

 private:
  void Edit(const std::string& patch) {
    moves_.push_back(patch);
    cluster_.deployments().Patch("web", patch, client::BodyFormat::kMergePatch).value();
  }

  RolloutChecker checker_{cluster_.client()};
};

TEST(SimulationTest, ConvergesWithinItsBoundsDespiteConflictsLostRepliesAndRestarts) {
  using S = ClusterSimulation;
  for (const uint64_t seed : SimulationSeeds()) {
    S simulation(seed);
    simulation.Play(
        40, {&S::Release, &S::Release, &S::Scale, &S::Scale, &S::Undo, &S::ChangeStrategy, &S::TogglePause, &S::Wait,
             &S::Wait, &S::InjectFault, &S::InjectFault, &S::InjectFault, &S::Restart, &S::Evict});
    if (seed % 4 == 0) simulation.Play(1, {&S::Replace});
    simulation.Heal();
    SCOPED_TRACE(fmt::format("SKIFF_SEED={}\n{}", seed, simulation.Story()));
    ASSERT_THAT(simulation.checker().Violations(), IsEmpty());
    ASSERT_THAT(simulation.checker().Unconverged(), IsEmpty());
  }
}

TEST(SimulationTest, TheAutoscalerFightsNeitherRolloutsNorRollbacksNorManualScaling) {
  using S = ClusterSimulation;
  for (const uint64_t seed : SimulationSeeds()) {
    S simulation(seed);
    AutoscaleUnderLoad(simulation.cluster(), "web", 7, "150m");
    simulation.Play(30, {&S::Release, &S::Release, &S::Undo, &S::Undo, &S::Scale, &S::ChangeLoad, &S::Wait, &S::Wait});
    SetServiceLoad(simulation.cluster(), "web", "150m");
    if (simulation.Replicas() == 0) simulation.cluster().deployments().Scale("web", 1).value();
    simulation.Heal();
    SCOPED_TRACE(fmt::format("SKIFF_SEED={}\n{}", seed, simulation.Story()));
    ASSERT_THAT(simulation.checker().Violations(), IsEmpty());
    ASSERT_THAT(simulation.checker().Unconverged(), IsEmpty());
    ASSERT_EQ(simulation.Replicas(), 3);

    // Every decision went through the scale subresource, and nothing else ever moved the count.
    const v1::History history = simulation.cluster().controls().History({}).value();
    for (const v1::HistoryItem& item : history.items()) {
      const bool moves_count =
          item.resource() == "deployments" && item.type() == "MODIFIED" &&
          std::ranges::any_of(item.changes(), [](const auto& c) { return c.path() == "spec.replicas"; });
      const bool by_autoscaler = item.user().ends_with("autoscaler-controller") && item.resource() != "events" &&
                                 item.resource() != "horizontalpodautoscalers";
      ASSERT_EQ(moves_count, item.subresource() == "scale") << item.ShortDebugString();
      ASSERT_TRUE(moves_count || !by_autoscaler) << item.ShortDebugString();
    }
  }
}

// Each test makes by hand a write that a faulty controller might.
class PlantedRolloutFault : public ::testing::Test {
 protected:
  PlantedRolloutFault() {
    ReleaseInTurn(cluster_, DeploymentOf("web", 4));
    set_ = cluster_.replica_sets().List()->at(0).metadata().name();
    EXPECT_THAT(checker_.Violations(), IsEmpty());
    EXPECT_THAT(checker_.Unconverged(), IsEmpty());
  }

  harness::Cluster cluster_;
  RolloutChecker checker_{cluster_.client()};
  std::string set_;
};

TEST_F(PlantedRolloutFault, OnePodTooManyBreaksTheSurgeBound) {
  cluster_.replica_sets().Scale(set_, 5).value();
  EXPECT_THAT(checker_.Violations(), IsEmpty());
  cluster_.replica_sets().Scale(set_, 6).value();
  EXPECT_THAT(checker_.Violations(), Contains(StartsWith("surge")));
}

TEST_F(PlantedRolloutFault, OnePodTooFewBreaksTheAvailabilityBound) {
  cluster_.replica_sets().Scale(set_, 3).value();
  EXPECT_THAT(checker_.Violations(), IsEmpty());
  cluster_.replica_sets().Scale(set_, 2).value();
  EXPECT_THAT(checker_.Violations(), Contains(StartsWith("availability")));
}

TEST_F(PlantedRolloutFault, ACreationRepeatedAfterALostReplyIsAnExcess) {
  core::v1::Pod again = cluster_.pods().List()->at(0);
  again.mutable_metadata()->clear_name();
  again.mutable_metadata()->clear_resource_version();
  cluster_.pods().Create(again).value();
  EXPECT_THAT(checker_.Violations(), Contains(StartsWith("excess")));
}

TEST_F(PlantedRolloutFault, ARollbackThatRestoresTheCountLosesAScaleDecision) {
  cluster_.deployments().Update(DeploymentOf("web", 2, "app:0")).value();
  EXPECT_THAT(checker_.Violations(), Contains(StartsWith("scale")));
}

TEST_F(PlantedRolloutFault, AControllerThatStopsLeavesTheClusterUnconverged) {
  cluster_.controls().Pause("node").value();
  SetImage(cluster_, "web", "app:2").value();
  cluster_.controls().Advance(1min).value();
  EXPECT_THAT(checker_.Unconverged(), Contains(StartsWith("web: updatedReplicas")));
}

}  // namespace
}  // namespace skiff::e2e
