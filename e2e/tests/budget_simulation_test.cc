// Seeded runs of evictions under PodDisruptionBudgets. A failure prints its seed and its moves.

#include <fmt/ranges.h>

#include <thread>

#include "api/conditions.h"
#include "base/random.h"
#include "e2e/tests/testing/budget_checker.h"
#include "e2e/tests/testing/budgets.h"
#include "e2e/tests/testing/matchers.h"
#include "e2e/tests/testing/simulation_seeds.h"
#include "e2e/tests/testing/workloads.h"

namespace skiff::e2e {
namespace {

// The two halves of an eviction, as the server writes them, so that other things can happen in between.
bool SpendBudgetByHand(harness::Cluster& cluster, const core::v1::Pod& pod) {
  const auto budgets = cluster.Objects<policy::v1::PodDisruptionBudget>();
  policy::v1::PodDisruptionBudget budget = budgets.Get(pod.metadata().labels().at("app")).value();
  policy::v1::PodDisruptionBudgetStatus& status = *budget.mutable_status();
  if (status.disruptions_allowed() == 0 || status.disrupted_pods().contains(pod.metadata().name())) return false;
  status.set_disruptions_allowed(status.disruptions_allowed() - 1);
  (*status.mutable_disrupted_pods())[pod.metadata().name()] = api::Timestamp(cluster.clock().Now());
  budgets.UpdateStatus(budget).value();
  return true;
}

void DisruptPodByHand(harness::Cluster& cluster, const core::v1::Pod& chosen) {
  Result<core::v1::Pod> pod = cluster.pods().Get(chosen.metadata().name());
  if (!pod.ok() || pod->metadata().uid() != chosen.metadata().uid()) return;
  api::SetCondition(*pod->mutable_status()->mutable_conditions(), {"DisruptionTarget", "True"}, cluster.clock().Now());
  cluster.pods().UpdateStatus(*pod).value();
  cluster.pods().Delete(pod->metadata().name()).value();
}

// Makes random moves on three workloads with a budget each. Between them single controllers take single steps.
class BudgetSimulation {
 public:
  explicit BudgetSimulation(uint64_t seed) : random_(seed), cluster_(harness::Deterministic(seed)) {
    ApplyReplicas(cluster_, "Deployment", "web", 6, "sim.skiff/ready-after: 10s, sim.skiff/stop-after: 5s");
    ApplyBudget(cluster_, "web", "maxUnavailable: 30%");
    ApplyReplicas(cluster_, "StatefulSet", "db", 5, Pick({"", "sim.skiff/ready-after: 5s"}));
    ApplyBudget(cluster_, "db", "maxUnavailable: 2");
    ApplyReplicas(cluster_, "ReplicationController", "old", 4, "sim.skiff/ready-after: 10s");
    ApplyBudget(cluster_, "old", "minAvailable: 3");
    cluster_.controls().Advance(1min).value();
  }

  void Play(int rounds) {
    using S = BudgetSimulation;
    for (int round = 0; round < rounds && checker_.Violations().empty(); ++round) {
      (this->*Pick({&S::Evict, &S::Evict, &S::Evict, &S::Evict, &S::BeginEviction, &S::BeginEviction,
                    &S::FinishEvictions, &S::DeletePod, &S::Roll, &S::Wait, &S::InjectFault, &S::Restart}))();
      for (uint64_t steps = random_.Below(6); steps > 0; --steps) {
        cluster_.controls()
            .Step(Pick({"disruption", "disruption", "deployment", "replicaset", "statefulset", "replicationcontroller",
                        "scheduler", "node", "node"}))
            .value();
      }
    }
  }

  // Evictions that were begun are never finished.
  void Heal() {
    cluster_.controls().ClearFaults().value();
    cluster_.controls().Advance(5min, 1min).value();
  }

  BudgetChecker& checker() { return checker_; }
  std::string Story() const { return fmt::to_string(fmt::join(moves_, "\n")); }

 private:
  template <typename T>
  T Pick(std::initializer_list<T> choices) {
    return choices.begin()[random_.Below(choices.size())];
  }

  core::v1::Pod PickPod() {
    const std::vector<core::v1::Pod> pods = cluster_.pods().List().value();
    return pods.at(random_.Below(pods.size()));
  }

  void Evict() {
    const std::string name = PickPod().metadata().name();
    const Result<client::Response> answer = EvictPod(cluster_, name);
    EXPECT_TRUE(answer.ok() || answer.Is(Reason::kTooManyRequests)) << answer.error().message;
    moves_.push_back(fmt::format("evict {}: {}", name, answer.ok() ? "done" : "refused"));
  }

  void BeginEviction() {
    core::v1::Pod pod = PickPod();
    if (!api::Holds(pod.status().conditions(), "Ready") || !SpendBudgetByHand(cluster_, pod)) return;
    moves_.push_back("begin to evict " + pod.metadata().name());
    begun_.emplace_back(std::move(pod), cluster_.clock().Now());
  }

  // The promise holds for an eviction that takes less than two minutes.
  void FinishEvictions() {
    moves_.emplace_back("finish the evictions");
    for (const auto& [pod, since] : std::exchange(begun_, {})) {
      if (cluster_.clock().Now() < since + 2min) DisruptPodByHand(cluster_, pod);
    }
  }

  void DeletePod() {
    const std::string name = PickPod().metadata().name();
    moves_.push_back("delete " + name);
    cluster_.pods().Delete(name).value();
  }

  void Roll() {
    const std::string image = Pick({"app:1", "app:2"});
    moves_.push_back("roll web to " + image);
    SetImage(cluster_, "web", image).value();
  }

