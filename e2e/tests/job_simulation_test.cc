// Seeded runs of Jobs. A failure prints its seed and its moves.

#include <gmock/gmock.h>

#include "e2e/tests/testing/job_checker.h"
#include "e2e/tests/testing/jobs.h"
#include "e2e/tests/testing/matchers.h"
#include "e2e/tests/testing/simulation.h"
#include "e2e/tests/testing/simulation_seeds.h"

namespace skiff::e2e {
namespace {

using ::testing::Contains;
using ::testing::StartsWith;

// Makes random moves on a plain Job and two Indexed ones. Between them single controllers take single steps.
class JobSimulation : public Simulation {
 public:
  explicit JobSimulation(uint64_t seed) : Simulation(seed) {
    Create("plain", "");
    Create("indexed", "completionMode: Indexed");
    Create("retried", "completionMode: Indexed, backoffLimitPerIndex: 1");
  }

  void Play(int rounds) {
    using S = JobSimulation;
    for (int round = 0; round < rounds && checker_.Violations().empty(); ++round) {
      (this->*Pick<void (S::*)()>({&S::Resize, &S::Suspend, &S::EndPod, &S::EndPod, &S::EndPod, &S::DeletePod, &S::Wait,
                                   &S::InjectFault, &S::InjectFault, &S::Crash, &S::Crash}))();
      for (uint64_t steps = random_.Below(12); steps > 0; --steps)
        cluster_.controls().Step(Pick({"job", "job", "scheduler", "node", "garbage-collector"})).value();
    }
  }

  void DeleteAJob() {
    client::Request deletion = jobs_.About(client::Verb::kDelete, Pick({"plain", "indexed", "retried"}));
    deletion.delete_options.set_propagation_policy(Pick({"Orphan", "Background", "Foreground"}));
    moves_.push_back(fmt::format("delete {}: {}", deletion.name, deletion.delete_options.propagation_policy()));
    cluster_.client().Do(deletion).value();
  }

  void Heal() {
    cluster_.controls().ClearFaults().value();
    const std::vector<batch::v1::Job> jobs = jobs_.List().value();
    for (const batch::v1::Job& job : jobs) Edit(job.metadata().name(), R"("suspend": false, "parallelism": 3)");
    cluster_.controls().Advance(30min, 1min).value();
  }

  JobChecker& checker() { return checker_; }

 private:
  void Create(std::string_view name, std::string_view fields) {
    const int limit = Pick({2, 50, 50});
    const char* policy = Pick({"Failed", "TerminatingOrFailed"});
    moves_.push_back(fmt::format("completions: 8, parallelism: 3, backoffLimit: {}, podReplacementPolicy: {}, {}",
                                 limit, policy, fields));
    ApplyJob(cluster_, name, JobSpecOf(moves_.back(), "40s"));
  }

  void Edit(const std::string& name, std::string_view fields) {
    moves_.push_back(fmt::format("{}: {}", name, fields));
    jobs_.Patch(name, fmt::format(R"({{"spec": {{{}}}}})", fields)).value();
  }
  void EditAny(std::string_view fields) { Edit(Pick({"plain", "indexed", "retried"}), fields); }
  void Resize() { EditAny(fmt::format(R"("parallelism": {})", random_.Below(6))); }
  void Suspend() { EditAny(fmt::format(R"("suspend": {})", random_.Below(3) == 0)); }

  std::optional<core::v1::Pod> PickLivePod() {
    std::vector<core::v1::Pod> pods = cluster_.pods().List().value();
    std::erase_if(
        pods, [](const auto& pod) { return pod.status().phase() == "Succeeded" || pod.status().phase() == "Failed"; });
    return pods.empty() ? std::nullopt : std::optional(pods[random_.Below(pods.size())]);
  }

  void EndPod() {
    const std::optional<core::v1::Pod> pod = PickLivePod();
    if (!pod || pod->spec().node_name().empty()) return;
    const std::string phase = Pick({"Succeeded", "Succeeded", "Failed"});
    moves_.push_back(fmt::format("{} has {}", pod->metadata().name(), phase));
    EndJobPod(cluster_, *pod, phase);
    if (random_.Below(2) == 0) cluster_.pods().Delete(pod->metadata().name()).value();
  }

  void DeletePod() {
    const std::optional<core::v1::Pod> pod = PickLivePod();
    if (!pod) return;
    moves_.push_back("delete " + pod->metadata().name());
    cluster_.pods().Delete(pod->metadata().name()).value();
  }

  void InjectFault() {
    using Write = std::pair<const char*, const char*>;
    const auto [verb, resource] =
        Pick<Write>({{"update", "jobs/status"}, {"patch", "pods"}, {"create", "pods"}, {"delete", "pods"}, {"", ""}});
    SpoilWrites("job-controller", resource, verb);
  }

