// The scheduler and the volumes controller, at work together.

#include "e2e/tests/testing/matchers.h"
#include "e2e/tests/testing/workloads.h"
#include "proto/core/v1/persistent_volume.pb.h"
#include "proto/storage/v1/storage.pb.h"

namespace skiff::e2e {
namespace {

class SchedulingTest : public ::testing::Test {
 protected:
  void Apply(std::string_view kind, std::string_view name, std::string_view rest, std::string_view version = "v1") {
    cluster_.Apply(fmt::format("{{apiVersion: {}, kind: {}, metadata: {{name: {}}}, {}}}", version, kind, name, rest))
        .value();
  }
  void AddPod(std::string_view name, std::string_view spec, std::string_view cpu = "0") {
    Apply("Pod", name,
          fmt::format("spec: {{containers: [{{name: a, image: a, resources: {{requests: {{cpu: {}}}}}}}], {}}}", cpu,
                      spec));
  }
  void AddClaim(std::string_view name, std::string_view spec = "", std::string_view size = "1Gi") {
    Apply("PersistentVolumeClaim", name,
          fmt::format("spec: {{accessModes: [ReadWriteOnce], resources: {{requests: {{storage: {}}}}}, {}}}", size,
                      spec));
  }
  void AddVolume(std::string_view name, std::string_view size) {
    Apply(
        "PersistentVolume", name,
        fmt::format("spec: {{accessModes: [ReadWriteOnce], capacity: {{storage: {}}}, hostPath: {{path: /v}}}}", size));
  }
  void Settle() { cluster_.controls().Advance(1s).value(); }

  harness::Cluster cluster_;
  client::Typed<core::v1::PersistentVolumeClaim> claims_ = cluster_.Objects<core::v1::PersistentVolumeClaim>();
  client::Typed<core::v1::PersistentVolume> volumes_ = cluster_.Objects<core::v1::PersistentVolume>();
};

TEST_F(SchedulingTest, AnUrgentPodTakesTheRoomOfAnother) {
  Apply("PriorityClass", "urgent", "value: 10", "scheduling.k8s.io/v1");
  AddPod("victim", "", "60k");
  AddPod("waiting", "", "60k");
  Settle();
  AddPod("urgent", "priorityClassName: urgent", "60k");
  Settle();
  EXPECT_TRUE(cluster_.pods().Get("victim").Is(Reason::kNotFound));
  EXPECT_EQ(cluster_.pods().Get("urgent")->status().phase(), "Running");
  EXPECT_EQ(cluster_.pods().Get("waiting")->status().conditions(0).reason(), "Unschedulable");
  cluster_.RestartControllers();
  Settle();
  cluster_.pods().Delete("urgent").value();
  Settle();
  EXPECT_EQ(cluster_.pods().Get("waiting")->status().phase(), "Running");
}

TEST_F(SchedulingTest, AClaimIsProvisionedOnceThroughLostRepliesAndStaysWhileUsed) {
  AddClaim("data");
  Settle();
  EXPECT_EQ(claims_.Get("data")->status().phase(), "Pending");
  AddPod("user", "volumes: [{name: v, persistentVolumeClaim: {claimName: data}}]");
  for (const char* user : {"volumes", "scheduler"}) {
    v1::Fault fault;
    fault.set_effect("lost-reply");
    fault.set_user(user);
    fault.set_times(6);
    cluster_.controls().AddFault(fault).value();
  }
  Settle();
  EXPECT_EQ(cluster_.pods().Get("user")->status().phase(), "Running");
  claims_.Delete("data").value();
  Settle();
  EXPECT_EQ(claims_.Get("data")->status().phase(), "Bound");
  EXPECT_THAT(volumes_.List().value(), SizeIs(1));
  cluster_.pods().Delete("user").value();
  Settle();
  EXPECT_THAT(claims_.List().value(), IsEmpty());
  EXPECT_THAT(volumes_.List().value(), IsEmpty());
}

TEST_F(SchedulingTest, AnEphemeralVolumeComesAndGoesWithItsPod) {
  AddPod("user",
         "volumes: [{name: scratch, ephemeral: {volumeClaimTemplate: {spec: {accessModes: [ReadWriteOnce], resources: "
         "{requests: {storage: 1Gi}}}}}}]");
  Settle();
  EXPECT_EQ(claims_.Get("user-scratch")->status().phase(), "Bound");
  EXPECT_EQ(cluster_.pods().Get("user")->status().phase(), "Running");
  cluster_.pods().Delete("user").value();
  Settle();
  EXPECT_THAT(volumes_.List().value(), IsEmpty());
}

TEST_F(SchedulingTest, ClasslessClaimsTakeVolumesAsTheyAppearOrElseALaterDefault) {
  cluster_.Objects<storage::v1::StorageClass>().Delete("standard").value();
  AddClaim("huge", "", "9Gi");
  AddClaim("small");
  Settle();
  AddVolume("large", "5Gi");
  Settle();
  EXPECT_EQ(claims_.Get("small")->spec().volume_name(), "large");
  cluster_
      .Apply(
          "{apiVersion: storage.k8s.io/v1, kind: StorageClass, provisioner: node.skiff/volumes, allowVolumeExpansion: "
          "true, "
          "metadata: {name: later, annotations: {storageclass.kubernetes.io/is-default-class: 'true'}}}")
      .value();
  Settle();
  EXPECT_EQ(claims_.Get("huge")->spec().storage_class_name(), "later");
  claims_.Patch("huge", R"({"spec":{"resources":{"requests":{"storage":"10Gi"}}}})").value();
  Settle();
  EXPECT_EQ(claims_.Get("huge")->status().capacity().at("storage").text(), "10Gi");
}

TEST_F(SchedulingTest, AClaimCannotShrinkAndAVolumeCannotChangeItsMode) {
  AddVolume("disk", "5Gi");
  AddClaim("data", "storageClassName: ''", "2Gi");
  Settle();
  ASSERT_EQ(claims_.Get("data")->status().phase(), "Bound");
  EXPECT_THAT(claims_.Patch("data", R"({"spec":{"resources":{"requests":{"storage":"1Gi"}}}})").error().message,
              HasSubstr("spec.resources.requests.storage: Forbidden"));
  EXPECT_TRUE(volumes_.Patch("disk", R"({"spec":{"volumeMode":"Block"}})").Is(Reason::kInvalid));
}

TEST(WithoutVolumesControllerTest, ThereIsNoStandardClassAndNoPodWaitsForAClaim) {
  Options options = harness::Deterministic();
  options.controllers = "scheduler,node";
  harness::Cluster cluster(options);
  EXPECT_THAT(cluster.Objects<storage::v1::StorageClass>().List().value(), IsEmpty());
  cluster
      .Apply(
          "{apiVersion: v1, kind: Pod, metadata: {name: user}, spec: {containers: [{name: a, image: a}], volumes: "
          "[{name: v, persistentVolumeClaim: {claimName: data}}]}}")
      .value();
  cluster.controls().Settle().value();
  EXPECT_EQ(cluster.pods().Get("user")->status().phase(), "Running");
}

}  // namespace
}  // namespace skiff::e2e
