#include <gmock/gmock.h>

#include <map>

#include "controllers/scheduler/controller.h"
#include "controllers/testing/objects.h"
#include "proto/core/v1/namespace.pb.h"
#include "proto/core/v1/node.pb.h"
#include "proto/core/v1/persistent_volume.pb.h"
#include "proto/core/v1/pod.pb.h"
#include "proto/policy/v1/policy.pb.h"
#include "proto/storage/v1/storage.pb.h"

namespace skiff::controllers::scheduler {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::SizeIs;

// A scheduler whose plans are never carried out, as if every write were still under way. It starts with the nodes a, b
// and c, of two CPUs each, in the zones east, west and west.
class Bench {
 public:
  Bench() {
    AddNode("a", "zone: east, cores: '8'");
    AddNode("b", "zone: west, cores: '2'");
    AddNode("c", "zone: west, disk: ssd");
  }

  template <typename T>
  void Put(std::string_view yaml, client::EventType type = client::EventType::kAdded) {
    T object = FromYaml<T>(yaml);
    const api::Resource& resource = api::ResourceOf<T>();
    meta::v1::ObjectMeta& metadata = *object.mutable_metadata();
    if (resource.namespaced && metadata.namespace_().empty()) metadata.set_namespace_("default");
    metadata.set_uid(resource.id.name + metadata.name());
    metadata.set_resource_version(std::to_string(++revision_));
    if constexpr (std::is_same_v<T, core::v1::Pod>) object.mutable_spec()->set_scheduler_name("default-scheduler");
    cache_.Apply(
        {.type = type, .revision = revision_, .object = Share(api::Encode(object)), .stored_as = resource.stored_as});
  }

  void AddNode(std::string_view name, std::string_view labels = "", std::string_view spec = "",
               std::string_view ready = "True") {
    Put<core::v1::Node>(
        fmt::format("{{metadata: {{name: {0}, labels: {{kubernetes.io/hostname: {0}, {1}}}}}, spec: {{{2}}}, status: "
                    "{{allocatable: "
                    "{{cpu: 2, memory: 2Gi, pods: 99}}, conditions: [{{type: Ready, status: '{3}'}}]}}}}",
                    name, labels, spec, ready));
  }

  void AddPod(std::string_view name, std::string_view spec, std::string_view metadata = "labels: {app: web}") {
    Put<core::v1::Pod>(fmt::format("{{metadata: {{name: {}, {}}}, spec: {{{}}}}}", name, metadata, Expanded(spec)));
  }

  void DeletePod(std::string_view name) {
    Put<core::v1::Pod>(fmt::format("metadata: {{name: {}}}", name), client::EventType::kDeleted);
  }

  // A line for each attempt: the node, or the message, or else the writes. Victims follow "!".
  std::vector<std::string> Run() {
    std::vector<std::string> lines;
    while (const std::optional<WorkQueue::Item> item = queue_.Take()) {
      last_plan = scheduler_->Reconcile(item->key, kNoon);
      queue_.Finish(item->key, {}, kNoon);
      if (!last_plan.stages.empty()) lines.push_back(fmt::format("{}: {}", item->key.name(), Describe(last_plan)));
    }
    return lines;
  }

  Plan last_plan;

 private:
  static std::string Expanded(std::string_view spec) {
    const std::pair<std::string_view, std::string_view> kShorthands[] = {
        {"REQUIRED", "requiredDuringSchedulingIgnoredDuringExecution"},
        {"PREFERRED", "preferredDuringSchedulingIgnoredDuringExecution"},
        {"WEB", "labelSelector: {matchLabels: {app: web}}"},
        {"HOST", "topologyKey: kubernetes.io/hostname"},
        {"HARD", "maxSkew: 1, whenUnsatisfiable: DoNotSchedule"},
        {"CPU1", "containers: [{resources: {requests: {cpu: 1}}}]"},
        {"CPU2", "containers: [{resources: {requests: {cpu: 2}}}]"},
        {"DATA", "volumes: [{name: v, persistentVolumeClaim: {claimName: data}}]"}};
    std::string text(spec);
    for (const auto& [word, meaning] : kShorthands) {
      for (size_t at = 0; (at = text.find(word)) != std::string::npos;) text.replace(at, word.size(), meaning);
    }
    return text;
  }

