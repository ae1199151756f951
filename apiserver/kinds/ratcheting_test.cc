#include "apiserver/registry/keys.h"
#include "apiserver/testing/served_kinds.h"

namespace skiff::apiserver {
namespace {

// Objects as a release that checked less stored them.
class StoredWithFaults : public ServedKinds {
 protected:
  StoredWithFaults() : ServedKinds("10.96.0.0/16", {"ServiceAccount"}) {}

  // Its name is "old", and its UID its kind.
  void Store(const api::ResourceId& id, std::string_view fields) {
    const api::Resource& resource = registry_.catalog().Find(id)->resource;
    const std::string yaml = fmt::format("{{metadata: {{name: old, namespace: '{}', uid: {}}}, {}}}",
                                         resource.namespaced ? "default" : "", resource.type.kind, fields);
    store_
        ->Write({.key = KeyOf(resource, resource.namespaced ? "default" : "", "old"),
                 .value = api::FromYamlText(resource.type, yaml).value()})
        .value();
  }

  static std::string OwnedBy(std::string_view kind, std::string_view uid) {
    return fmt::format(
        "metadata: {{name: new, ownerReferences: [{{apiVersion: apps/v1, kind: {}, name: old, uid: {}, controller: "
        "true}}]}}",
        kind, uid);
  }

  static std::string WorkloadSpec(std::string_view pod) {
    return fmt::format(
        "spec: {{selector: {{matchLabels: {{a: b}}}}, template: {{metadata: {{labels: {{a: b}}}}, spec: {}}}}}", pod);
  }

  static constexpr std::string_view kFaultyPod =
      "{containers: [{name: app, image: a}], hostnameOverride: host, dnsConfig: {searches: [A]}, "
      "resources: {limits: {cpu: 1}}, volumes: [{name: disk, cephfs: {}}]}";
  static constexpr char kRelabel[] = R"({"metadata": {"labels": {"c": "d"}}})";
};

TEST_F(StoredWithFaults, AnUpdateIsRefusedOnlyForTheFaultsThatItBrings) {
  Store({"apps", "v1", "deployments"}, WorkloadSpec(kFaultyPod));
  const auto search = [&](std::string_view list) {
    return Verdict(Patch("apps/v1 deployments old", R"({"spec": {"template": {"spec": {"dnsConfig": {"searches": )" +
                                                        std::string(list) + "}}}}}"));
  };
  EXPECT_EQ(At(Patch("apps/v1 deployments old", kRelabel), "spec.template.spec.hostnameOverride"), R"("host")");
  EXPECT_EQ(Verdict(Patch("apps/v1 deployments old scale", R"({"spec": {"replicas": 3}})")), "ok");
  EXPECT_EQ(search(R"(["B"])"), "spec.template.spec.dnsConfig.searches[0]=Invalid");
  EXPECT_EQ(search(R"(["A", "A"])"), "spec.template.spec.dnsConfig.searches[1]=Invalid");
  EXPECT_EQ(search(R"(["moved", "A"])"), "ok");
  EXPECT_EQ(search(R"(["mended"])"), "ok");
  EXPECT_EQ(search(R"(["A"])"), "spec.template.spec.dnsConfig.searches[0]=Invalid");
  EXPECT_EQ(Verdict(Delete("apps/v1 deployments old")), "ok");
}

TEST_F(StoredWithFaults, NewDefaultsDoNotCountAsChangesToWhatIsImmutable) {
  Store({"", "v1", "pods"}, fmt::format("spec: {}", kFaultyPod));
  Store({"", "v1", "persistentvolumes"}, "spec: {accessModes: [ReadWriteOnce], capacity: {storage: 0}, rbd: {}}");
  Store({"", "v1", "persistentvolumeclaims"},
        "spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1}}, dataSource: {kind: A, name: a}}");
  for (const char* path : {"v1 pods old", "v1 persistentvolumes old", "v1 persistentvolumeclaims old"}) {
    EXPECT_EQ(Verdict(Patch(path, kRelabel)), "ok") << path;
    EXPECT_EQ(Verdict(Delete(path)), "ok") << path;
  }
}

TEST_F(StoredWithFaults, WhatIsMadeFromAStoredTemplateKeepsItsFaultsAndFields) {
  Store({"apps", "v1", "deployments"}, WorkloadSpec(kFaultyPod));
  Store({"apps", "v1", "replicasets"}, WorkloadSpec(kFaultyPod));
  dry_run_ = true;
  const auto set = Create("apps/v1 replicasets",
                          fmt::format("{{{}, {}}}", OwnedBy("Deployment", "Deployment"), WorkloadSpec(kFaultyPod)));
  EXPECT_EQ(At(set, "spec.template.spec.hostnameOverride"), R"("host")");

  const auto pod = [&](std::string_view uid, std::string_view spec) {
    return Verdict(Create("v1 pods", fmt::format("{{{}, spec: {}}}", OwnedBy("ReplicaSet", uid), spec)));
  };
  EXPECT_EQ(pod("ReplicaSet", kFaultyPod), "ok");
  EXPECT_EQ(pod("another", kFaultyPod), "spec.dnsConfig.searches[0]=Invalid spec.volumes[0].cephfs.monitors=Required");
  EXPECT_EQ(pod("ReplicaSet", "{containers: [{name: app, image: a}], dnsConfig: {searches: [B]}}"),
            "spec.dnsConfig.searches[0]=Invalid");
}

TEST_F(StoredWithFaults, ASecondDefaultPriorityClassStaysWritable) {
  Create("scheduling.k8s.io/v1 priorityclasses", "{metadata: {name: a}, value: 1, globalDefault: true}").value();
  Store({"scheduling.k8s.io", "v1", "priorityclasses"}, "value: 2, globalDefault: true");
  EXPECT_EQ(Verdict(Patch("scheduling.k8s.io/v1 priorityclasses old", kRelabel)), "ok");
}

TEST_F(StoredWithFaults, ADisabledFieldThatIsNotInUseIsDroppedWithAWarning) {
  Store({"apps", "v1", "deployments"}, WorkloadSpec("{containers: [{name: app, image: a}]}"));
  const auto patched =
      Patch("apps/v1 deployments old", R"({"spec": {"template": {"spec": {"hostnameOverride": "a"}}}})");
  EXPECT_EQ(At(patched, "spec.template.spec.hostnameOverride"), "absent");
  EXPECT_TRUE(Contains(warnings_,
                       "spec.template.spec.hostnameOverride is dropped, as on Kubernetes 1.34, where the feature gate "
                       "HostnameOverride is off"));
}

}  // namespace
}  // namespace skiff::apiserver
