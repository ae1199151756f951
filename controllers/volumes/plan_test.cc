#include "controllers/volumes/plan.h"

#include <gmock/gmock.h>

#include "controllers/testing/objects.h"

namespace skiff::controllers::volumes {
namespace {

// The first write, with the phase that it sets; or else the first event's reason.
template <typename T>
std::string GistOf(const Plan& plan) {
  if (plan.stages.empty()) return plan.events.empty() ? "" : plan.events[0].reason;
  const client::Request& request = plan.stages[0][0].request;
  const bool own_status = request.subresource == "status" && request.resource == api::ResourceOf<T>().id;
  return own_status ? Written<T>(plan).status().phase() : Outline(plan)[0];
}

core::v1::PersistentVolumeClaim TestClaim(std::string_view metadata, std::string_view spec,
                                          std::string_view status = "") {
  return FromYaml<core::v1::PersistentVolumeClaim>(
      fmt::format("{{metadata: {{name: c, namespace: ns, uid: u, finalizers: [kubernetes.io/pvc-protection], {}}}, "
                  "spec: {{resources: {{requests: {{storage: 2Gi}}}}, {}}}, status: {{{}}}}}",
                  metadata, spec, status));
}

core::v1::PersistentVolume TestVolume(std::string_view spec, std::string_view phase, std::string_view metadata = "") {
  return FromYaml<core::v1::PersistentVolume>(fmt::format(
      "{{metadata: {{name: v, finalizers: [kubernetes.io/pv-protection], {}}}, spec: {{{}}}, status: {{phase: {}}}}}",
      metadata, spec, phase));
}

TEST(VolumesPlanTest, AClaimTakesItsNextStep) {
  constexpr char kCompleted[] = "annotations: {pv.kubernetes.io/bind-completed: 'yes'}";
  constexpr char kOurs[] = "claimRef: {namespace: ns, name: c, uid: u}";
  constexpr char kTheirs[] = "claimRef: {namespace: ns, name: c, uid: other}";
  constexpr char kMarked[] = "annotations: {volume.kubernetes.io/storage-provisioner: node.skiff/volumes}";
  struct Case {
    core::v1::PersistentVolumeClaim claim;
    std::optional<core::v1::PersistentVolume> volume;
    const char* gist;
  };
  const Case cases[] = {
      {TestClaim("", ""), TestVolume("", "Available"), "update persistentvolumes v"},
      {TestClaim("", ""), TestVolume(kOurs, "Available"), "update persistentvolumes/status v"},
      {TestClaim("", ""), TestVolume(kOurs, "Bound"), "update persistentvolumeclaims c"},
      {TestClaim(kCompleted, "volumeName: v"), TestVolume(kOurs, "Bound"), "Bound"},
      {TestClaim(kCompleted, "volumeName: v", "phase: Bound, capacity: {storage: 2Gi}"), TestVolume(kOurs, "Bound"),
       ""},
      {TestClaim(kCompleted, "volumeName: v", "phase: Bound"), TestVolume(kTheirs, "Bound"), "Lost"},
      {TestClaim(kCompleted, "volumeName: v", "phase: Bound"), std::nullopt, "Lost"},
      {TestClaim("", "volumeName: v"), TestVolume("capacity: {storage: 1Gi}", "Available"), "VolumeMismatch"},
      {TestClaim("", "volumeName: v"), TestVolume(kTheirs, "Released"), "FailedBinding"},
      {TestClaim("", "storageClassName: ''"), std::nullopt, "FailedBinding"},
      {TestClaim("", "storageClassName: s"), std::nullopt, "update persistentvolumeclaims c"},
      {TestClaim(kMarked, "storageClassName: s"), std::nullopt, "create persistentvolumes"},
      {TestClaim(kMarked, "storageClassName: s, selector: {matchLabels: {a: b}}"), std::nullopt, "ProvisioningFailed"},
  };
  const auto storage_class = FromYaml<storage::v1::StorageClass>("provisioner: node.skiff/volumes");
  for (const Case& each : cases) {
    const Plan plan = PlanClaim({each.claim, each.volume ? &*each.volume : nullptr, storage_class, "s"}, kNoon);
    EXPECT_EQ(GistOf<core::v1::PersistentVolumeClaim>(plan), each.gist) << "case " << &each - cases;
  }
}

TEST(VolumesPlanTest, AVolumeWhoseClaimIsGoneFollowsItsPolicy) {
  constexpr char kBySkiff[] = "annotations: {pv.kubernetes.io/provisioned-by: node.skiff/volumes}";
  struct Case {
    const char* policy_and_source;
    const char* phase;
    const char* metadata;
    const char* gist;
  };
  const Case cases[] = {
      {"Delete", "Bound", kBySkiff, "Released"},
      {"Delete", "Released", kBySkiff, "delete persistentvolumes v"},
      {"Retain", "Released", kBySkiff, ""},
      {"Delete", "Released", "annotations: {pv.kubernetes.io/provisioned-by: example.com/disks}", ""},
      {"Delete, hostPath: {path: /data}", "Released", "", "Failed"},
      {"Delete, hostPath: {path: /tmp/data}", "Released", "", "delete persistentvolumes v"},
      {"Recycle, hostPath: {path: /data}", "Released", "", "update persistentvolumes v"},
      {"Recycle, local: {path: /data}", "Released", "", "Failed"},
  };
  for (const Case& each : cases) {
    const std::string spec =
        fmt::format("claimRef: {{name: c, uid: u}}, persistentVolumeReclaimPolicy: {}", each.policy_and_source);
    const Plan plan = PlanVolume(TestVolume(spec, each.phase, each.metadata), nullptr, kNoon);
    EXPECT_EQ(GistOf<core::v1::PersistentVolume>(plan), each.gist) << "case " << &each - cases;
  }
}

}  // namespace
}  // namespace skiff::controllers::volumes