  static std::string Describe(const Plan& plan) {
    const client::Request& first = plan.stages[0][0].request;
    if (first.subresource == "binding") return Written<core::v1::Binding>(plan).target().name();
    if (first.subresource.empty()) return Outline(plan)[0];
    const core::v1::PodStatus status = Written<core::v1::Pod>(plan).status();
    if (status.nominated_node_name().empty()) return status.conditions(0).message();
    std::string text = status.nominated_node_name() + "!";
    for (const Action& action : plan.stages.back()) {
      if (action.request.verb == client::Verb::kDelete) text += " " + action.request.name;
    }
    return text;
  }

  int64_t revision_ = 0;
  ManagerOptions options_{.controllers = {"volumes"}};
  WorkQueue queue_;
  Cache cache_{[this](const Delta& delta) { scheduler_->Notice(delta); }};
  std::unique_ptr<Controller> scheduler_ = MakeScheduler(
      {.cache = cache_, .options = options_, .queue = queue_, .record = [](const auto&, const auto&, Time) {}});
};

TEST(SchedulerTest, ChoosesANodeOrSaysWhyNot) {
  struct Case {
    std::vector<const char*> others;  // Named p0, p1 and so on.
    const char* pod;
    const char* outcome;
  };
  const Case cases[] = {
      {{}, "nodeSelector: {disk: ssd}", ": c"},
      {{}, "nodeSelector: {disk: ''}", "0/3 nodes are available: 3 node(s) didn't match Pod's node affinity/selector."},
      {{},
       "affinity: {nodeAffinity: {REQUIRED: {nodeSelectorTerms: [{}, {matchExpressions: [{key: cores, operator: Lt, "
       "values: ['4']}]}]}}}",
       ": b"},
      {{"nodeName: b, CPU2"},
       "CPU1, affinity: {nodeAffinity: {REQUIRED: {nodeSelectorTerms: [{matchFields: [{key: metadata.name, operator: "
       "In, values: [b]}]}]}}}",
       "1 Insufficient cpu, 2 node(s) didn't match"},
      {{},
       "affinity: {nodeAffinity: {PREFERRED: [{weight: 1, preference: {matchExpressions: [{key: disk, operator: "
       "Exists}]}}]}}",
       ": c"},
      {{"nodeName: a, CPU1", "nodeName: b", "nodeName: b", "nodeName: c, CPU1"}, "CPU1", ": b"},
      {{},
       "containers: [{resources: {requests: {example.com/gpu: 1, ephemeral-storage: 1}}}]",
       "available: 3 Insufficient example.com/gpu."},
      {{"nodeName: a, containers: [{ports: [{hostPort: 80, hostIP: 10.0.0.1}]}]"},
       "nodeSelector: {zone: east}, containers: [{ports: [{hostPort: 80}]}]",
       "free ports"},
      {{"nodeName: a, containers: [{ports: [{hostPort: 80, hostIP: 10.0.0.1}]}]"},
       "nodeSelector: {zone: east}, containers: [{ports: [{hostPort: 80, hostIP: 10.0.0.2}]}]",
       ": a"},
      // Pod affinity.
      {{"nodeName: b"}, "affinity: {podAffinity: {REQUIRED: [{WEB, topologyKey: zone}]}}", ": c"},
      {{}, "affinity: {podAffinity: {REQUIRED: [{WEB, topologyKey: disk}]}}", ": c"},
      {{"nodeName: b"},
       "affinity: {podAffinity: {REQUIRED: [{WEB, HOST, namespaces: [other]}]}}",
       "3 node(s) didn't match pod affinity"},
      {{"nodeName: b"},
       "affinity: {podAffinity: {REQUIRED: [{WEB, HOST, namespaceSelector: {matchLabels: {team: x}}}]}}",
       ": b"},
      {{"nodeName: a", "nodeName: a", "nodeName: b"},
       "affinity: {podAntiAffinity: {REQUIRED: [{WEB, topologyKey: zone}]}}",
       "3 node(s) didn't match pod anti-affinity"},
      {{"nodeName: a", "nodeName: b"},
       "affinity: {podAntiAffinity: {REQUIRED: [{WEB, topologyKey: zone, mismatchLabelKeys: [app]}]}}",
       ": c"},
      {{"nodeName: a", "nodeName: b, affinity: {podAntiAffinity: {REQUIRED: [{WEB, topologyKey: zone}]}}"}, "", ": a"},
      {{"nodeName: c"}, "affinity: {podAffinity: {PREFERRED: [{weight: 1, podAffinityTerm: {WEB, HOST}}]}}", ": c"},
      {{"nodeName: a",
        "nodeName: b, affinity: {podAntiAffinity: {PREFERRED: [{weight: 1, podAffinityTerm: {WEB, topologyKey: "
        "zone}}]}}"},
       "",
       ": a"},
      // Topology spread.
      {{"nodeName: a", "nodeName: b", "nodeName: b"},
       "topologySpreadConstraints: [{HARD, WEB, topologyKey: zone}]",
       ": a"},
      {{"nodeName: a", "nodeName: b", "nodeName: b"},
       "topologySpreadConstraints: [{maxSkew: 1, whenUnsatisfiable: ScheduleAnyway, WEB, topologyKey: zone}]",
       ": a"},
      {{"nodeName: a", "nodeName: b"},
       "topologySpreadConstraints: [{HARD, WEB, topologyKey: zone, minDomains: 3}]",
       "3 node(s) didn't match pod topology spread"},
      {{"nodeName: b"},
       "nodeSelector: {zone: west}, topologySpreadConstraints: [{HARD, WEB, topologyKey: zone}]",
       ": c"},
      {{"nodeName: b"},
       "nodeSelector: {zone: west}, topologySpreadConstraints: [{HARD, WEB, topologyKey: zone, nodeAffinityPolicy: "
       "Ignore}]",
       "2 node(s) didn't match pod topology spread"},
      // Preemption.
      {{"nodeName: a, CPU2, priority: 5", "nodeName: b, CPU1, priority: 1", "nodeName: b, CPU1, priority: 2",
        "nodeName: c, CPU2, priority: 9"},
       "CPU1, priority: 9",
       ": b! p1"},
      {{"nodeName: a, CPU1", "nodeName: a, CPU1", "nodeName: b, CPU2", "nodeName: c, CPU1, priority: 1"},
       "CPU2, priority: 9",
       ": b! p2"},
      {{"nodeName: a, CPU2", "nodeName: b, CPU2", "nodeName: c, CPU2"},
       "CPU1, priority: 9, preemptionPolicy: Never",
       "3 Insufficient cpu"},
      {{"nodeName: a, priority: 9", "nodeName: b"},
       "priority: 9, affinity: {podAntiAffinity: {REQUIRED: [{WEB, topologyKey: zone}]}}",
       ": b! p1"},
      {{}, "DATA", R"(persistentvolumeclaim "data" not found)"},
  };
  for (const Case& each : cases) {
    Bench bench;
    bench.Put<core::v1::Namespace>("metadata: {name: default, labels: {team: x}}");
    for (size_t i = 0; i < each.others.size(); ++i) bench.AddPod(fmt::format("p{}", i), each.others[i]);
    bench.AddPod("new", each.pod);
    EXPECT_THAT(bench.Run(), ElementsAre(HasSubstr(each.outcome))) << each.pod;
  }
}

TEST(SchedulerTest, TaintsCordonsAndUnreadinessMustBeTolerated) {
  Bench bench;
  bench.AddNode("a", "", "taints: [{key: team, value: db, effect: NoSchedule}]");
  bench.AddNode("b", "", "unschedulable: true");
  bench.AddNode("c", "", "", "Unknown");
  bench.AddPod("wrong", "tolerations: [{key: team, value: web}]");
  bench.AddPod("right", "tolerations: [{key: team, value: db}]");
  EXPECT_THAT(bench.Run(), ElementsAre(HasSubstr("0/3"), "right: a"));
  bench.AddNode("b", "", "taints: [{key: old, effect: PreferNoSchedule}]");
  EXPECT_THAT(bench.Run(), ElementsAre("wrong: b"));
  bench.AddPod("both", "tolerations: [{key: team, operator: Exists}]");
  bench.AddPod("again", "tolerations: [{key: team, operator: Exists}]");
  EXPECT_THAT(bench.Run(), ElementsAre("both: a", "again: a"));
}

TEST(SchedulerTest, BindingsUnderWayCountAndPriorityGoesFirst) {
  Bench bench;
  for (const char* name : {"one", "two", "three"}) bench.AddPod(name, "CPU2");
  bench.AddPod("urgent", "CPU2, priority: 1");
  EXPECT_THAT(bench.Run(), ElementsAre("urgent: a", "one: b", "two: c", HasSubstr("three: 0/3")));
}

TEST(SchedulerTest, ARefusedBindingFreesTheRoomAndALostReplyDoesNot) {
  Bench bench;
  bench.AddPod("first", "CPU2, nodeSelector: {zone: east}");
  bench.Run();
  const Plan binding = bench.last_plan;
  bench.AddPod("second", "CPU2, nodeSelector: {zone: east}");
  bench.Run();
  binding.on_failure(binding.stages[0][0], Fail(Reason::kTimeout, "lost"));
  EXPECT_THAT(bench.Run(), IsEmpty());
  binding.on_failure(binding.stages[0][0], Fail(Reason::kForbidden, "no"));
  EXPECT_THAT(bench.Run(), ElementsAre("second: a"));
}

TEST(SchedulerTest, AChangeCostsOnlyAsManyAttemptsAsItCanHelp) {
  Bench bench;
  for (int i = 0; i < 200; ++i) bench.AddPod(fmt::format("p{}", i), "CPU2", fmt::format("labels: {{index: i{}}}", i));
  ASSERT_THAT(bench.Run(), SizeIs(200));
  bench.AddNode("cordoned", "", "unschedulable: true");
  bench.AddNode("a", "zone: north");
  bench.AddPod("small", "nodeName: a");
  bench.DeletePod("small");
  EXPECT_THAT(bench.Run(), IsEmpty());
  bench.AddNode("d");
  EXPECT_THAT(bench.Run(), ElementsAre(HasSubstr(": d"), HasSubstr("0/5"), HasSubstr("0/5")));
  bench.DeletePod("p0");
  EXPECT_THAT(bench.Run(), ElementsAre(HasSubstr(": a"), HasSubstr("0/5"), HasSubstr("0/5")));
}

TEST(SchedulerTest, APodThatWaitsForALabelComesToWaitForRoom) {
  Bench bench;
  bench.AddPod("holder", "nodeName: a, CPU2");
  bench.AddPod("p", "nodeSelector: {zone: north}, CPU1");
  ASSERT_THAT(bench.Run(), SizeIs(1));
  bench.AddNode("a", "zone: north");
  EXPECT_THAT(bench.Run(), ElementsAre(HasSubstr("1 Insufficient cpu")));
  bench.DeletePod("holder");
  EXPECT_THAT(bench.Run(), ElementsAre("p: a"));
}

TEST(SchedulerTest, ALargeClusterIsSearchedInTurnsUnlessThePodHasAPreference) {
  Bench bench;
  for (int i = 103; i < 400; ++i) bench.AddNode(fmt::format("n{}", i));
  for (const char* name : {"p1", "p2", "p3", "p4"}) bench.AddPod(name, "CPU2");
  EXPECT_THAT(bench.Run(), ElementsAre("p1: a", "p2: n200", "p3: n300", "p4: b"));
  bench.AddPod("q",
               "affinity: {nodeAffinity: {PREFERRED: [{weight: 1, preference: {matchExpressions: [{key: disk, "
               "operator: Exists}]}}]}}");
  EXPECT_THAT(bench.Run(), ElementsAre("q: c"));
}

TEST(SchedulerTest, InALargeClusterWaitingPodsAreTriedOnlyOnTheNodesThatChanged) {
  Bench bench;
  for (int i = 3; i < 150; ++i) bench.AddNode(fmt::format("n{}", i));
  for (int i = 0; i < 153; ++i) bench.AddPod(fmt::format("p{}", 100 + i), "CPU2");
  ASSERT_THAT(bench.Run().back(), HasSubstr("0/150 nodes are available: 150 Insufficient cpu"));
  bench.AddNode("new");
  EXPECT_THAT(bench.Run(), ElementsAre("p250: new", HasSubstr("0/150"), HasSubstr("0/150")));
  bench.AddPod("z", "CPU2");
  EXPECT_THAT(bench.Run(), ElementsAre(HasSubstr("0/151")));
  bench.DeletePod("p100");
  EXPECT_THAT(bench.Run().front(), "p251: a");
}

TEST(SchedulerTest, APodIsTriedAgainWhenThePodThatKeptItOffLeaves) {
  Bench bench;
  bench.AddPod("loner", "nodeName: b, affinity: {podAntiAffinity: {REQUIRED: [{WEB, topologyKey: zone}]}}", "");
  bench.AddPod("web", "nodeSelector: {disk: ssd}");
  EXPECT_THAT(bench.Run(), ElementsAre(HasSubstr("existing pods anti-affinity")));
  bench.DeletePod("loner");
  EXPECT_THAT(bench.Run(), ElementsAre("web: c"));
}

TEST(SchedulerTest, PreemptionSparesABudgetAndKeepsTheRoomForThePreemptor) {
  Bench bench;
  bench.Put<policy::v1::PodDisruptionBudget>("{metadata: {name: web}, spec: {selector: {matchLabels: {app: web}}}}");
  bench.AddPod("guarded", "nodeName: b, CPU2");
  bench.AddPod("victim", "nodeName: c, CPU2, priority: 5", "");
  bench.AddPod("urgent", "CPU2, priority: 9, nodeSelector: {zone: west}");
  EXPECT_THAT(bench.Run(), ElementsAre("urgent: c! victim"));
  bench.AddPod("plain", "CPU2, priority: 9, preemptionPolicy: Never, nodeSelector: {zone: west}");
  bench.Run();
  bench.DeletePod("victim");
  EXPECT_THAT(bench.Run(), ElementsAre("urgent: c"));
}

TEST(SchedulerTest, AClaimThatWaitsGetsAVolumeThatTheNodeCanReach) {
  Bench bench;
  bench.Put<storage::v1::StorageClass>(
      "{metadata: {name: local}, provisioner: kubernetes.io/no-provisioner, volumeBindingMode: WaitForFirstConsumer}");
  bench.Put<core::v1::PersistentVolumeClaim>("{metadata: {name: data}, spec: {storageClassName: local}}");
  bench.AddPod("user", "DATA");
  EXPECT_THAT(bench.Run(), ElementsAre(HasSubstr("3 node(s) didn't find available persistent volumes")));
  bench.Put<core::v1::PersistentVolume>(
      "{metadata: {name: disk}, status: {phase: Available}, spec: {storageClassName: local, nodeAffinity: {required: "
      "{nodeSelectorTerms: [{matchExpressions: [{key: disk, operator: Exists}]}]}}}}");
  EXPECT_THAT(bench.Run(), ElementsAre("user: update persistentvolumes disk"));
  bench.Put<core::v1::PersistentVolumeClaim>(
      "{metadata: {name: data, annotations: {pv.kubernetes.io/bind-completed: 'yes'}}, "
      "spec: {volumeName: disk, accessModes: [ReadWriteOncePod]}, status: {phase: Bound}}");
  bench.AddPod("second", "DATA");
  EXPECT_THAT(bench.Run(), ElementsAre("user: c", HasSubstr("ReadWriteOncePod")));
  bench.DeletePod("user");
  EXPECT_THAT(bench.Run(), ElementsAre("second: c"));
}

}  // namespace
}  // namespace skiff::controllers::scheduler
