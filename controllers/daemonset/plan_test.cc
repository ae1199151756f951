#include "controllers/daemonset/plan.h"

#include <fmt/ranges.h>
#include <gmock/gmock.h>

#include <deque>

#include "base/text.h"
#include "controllers/testing/sets.h"

namespace skiff::controllers {
namespace {

class DaemonSetPlanTest : public ::testing::Test {
 protected:
  // `nodes` has a word for each of a, b and so on: the revision and state of each of its pods, or "-". Before these,
  // "~" says that pods may only stay there, and "!" not even that. Revision 2 is the update.
  Plan Planned(std::string_view strategy, std::string_view nodes, Time now = kNoon) {
    DaemonFits fits;
    DaemonSummary pods;
    for (std::string_view word : Split(nodes, ' ')) {
      const std::string node(1, static_cast<char>('a' + fits.size()));
      fits[node] = word[0] == '~' ? DaemonFit::kMayStay : (word[0] == '!' ? DaemonFit::kNone : DaemonFit::kShouldRun);
      for (word.remove_prefix(word.size() % 2); !word.empty(); word.remove_prefix(2)) {
        pods.Add(storage_.emplace_back(
            SetPod(fmt::format("{}{}", node, word.substr(0, 2)), fmt::format("r{}", word[0]), word[1], node)));
      }
    }
    const std::string spec = fmt::format("minReadySeconds: 5, updateStrategy: {{{}}}", strategy);
    return PlanDaemonSet(SetWithHistory<apps::v1::DaemonSet>(spec, 2), pods, fits, back_offs_, now);
  }

  // Such as "-a1A +b".
  static std::string PodWrites(const Plan& plan) {
    std::vector<std::string> writes;
    for (const std::vector<Action>& stage : plan.stages) {
      for (const auto& [request, event] : stage) {
        if (request.resource.name != "pods") continue;
        const Object pod(api::ResourceOf<core::v1::Pod>(), Share(request.body));
        writes.push_back(request.name.empty() ? fmt::format("+{}", TargetNodeOf(pod)) : "-" + request.name);
      }
    }
    return fmt::to_string(fmt::join(writes, " "));
  }

  std::deque<Object> storage_;
  FailedDaemonBackOffs back_offs_;
};

TEST_F(DaemonSetPlanTest, KeepsOnePodOnEachNodeAndUpdatesWithinItsLimits) {
  constexpr char kOne[] = "rollingUpdate: {maxUnavailable: 1}";
  constexpr char kSurge[] = "rollingUpdate: {maxSurge: 1}";
  const struct {
    std::string_view strategy, nodes, writes;
  } cases[] = {
      {kOne, "- 2A ~ !", "+a"},
      {kOne, "~2A !2A 2T", "-b2A"},
      {kOne, "2F 2U2A", "-a2F -b2U"},
      {kOne, "- 1A", "+a"},
      {kOne, "1A 1A", "-a1A"},
      {kOne, "1T 1A", ""},
      {kOne, "2R 1A", ""},
      {kOne, "2A 1A", "-b1A"},
      {kOne, "1A 1U 1P", "-b1U -c1P"},
      {"rollingUpdate: {maxUnavailable: 30%}", "1A 1A 1A 1A", "-a1A -b1A"},
      {"type: OnDelete", "1A 1U", ""},
      {kSurge, "1A 1A", "+a"},
      {kSurge, "1A2R 1A", ""},
      {kSurge, "1A2R 1U", "+b"},
      {kSurge, "1A2A 1A", "-a1A"},
      {kSurge, "1U2U", "-a1U"},
      {kSurge, "1A0U", "-a0U"},
      {kSurge, "1T2A 1A", "+b"},
      {kSurge, "2T", "+a"},
      {kSurge, "~1A 2U", ""},
      {kSurge, "~1A 2A", "-a1A"},
  };
  for (const auto& [strategy, nodes, writes] : cases) {
    EXPECT_EQ(PodWrites(Planned(strategy, nodes)), writes) << strategy << ": " << nodes;
  }
}

TEST_F(DaemonSetPlanTest, CountsEachNodeByItsOldestPodAndComesBackForTheNextAvailableOne) {
  const Plan plan = Planned("rollingUpdate: {maxSurge: 1}", "1A2U 2R 2U ~2A !");
  const apps::v1::DaemonSetStatus status = Written<apps::v1::DaemonSet>(plan).status();
  EXPECT_EQ(std::tuple(status.current_number_scheduled(), status.number_misscheduled(),
                       status.desired_number_scheduled(), status.updated_number_scheduled()),
            std::tuple(3, 1, 3, 2));
  EXPECT_EQ(std::tuple(status.number_ready(), status.number_available(), status.number_unavailable()),
            std::tuple(2, 1, 2));
  EXPECT_EQ(plan.again_at, kNoon + std::chrono::seconds(5));
}

TEST_F(DaemonSetPlanTest, ReplacesAPodThatKeepsFailingEverMoreSlowly) {
  std::vector<int> deleted_at;
  for (int second = 0; second < 10; ++second) {
    if (!PodWrites(Planned("", "2F", kNoon + std::chrono::seconds(second))).empty()) deleted_at.push_back(second);
  }
  EXPECT_THAT(deleted_at, ::testing::ElementsAre(0, 1, 3, 7));
  EXPECT_EQ(Planned("", "2F", kNoon + std::chrono::seconds(10)).again_at, kNoon + std::chrono::seconds(15));
}

TEST(DaemonFitTest, WeighsTheNameTheSelectorAndTheTaints) {
  const struct {
    std::string_view pod, taint;
    DaemonFit fit;
  } cases[] = {
      {"nodeSelector: {disk: fast}", "key: a, effect: PreferNoSchedule", DaemonFit::kShouldRun},
      {"nodeSelector: {disk: slow}", "key: a, effect: PreferNoSchedule", DaemonFit::kNone},
      {"nodeName: other", "key: a, effect: PreferNoSchedule", DaemonFit::kNone},
      {"", "key: a, effect: NoSchedule", DaemonFit::kMayStay},
      {"", "key: a, effect: NoExecute", DaemonFit::kNone},
      {"", "key: node.kubernetes.io/unreachable, effect: NoExecute", DaemonFit::kShouldRun},
      {"", "key: node.kubernetes.io/network-unavailable, effect: NoSchedule", DaemonFit::kMayStay},
      {"hostNetwork: true", "key: node.kubernetes.io/network-unavailable, effect: NoSchedule", DaemonFit::kShouldRun},
  };
  for (const auto& [pod, taint, fit] : cases) {
    auto spec = FromYaml<core::v1::PodSpec>(fmt::format("{{{}}}", pod));
    AddDaemonTolerations(spec);
    const auto node = FromYaml<core::v1::Node>(
        fmt::format("{{metadata: {{name: a, labels: {{disk: fast}}}}, spec: {{taints: [{{{}}}]}}}}", taint));
    EXPECT_EQ(DaemonFitOf(spec, node), fit) << pod << ": " << taint;
  }
}

}  // namespace
}  // namespace skiff::controllers
