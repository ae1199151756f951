#include "controllers/statefulset/plan.h"

#include <fmt/ranges.h>
#include <gmock/gmock.h>

#include <deque>

#include "base/text.h"
#include "controllers/testing/sets.h"

namespace skiff::controllers {
namespace {

using ::testing::ElementsAre;
using ::testing::SizeIs;

class StatefulSetPlanTest : public ::testing::Test {
 protected:
  // Revision 1 is current, and 2 is the update. `pods` has a revision and a state for each ordinal, or "-".
  void Given(std::string_view spec, std::string_view pods) {
    state_ = SetWithHistory<apps::v1::StatefulSet>(spec, 2);
    state_.set.mutable_status()->set_current_revision("web-r1");
    pods_.clear();
    int ordinal = 0;
    for (const std::string_view pod : Split(pods, ' ')) {
      if (pod != "-") {
        storage_.push_back(SetPod(fmt::format("web-{}", ordinal), fmt::format("web-r{}", pod[0]), pod[1]));
        pods_.emplace(ordinal, StatefulPod(storage_.back())).first->second.owned = true;
      }
      ++ordinal;
    }
  }

  Plan Planned() {
    const std::vector<const StatefulClaims*> claims(state_.set.spec().volume_claim_templates_size(), &claims_);
    StatefulSummary summary;
    return PlanStatefulSet(state_, pods_, claims, summary, kNoon);
  }

  // Such as "create web-1 at web-r2, delete web-2". A deletion that Kubernetes would not make is a "cure".
  std::string PodWrites() {
    std::vector<std::string> writes;
    for (const std::vector<Action>& stage : Planned().stages) {
      for (const auto& [request, event] : stage) {
        if (request.resource.name != "pods") continue;
        if (request.verb == client::Verb::kCreate) {
          const api::MetaView pod(request.body);
          writes.push_back(fmt::format("create {} at {}", pod.name(), *pod.Label("controller-revision-hash")));
        } else {
          writes.push_back((event->reason == "DiffersFromKubernetes" ? "cure " : "delete ") + request.name);
        }
      }
    }
    return fmt::to_string(fmt::join(writes, ", "));
  }

