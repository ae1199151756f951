// Random changes to nodes, pods and volumes. No node may be overfilled, and no pod may be left waiting that a scheduler
// which starts afresh would place.

#include <fmt/ranges.h>

#include <map>

#include "api/pod_resources.h"
#include "base/random.h"
#include "e2e/tests/testing/matchers.h"
#include "e2e/tests/testing/simulation_seeds.h"
#include "e2e/tests/testing/workloads.h"

namespace skiff::e2e {
namespace {

class SchedulingSimulationTest : public ::testing::TestWithParam<uint64_t> {
 protected:
  SchedulingSimulationTest() {
    Apply("{apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: high}, value: 1}");
    Apply(
        "{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: local}, "
        "provisioner: kubernetes.io/no-provisioner, volumeBindingMode: WaitForFirstConsumer}");
    cluster_.controls().Settle().value();
    cluster_.nodes().Patch("node-1", R"({"spec":{"unschedulable":true}})").value();
  }

  // A move may name an object that does not exist, and then does nothing.
  void Move() {
    const std::string node = Pick({"a", "b", "c", "d"});
    const std::string pod = fmt::format("p{}", random_.Below(pods_made_ + 1));
    const uint64_t roll = random_.Below(20);
    if (roll < 7) {
      AddPod();
    } else if (roll < 10) {
      Note("delete " + pod, cluster_.pods().Delete(pod));
    } else if (roll < 11) {
      const std::string patch = fmt::format(R"({{"metadata":{{"labels":{{"app":"{}"}}}}}})", Pick({"web", "db"}));
      Note(pod + patch, cluster_.pods().Patch(pod, patch));
    } else if (roll < 14) {
      AddOrChangeNode(node);
    } else if (roll < 15) {
      Note("delete " + node, cluster_.nodes().Delete(node));
    } else if (roll < 16) {
      AddClaimAndVolume(node);
    } else if (roll < 17) {
      v1::Fault fault;
      fault.set_effect(Pick({"lost-reply", "conflict"}));
      fault.set_user(Pick({"scheduler", "volumes"}));
      fault.set_times(2);
      Note(fault.effect() + " for " + fault.user(), cluster_.controls().AddFault(fault));
    } else {
      Note("advance", cluster_.controls().Advance(2s));
      ExpectNoNodeOverfilled();
    }
  }

  std::map<std::string, std::string> Placement() {
    std::map<std::string, std::string> nodes;
    const std::vector<core::v1::Pod> pods = cluster_.pods().List().value();
    for (const core::v1::Pod& pod : pods) nodes[pod.metadata().name()] = pod.spec().node_name();
    return nodes;
  }

  void ExpectNoNodeOverfilled() {
    std::map<std::string, api::ResourceQuantity> cpu;
    std::map<std::string, int> ports;
    const std::vector<core::v1::Pod> pods = cluster_.pods().List().value();
    for (const core::v1::Pod& pod : pods) {
      const std::string& node = pod.spec().node_name();
      if (node.empty()) continue;
      EXPECT_LE((cpu[node] += api::PodRequests(pod).Get("cpu")).Approximate(), kCpusOfNode) << node;
      EXPECT_LE(ports[node] += pod.spec().containers(0).ports_size(), 1) << node;
    }
  }

  harness::Cluster cluster_{harness::Deterministic(GetParam())};
  std::vector<std::string> moves_;

 private:
  static constexpr int kCpusOfNode = 4;

  std::string Pick(std::initializer_list<std::string_view> choices) {
    return std::string(choices.begin()[random_.Below(choices.size())]);
  }

  template <typename T>
  void Note(std::string move, const Result<T>& result) {
    EXPECT_TRUE(result.ok() || result.Is(Reason::kNotFound)) << move << ": " << result.error().message;
    moves_.push_back(std::move(move));
  }

  void Apply(const std::string& manifest) { Note(manifest, cluster_.Apply(manifest)); }

