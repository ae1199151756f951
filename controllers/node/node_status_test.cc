#include "controllers/node/node_status.h"

#include <gmock/gmock.h>

#include "api/conditions.h"
#include "base/kubernetes_version.h"
#include "controllers/node/address_pool.h"
#include "controllers/testing/objects.h"

namespace skiff::controllers {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;

TEST(SimulatedNodeTest, OnlyTheFirstFewNamesAreNumbered) {
  EXPECT_EQ(NodeNumber("node-3", 3), 3);
  for (const char* name : {"node-4", "node-0", "node-03", "node--1", "host-1", "node"})
    EXPECT_EQ(NodeNumber(name, 3), std::nullopt) << name;
}

TEST(SimulatedNodeTest, AnAddedNodeKeepsWhatItStatesAndIsThenLeftAlone) {
  const auto added = FromYaml<core::v1::Node>(
      "{metadata: {name: small, annotations: {sim.skiff/node: 'true'}}, status: {allocatable: {cpu: '2'}, "
      "conditions: [{type: DiskPressure, status: 'True'}, {type: Ready, status: Unknown}]}}");
  const NodeIdentity identity{.address = "198.18.0.7"};
  const auto node = Written<core::v1::Node>(PlanSimulatedNode(&added, identity, kNoon));
  EXPECT_EQ(node.status().allocatable().at("cpu").text(), "2");
  EXPECT_EQ(node.status().allocatable().at("memory").text(), "1Pi");
  EXPECT_EQ(NodeAddressOf(node), "198.18.0.7");
  EXPECT_TRUE(api::Holds(node.status().conditions(), "Ready"));
  EXPECT_TRUE(api::Holds(node.status().conditions(), "DiskPressure"));
  EXPECT_THAT(Outline(PlanSimulatedNode(&node, identity, kNoon + std::chrono::hours(1))), IsEmpty());
}

TEST(SimulatedNodeTest, ANumberedNodeIsTakenOverAndNoOther) {
  const auto stored = FromYaml<core::v1::Node>("{metadata: {name: node-5, labels: {kubernetes.io/arch: arm64}}}");
  EXPECT_THAT(Outline(PlanSimulatedNode(&stored, {.address = "198.18.0.1"}, kNoon)), IsEmpty());
  const Plan plan = PlanSimulatedNode(&stored, {5, "198.18.0.1"}, kNoon);
  ASSERT_THAT(Outline(plan), ElementsAre("update nodes node-5"));
  auto node = Written<core::v1::Node>(plan);
  EXPECT_EQ(node.metadata().labels().at("topology.kubernetes.io/zone"), "zone-b");
  EXPECT_EQ(node.metadata().labels().at("kubernetes.io/arch"), "arm64");
  (*node.mutable_metadata()->mutable_annotations())["sim.skiff/fault"] = "down";
  EXPECT_THAT(Outline(PlanSimulatedNode(&node, {5, "198.18.0.1"}, kNoon)), IsEmpty());
}

TEST(SimulatedNodeTest, DoesNotInheritTheRoomOfTheContainerNode) {
  const auto stored = FromYaml<core::v1::Node>(
      "{metadata: {name: node-1, annotations: {sim.skiff/node: 'true'}}, "
      "status: {allocatable: {pods: '250'}, nodeInfo: {kubeletVersion: v1.34.0-skiff}}}");
  const auto node = Written<core::v1::Node>(PlanSimulatedNode(&stored, {1, "198.18.0.1"}, kNoon));
  EXPECT_EQ(node.status().allocatable().at("pods").text(), "1M");
}

TEST(SimulatedNodeTest, ReportsTheServersVersionUnlessSomeoneHasSetAnother) {
  const auto reported = [](const std::string& stored_version) {
    auto stored = FromYaml<core::v1::Node>("{metadata: {name: node-1, annotations: {sim.skiff/node: 'true'}}}");
    stored.mutable_status()->mutable_node_info()->set_kubelet_version(stored_version);
    const auto node = Written<core::v1::Node>(PlanSimulatedNode(&stored, {1, "198.18.0.1"}, kNoon));
    return node.status().node_info().kubelet_version();
  };
  for (const char* earlier : {"", "v1.34.0+skiff", "v1.34.0-skiff"}) EXPECT_EQ(reported(earlier), KubernetesVersion());
  EXPECT_EQ(reported("v1.31.2"), "v1.31.2");
}

TEST(AddressPoolTest, PassesOverWhatIsTakenAndSharesOnlyWhenAllIs) {
  const AddressRange range{{10, 0, 255}, 24};
  AddressPool pool(range);
  pool.Notice("", "10.0.255.1");
  pool.Notice("", "10.0.255.2");
  pool.Notice("10.0.255.2", "");
  EXPECT_EQ(pool.Next(), "10.0.255.2");
  EXPECT_EQ(pool.Next(), "10.0.255.3");
  for (size_t i = 2; i < range.size(); ++i) pool.Notice("", range.At(i));
  EXPECT_EQ(pool.Next(), "10.0.255.2");
  pool.Notice("", "10.0.255.2");
  EXPECT_THAT(pool.Next(), ::testing::StartsWith("10.0.255."));
  EXPECT_EQ(kPodAddresses.At(kPodAddresses.size() - 1), "10.255.255.254");
}

TEST(AddressRangeTest, FindsTheIndexOfItsOwnAddressesOnly) {
  for (const AddressRange& range : {kPodAddresses, kNumberedNodeAddresses, kAddedNodeAddresses}) {
    for (const size_t index : {size_t{0}, size_t{253}, size_t{254}, range.size() / 3, range.size() - 1})
      EXPECT_EQ(range.IndexOf(range.At(index)), index);
  }
  for (const char* other : {"", "pod", "10.127.255.254", "10.128.0.0", "10.128.0.255", "11.128.0.1", "a80:1::"})
    EXPECT_EQ(kPodAddresses.IndexOf(other), std::nullopt) << other;
}

}  // namespace
}  // namespace skiff::controllers