  SetState<apps::v1::StatefulSet> state_;
  std::deque<Object> storage_;
  StatefulPods pods_;
  StatefulClaims claims_;
};

TEST_F(StatefulSetPlanTest, CreatesAndDeletesPodsInOrder) {
  constexpr char kParallel[] = ", podManagementPolicy: Parallel";
  constexpr char kPartition[] = ", updateStrategy: {rollingUpdate: {partition: 2}}";
  const struct {
    int replicas;
    std::string_view spec, pods, writes;
  } cases[] = {
      {3, "", "", "create web-0 at web-r2"},
      {3, "", "2A - 2A", "create web-1 at web-r2"},
      {3, "", "2U", ""},
      {3, "", "2T", ""},
      {3, "", "2A 2F", "delete web-1"},
      {3, ", minReadySeconds: 5", "2R", ""},
      {3, kParallel, "2U", "create web-1 at web-r2, create web-2 at web-r2"},
      {1, ", ordinals: {start: 1}", "2A", "create web-1 at web-r2"},
      {1, ", ordinals: {start: 1}", "2A 2A", "delete web-0"},
      // Scaling down.
      {1, "", "1A 1A 1A", "delete web-2"},
      {1, "", "2A 2A 2T", ""},
      {1, "", "2U 2A 2A", ""},
      {1, "", "2A 2A 2U", "delete web-2"},
      {1, "", "2A 2U 2U", ""},
      {1, kParallel, "2U 2A 2T 2A", "delete web-3, delete web-1"},
      // Updating.
      {3, "", "1A 1A 1A", "delete web-2"},
      {3, "", "1A 1A 2U", ""},
      {3, "", "1A 1A 2A", "delete web-1"},
      {3, kParallel, "1U 1A 2A", "delete web-1"},
      {3, kParallel, "1A 1A 2U", ""},
      {3, kParallel, "1A 1A 1F", "delete web-2"},
      {3, kParallel, "1A 1A", "create web-2 at web-r2"},
      {3, kPartition, "1A 1A 2A", ""},
      {3, kPartition, "1A - 2A", "create web-1 at web-r1"},
      {3, ", updateStrategy: {type: OnDelete}", "1A 1A 1A", ""},
      // Stuck.
      {3, "", "2A 2A 1U", "cure web-2"},
      {3, "", "1P", "cure web-0"},
      {3, "", "2U 2A 1U", ""},
      {1, "", "2A 1U 1U", "cure web-2"},
      {1, "", "2A 1U 2F", "cure web-1"},
      {3, kPartition, "1A 1U 2A", ""},
      {3, ", updateStrategy: {type: OnDelete}", "2A 2A 1U", ""},
  };
  for (const auto& [replicas, spec, pods, writes] : cases) {
    Given(fmt::format("replicas: {}{}", replicas, spec), pods);
    EXPECT_EQ(PodWrites(), writes) << replicas << spec << ": " << pods;
    state_.fixes = false;
    EXPECT_EQ(PodWrites(), writes.starts_with("cure") ? "" : writes) << replicas << spec << ": " << pods;
    state_.leaving = true;
    EXPECT_EQ(PodWrites(), "");
  }
}

TEST_F(StatefulSetPlanTest, WithoutRollingUpdateAPodReturnsAsItWasUnlessTheCureWouldTakeIt) {
  Given("replicas: 3", "- 1A 1A");
  state_.set.mutable_status()->set_current_replicas(2);
  EXPECT_EQ(PodWrites(), "create web-0 at web-r2");
  state_.fixes = false;
  EXPECT_EQ(PodWrites(), "create web-0 at web-r1");
}

TEST_F(StatefulSetPlanTest, BoundsTheCrowd) {
  Given("replicas: 10000, podManagementPolicy: Parallel", "");
  EXPECT_THAT(Planned().stages, ElementsAre(SizeIs(500), SizeIs(1)));
}

TEST_F(StatefulSetPlanTest, MovesTheCurrentRevisionOnOnceAllAreUpdatedAndReady) {
  const auto status = [&] {
    const Plan plan = Planned();
    const auto set = Written<apps::v1::StatefulSet>(plan, plan.stages.size() - 1);
    return fmt::format("{} {}+{}", set.status().current_revision(), set.status().current_replicas(),
                       set.status().updated_replicas());
  };
  Given("replicas: 3", "1A 1A 2A");
  EXPECT_EQ(status(), "web-r1 1+1");
  Given("replicas: 2", "2U 2A");
  EXPECT_EQ(status(), "web-r1 0+2");
  Given("replicas: 2", "2A 2A");
  EXPECT_EQ(status(), "web-r2 2+2");
  EXPECT_THAT(Outline(Planned()), ElementsAre("update controllerrevisions web-r2", "update statefulsets/status web"));
}

TEST_F(StatefulSetPlanTest, GivesEachClaimTheOwnerThatTheRetentionPolicyCallsFor) {
  constexpr char kSet[] = "{kind: StatefulSet, name: web, uid: w, controller: true}";
  const struct {
    int replicas;
    std::string_view policy, owners;
    std::optional<std::string_view> patched;
  } cases[] = {
      {1, "", "", std::nullopt},
      {1, "", kSet, R"("ownerReferences":null)"},
      {1, "whenDeleted: Delete", "", R"("uid":"w")"},
      {1, "whenDeleted: Delete", kSet, std::nullopt},
      {1, "whenScaled: Delete", "{kind: Pod, name: web-0, uid: web-0, controller: true}", R"("ownerReferences":null)"},
      {0, "whenDeleted: Delete, whenScaled: Delete", kSet, R"("uid":"web-0")"},
      {1, "whenDeleted: Delete", "{kind: Database, name: db, uid: d, controller: true}", std::nullopt},
      {1, "whenDeleted: Delete", "{kind: StatefulSet, name: web, uid: earlier}", std::nullopt},
  };
  for (const auto& [replicas, policy, owners, patched] : cases) {
    Given(fmt::format("replicas: {}, volumeClaimTemplates: [{{metadata: {{name: data}}}}], "
                      "persistentVolumeClaimRetentionPolicy: {{{}}}",
                      replicas, policy),
          "2A");
    claims_[0] = &storage_.emplace_back(Digest(FromYaml<core::v1::PersistentVolumeClaim>(
        fmt::format("metadata: {{name: data-web-0, ownerReferences: [{}]}}", owners))));
    const client::Request first = Planned().stages.at(0).at(0).request;
    EXPECT_EQ(first.name == "data-web-0", patched.has_value()) << policy << " " << owners;
    EXPECT_THAT(first.body, ::testing::HasSubstr(std::string(patched.value_or(""))));
  }
}

TEST_F(StatefulSetPlanTest, MakesClaimsFirstAndWaitsForOneThatIsLeaving) {
  Given(
      "replicas: 1, volumeClaimTemplates: [{metadata: {name: data}}], "
      "persistentVolumeClaimRetentionPolicy: {whenScaled: Delete}",
      "");
  EXPECT_THAT(Outline(Planned()),
              ElementsAre("create persistentvolumeclaims", "create pods", "update statefulsets/status web"));
  for (const char* leaving :
       {"deletionTimestamp: '2030-01-01T12:00:00Z'", "ownerReferences: [{kind: Pod, name: web-0, uid: x}]"}) {
    claims_[0] = &storage_.emplace_back(
        Digest(FromYaml<core::v1::PersistentVolumeClaim>(fmt::format("metadata: {{name: data-web-0, {}}}", leaving))));
    EXPECT_EQ(PodWrites(), "") << leaving;
  }
}

}  // namespace
}  // namespace skiff::controllers