  void AddOrChangeNode(const std::string& name) {
    core::v1::Node node;
    node.mutable_metadata()->set_name(name);
    (*node.mutable_metadata()->mutable_annotations())["sim.skiff/node"] = "true";
    node.mutable_metadata()->mutable_labels()->insert({{"host", name}, {"zone", "east"}});
    (*node.mutable_status()->mutable_allocatable())["cpu"].set_text(std::to_string(kCpusOfNode));
    if (cluster_.nodes().Create(node).ok()) moves_.push_back("add " + name);
    const std::string patch =
        Pick({R"({"metadata":{"labels":{"zone":"east"}}})", R"({"metadata":{"labels":{"zone":"west"}}})",
              R"({"spec":{"taints":[{"key":"k","effect":"NoSchedule"}]}})", R"({"spec":{"taints":null}})"});
    Note(name + patch, cluster_.nodes().Patch(name, patch));
  }

  void AddPod() {
    const std::string app = Pick({"web", "db"});
    const std::string selector = fmt::format("labelSelector: {{matchLabels: {{app: {}}}}}", Pick({"web", "db"}));
    const std::string term = fmt::format("{}, topologyKey: {}", selector, Pick({"host", "zone"}));
    const auto required = [&](std::string_view kind) {
      return fmt::format("affinity: {{{}: {{requiredDuringSchedulingIgnoredDuringExecution: [{{{}}}]}}}}", kind, term);
    };
    const std::string demand =
        Pick({"", "nodeSelector: {zone: east}", "tolerations: [{key: k}]", required("podAffinity"),
              required("podAntiAffinity"),
              fmt::format("topologySpreadConstraints: [{{maxSkew: 1, whenUnsatisfiable: DoNotSchedule, {}}}]", term),
              fmt::format("volumes: [{{name: v, persistentVolumeClaim: {{claimName: c{}}}}}]", random_.Below(3))});
    const std::string priority = Pick({"''", "''", "high"});
    const std::string port = Pick({"", "", "", "{containerPort: 80, hostPort: 80}"});
    Apply(fmt::format(
        "{{apiVersion: v1, kind: Pod, metadata: {{name: p{}, labels: {{app: {}}}, annotations: {{sim.skiff/stop-after: "
        "3s}}}}, spec: {{priorityClassName: {}, containers: [{{name: a, image: a, ports: [{}], resources: {{requests: "
        "{{cpu: {}}}}}}}], {}}}}}",
        pods_made_++, app, priority, port, random_.Below(3), demand));
  }

  void AddClaimAndVolume(std::string_view node) {
    constexpr char kCommon[] = "storageClassName: local, accessModes: [ReadWriteOncePod]";
    Apply(fmt::format(
        "{{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {{name: c{}}}, spec: {{{}, resources: {{requests: "
        "{{storage: 1Gi}}}}}}}}",
        random_.Below(3), kCommon));
    Apply(fmt::format(
        "{{apiVersion: v1, kind: PersistentVolume, metadata: {{name: on-{0}}}, spec: {{{1}, capacity: {{storage: "
        "1Gi}}, "
        "local: {{path: /v}}, nodeAffinity: {{required: {{nodeSelectorTerms: [{{matchExpressions: [{{key: host, "
        "operator: In, values: [{0}]}}]}}]}}}}}}}}",
        node, kCommon));
  }

  Random random_{GetParam()};
  int pods_made_ = 0;
};

TEST_P(SchedulingSimulationTest, NoNodeIsOverfilledAndNoPodIsForgotten) {
  for (int round = 0; round < 4 && !HasFailure(); ++round) {
    for (int move = 0; move < 25; ++move) Move();
    cluster_.controls().Advance(2min).value();
    ExpectNoNodeOverfilled();
    const std::map<std::string, std::string> before = Placement();
    cluster_.RestartControllers();
    cluster_.controls().Advance(2min).value();
    EXPECT_EQ(Placement(), before);
  }
  if (HasFailure()) ADD_FAILURE() << fmt::format("SKIFF_SEED={}\n{}", GetParam(), fmt::join(moves_, "\n"));
}

INSTANTIATE_TEST_SUITE_P(Seeds, SchedulingSimulationTest, ::testing::ValuesIn(SimulationSeeds()));

}  // namespace
}  // namespace skiff::e2e