  // The fault ends a pass just before or after one of its writes, and the restart leaves nothing else of it.
  void Crash() {
    InjectFault();
    cluster_.controls().Step("job").value();
    Restart();
  }

  client::Typed<batch::v1::Job> jobs_ = cluster_.Objects<batch::v1::Job>();
  JobChecker checker_{cluster_.client()};
};

TEST(JobSimulationTest, CountsEachPodOnceAndFinishesDespiteFaultsAndRestarts) {
  for (const uint64_t seed : SimulationSeeds()) {
    JobSimulation simulation(seed);
    simulation.Play(60);
    if (seed % 2 == 0) simulation.DeleteAJob();
    simulation.Heal();
    SCOPED_TRACE(fmt::format("SKIFF_SEED={}\n{}", seed, simulation.Story()));
    ASSERT_THAT(simulation.checker().Violations(), IsEmpty());
    ASSERT_THAT(simulation.checker().Unconverged(), IsEmpty());
  }
}

// Each test makes by hand a write that a faulty controller might, on a Job that runs two of its three pods.
class PlantedJobFault : public ::testing::Test {
 protected:
  PlantedJobFault() {
    ApplyJob(cluster_, "work", JobSpecOf("completions: 3, parallelism: 2", "1m"));
    cluster_.controls().Settle().value();
    pods_ = cluster_.pods().List().value();
  }

  void CreateAnotherPod() {
    EXPECT_THAT(checker_.Violations(), IsEmpty());
    core::v1::Pod again = pods_.at(0);
    again.mutable_metadata()->clear_name();
    again.mutable_metadata()->clear_resource_version();
    cluster_.pods().Create(again).value();
  }

  void WriteStatus(std::string_view fields) {
    EXPECT_THAT(checker_.Violations(), IsEmpty());
    client::Request patch = cluster_.Objects<batch::v1::Job>().About(client::Verb::kPatch, "work", "status");
    patch.format = client::BodyFormat::kMergePatch;
    patch.body = fmt::format(R"({{"status": {{{}}}}})", fields);
    cluster_.client().Do(patch).value();
  }

  std::string ListOfFirstPod() {
    return fmt::format(R"("uncountedTerminatedPods": {{"failed": ["{}"]}})", pods_.at(0).metadata().uid());
  }

  harness::Cluster cluster_;
  JobChecker checker_{cluster_.client()};
  std::vector<core::v1::Pod> pods_;
};

TEST_F(PlantedJobFault, ACreationRepeatedAfterALostReplyBreaksTheParallelism) {
  CreateAnotherPod();
  EXPECT_THAT(checker_.Violations(), ElementsAre(StartsWith("parallelism")));
}

TEST_F(PlantedJobFault, FillingTheParallelismAtTheEndMakesTooManyCompletions) {
  cluster_.controls().Advance(90s).value();
  CreateAnotherPod();
  EXPECT_THAT(checker_.Violations(), ElementsAre(StartsWith("completions")));
}

TEST_F(PlantedJobFault, ListingAPodThatWasCountedCountsItTwice) {
  EndJobPod(cluster_, pods_.at(0), "Failed");
  cluster_.controls().Settle().value();
  WriteStatus(ListOfFirstPod());
  EXPECT_THAT(checker_.Violations(), ElementsAre(StartsWith("twice")));
}

TEST_F(PlantedJobFault, RaisingTheCounterForAPodThatStaysListedCountsItTwice) {
  WriteStatus(ListOfFirstPod());
  WriteStatus(R"("failed": 1)");
  EXPECT_THAT(checker_.Violations(), ElementsAre(StartsWith("twice")));
}

TEST_F(PlantedJobFault, EmptyingTheListWithoutCountingLosesAPod) {
  WriteStatus(ListOfFirstPod());
  WriteStatus(R"("uncountedTerminatedPods": null)");
  EXPECT_THAT(checker_.Violations(), ElementsAre(StartsWith("lost")));
}

TEST_F(PlantedJobFault, RemovingTheFinalizerFirstLosesAPod) {
  EndJobPod(cluster_, pods_.at(0), "Succeeded");
  cluster_.pods().Patch(pods_[0].metadata().name(), R"({"metadata": {"finalizers": null}})").value();
  EXPECT_THAT(checker_.Violations(), ElementsAre(StartsWith("lost")));
}

TEST_F(PlantedJobFault, AControllerThatStopsLeavesTheJobUnfinished) {
  cluster_.controls().Pause("job").value();
  cluster_.controls().Advance(5min).value();
  EXPECT_THAT(checker_.Unconverged(), Contains("work: has not finished"));
  cluster_.controls().Resume("job").value();
  cluster_.controls().Advance(5min).value();
  EXPECT_THAT(checker_.Unconverged(), IsEmpty());
}

}  // namespace
}  // namespace skiff::e2e