  void Wait() {
    const Duration time = Pick<Duration>({0s, 6s, 11s, 70s});
    moves_.push_back("wait " + FormatDuration(time));
    cluster_.controls().Advance(time, 1min).value();
  }

  void InjectFault() {
    v1::Fault fault;
    fault.set_user("disruption-controller");
    fault.set_effect(Pick({"conflict", "lost-reply", "error"}));
    fault.set_times(1 + static_cast<int>(random_.Below(3)));
    moves_.push_back(fmt::format("{} {} times", fault.effect(), fault.times()));
    cluster_.controls().AddFault(fault).value();
  }

  void Restart() {
    moves_.emplace_back("restart the controllers");
    cluster_.RestartControllers();
  }

  Random random_;
  harness::Cluster cluster_;
  BudgetChecker checker_{cluster_.client(), {{"web", 4}, {"db", 3}, {"old", 3}}};
  std::vector<std::pair<core::v1::Pod, Time>> begun_;
  std::vector<std::string> moves_;
};

TEST(BudgetSimulationTest, ABudgetIsNeverOverdrawnDespiteFaultsAndRestarts) {
  int evictions = 0;
  for (const uint64_t seed : SimulationSeeds()) {
    BudgetSimulation simulation(seed);
    simulation.Play(100);
    simulation.Heal();
    SCOPED_TRACE(fmt::format("SKIFF_SEED={}\n{}", seed, simulation.Story()));
    ASSERT_THAT(simulation.checker().Violations(), IsEmpty());
    ASSERT_THAT(simulation.checker().Unconverged(), IsEmpty());
    evictions += simulation.checker().evictions();
  }
  EXPECT_GT(evictions, 0);
}

TEST(BudgetSimulationTest, OfEvictionsThatRaceEachOtherAndTheControllerOnlyThoseInTheBudgetSucceed) {
  Options options = harness::Deterministic();
  options.lockstep = false;
  harness::Cluster cluster(options);
  BudgetChecker checker(cluster.client(), {{"web", 9}});
  ApplyReplicas(cluster, "ReplicaSet", "web", 16, "sim.skiff/ready-after: 1m");
  ApplyBudget(cluster, "web", "maxUnavailable: 7");
  cluster.controls().Advance(2min).value();
  const std::vector<core::v1::Pod> pods = cluster.pods().List().value();
  std::vector<std::jthread> evictors;
  for (const core::v1::Pod& pod : pods)
    evictors.emplace_back([&] { std::ignore = EvictPod(cluster, pod.metadata().name()); });
  evictors.clear();
  cluster.controls().Settle().value();
  for (const core::v1::Pod& pod : pods) std::ignore = EvictPod(cluster, pod.metadata().name());
  EXPECT_THAT(checker.Violations(), IsEmpty());
  EXPECT_EQ(checker.evictions(), 7);
}

// Each test makes by hand a write that a faulty controller or server might, on a budget with room for one of three
// pods.
class PlantedBudgetFault : public ::testing::Test {
 protected:
  PlantedBudgetFault() {
    ApplyReplicas(cluster_, "ReplicaSet", "web", 3, "sim.skiff/ready-after: 1m");
    ApplyBudget(cluster_, "web", "minAvailable: 2");
    cluster_.controls().Advance(2min).value();
    pods_ = cluster_.pods().List().value();
  }

  harness::Cluster cluster_;
  BudgetChecker checker_{cluster_.client(), {{"web", 2}}};
  std::vector<core::v1::Pod> pods_;
};

TEST_F(PlantedBudgetFault, AStatusWrittenOverAnEvictionUnderWayOverdrawsTheBudget) {
  const auto budgets = cluster_.Objects<policy::v1::PodDisruptionBudget>();
  policy::v1::PodDisruptionBudget stale = budgets.Get("web").value();
  ASSERT_TRUE(SpendBudgetByHand(cluster_, pods_.at(0)));
  cluster_.controls().Settle().value();
  EXPECT_TRUE(EvictPod(cluster_, pods_.at(1).metadata().name()).Is(Reason::kTooManyRequests));

  stale.mutable_metadata()->set_resource_version(budgets.Get("web")->metadata().resource_version());
  budgets.UpdateStatus(stale).value();
  EvictPod(cluster_, pods_.at(1).metadata().name()).value();
  EXPECT_THAT(checker_.Violations(), IsEmpty());
  DisruptPodByHand(cluster_, pods_.at(0));
  EXPECT_THAT(checker_.Violations(), ElementsAre(HasSubstr("overdrawn")));
}

TEST_F(PlantedBudgetFault, AnEvictionThatDoesNotSpendOverdrawsTheBudget) {
  DisruptPodByHand(cluster_, pods_.at(0));
  EXPECT_THAT(checker_.Violations(), IsEmpty());
  EvictPod(cluster_, pods_.at(1).metadata().name()).value();
  EXPECT_THAT(checker_.Violations(), ElementsAre(HasSubstr("overdrawn")));
}

TEST_F(PlantedBudgetFault, AControllerThatStopsLeavesTheStatusBehind) {
  cluster_.controls().Pause("disruption").value();
  EvictPod(cluster_, pods_.at(0).metadata().name()).value();
  cluster_.controls().Advance(5min).value();
  EXPECT_THAT(checker_.Unconverged(), ElementsAre("web"));
  cluster_.controls().Resume("disruption").value();
  cluster_.controls().Settle().value();
  EXPECT_THAT(checker_.Unconverged(), IsEmpty());
}

}  // namespace
}  // namespace skiff::e2e
