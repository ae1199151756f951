#include <gmock/gmock.h>

#include "apiserver/testing/served_kinds.h"

namespace skiff::apiserver {
namespace {

using ::testing::HasSubstr;

class BuiltinPlugins : public ServedKinds {
 protected:
  // A dry run. The arguments are further YAML for the spec, for its one container and for the metadata.
  Result<api::Json> TryPod(std::string_view spec, std::string_view container = "", std::string_view metadata = "") {
    return Try("v1 pods",
               fmt::format("{{metadata: {{name: web, {}}}, spec: {{containers: [{{name: app, image: a, {}}}], {}}}}}",
                           metadata, container, spec));
  }

  Result<api::Json> Try(std::string_view path, std::string body) {
    dry_run_ = true;
    Result<api::Json> answer = Create(path, std::move(body));
    dry_run_ = false;
    return answer;
  }

  static std::string ClaimOf(std::string_view size, std::string_view spec = "") {
    return fmt::format(
        "{{metadata: {{name: data}}, spec: {{accessModes: [ReadWriteOnce], resources: {{requests: {{storage: {}}}}}, "
        "{}}}}}",
        size, spec);
  }

  void Limit(std::string_view item) {
    Update("v1 limitranges range", fmt::format("{{metadata: {{name: range}}, spec: {{limits: [{{{}}}]}}}}", item))
        .value();
  }

  static constexpr char kClaims[] = "v1 persistentvolumeclaims";
};

TEST_F(BuiltinPlugins, APodGetsItsAccountsTokenAndPullSecrets) {
  EXPECT_THAT(At(TryPod(""), "spec.containers"), HasSubstr(R"(serviceaccount","name":"kube-api-access-)"));
  EXPECT_THAT(At(TryPod("serviceAccountName: shy"), "spec"), HasSubstr(R"(serviceaccount "shy" not found)"));
  Create("v1 serviceaccounts",
         "{metadata: {name: shy}, automountServiceAccountToken: false, imagePullSecrets: [{name: a}]}")
      .value();
  const Result<api::Json> pod = TryPod("serviceAccountName: shy");
  EXPECT_EQ(At(pod, "spec.volumes"), "absent");
  EXPECT_EQ(At(pod, "spec.imagePullSecrets"), R"([{"name":"a"}])");
  EXPECT_THAT(At(TryPod("serviceAccountName: shy, automountServiceAccountToken: true"), "spec.volumes"),
              HasSubstr("3607"));
  EXPECT_EQ(At(TryPod("volumes: [{name: own}]",
                      "volumeMounts: [{name: own, mountPath: /var/run/secrets/kubernetes.io/serviceaccount}]"),
               "spec.volumes"),
            R"([{"emptyDir":{},"name":"own"}])");
}

TEST_F(BuiltinPlugins, TheDefaultAccountIsNeverMissing) {
  const storage::RecordPtr account = store_->Get("serviceaccounts/default/default");
  store_->Write({account->key, account->revision}).value();
  EXPECT_EQ(At(TryPod(""), "spec.serviceAccountName"), R"("default")");
}

TEST_F(BuiltinPlugins, AMirrorPodRefersToNothingAndAnAccountMayListItsSecrets) {
  const std::string mirror = "annotations: {kubernetes.io/config.mirror: a}";
  const std::string from_secret = "envFrom: [{secretRef: {name: a}}]";
  EXPECT_EQ(At(TryPod("nodeName: a", "", mirror), "spec.serviceAccountName"), "absent");
  EXPECT_EQ(Verdict(TryPod("nodeName: a, serviceAccountName: default", "", mirror)), "Forbidden");
  EXPECT_EQ(Verdict(TryPod("nodeName: a", from_secret, mirror)), "Forbidden");

  Patch(
      "v1 serviceaccounts default",
      R"({"metadata": {"annotations": {"kubernetes.io/enforce-mountable-secrets": "true"}}, "secrets": [{"name": "a"}]})")
      .value();
  EXPECT_EQ(Verdict(TryPod("", from_secret)), "ok");
  EXPECT_EQ(Verdict(TryPod("volumes: [{name: b, secret: {secretName: b}}]")), "Forbidden");
  EXPECT_EQ(Verdict(TryPod("imagePullSecrets: [{name: a}]")), "Forbidden");
}

TEST_F(BuiltinPlugins, ALimitRangeFillsInContainersOfItsOwnNamespace) {
  Limit("type: Container, default: {cpu: 1, memory: 1Gi}");
  const Result<api::Json> pod = TryPod("initContainers: [{name: setup, image: a}]", "resources: {limits: {cpu: 2}}");
  EXPECT_THAT(At(pod, "spec.containers"), HasSubstr(R"("requests":{"cpu":"2","memory":"1Gi"})"));
  EXPECT_THAT(At(pod, "metadata.annotations"),
              HasSubstr("set: memory request for container app; memory limit for container app; "
                        "cpu, memory request for init container setup; cpu, memory limit for init container setup"));
  namespace_ = "kube-system";
  EXPECT_EQ(At(TryPod(""), "status.qosClass"), R"("BestEffort")");
}

TEST_F(BuiltinPlugins, ALimitRangeBoundsContainersPodsAndClaims) {
  const auto sized = [&](std::string_view request, std::string_view limit, std::string_view spec = "") {
    return Verdict(
        TryPod(spec, fmt::format("resources: {{requests: {{cpu: {}}}, limits: {{cpu: {}}}}}", request, limit)));
  };
  Limit("type: Container, min: {cpu: 100m}, max: {cpu: 1}, maxLimitRequestRatio: {cpu: 3}");
  EXPECT_EQ(sized("110m", "330m"), "ok");
  EXPECT_EQ(sized("110m", "331m"), "Forbidden");
  EXPECT_EQ(sized("99m", "100m"), "Forbidden");
  EXPECT_EQ(sized("1", "1001m"), "Forbidden");

  Limit("type: Pod, max: {cpu: 1}");
  EXPECT_THAT(At(TryPod(""), "spec"), HasSubstr("maximum cpu usage per Pod is 1, but no limit is specified"));
  EXPECT_EQ(sized("1", "1", "initContainers: [{name: a, image: a, resources: {limits: {cpu: 1}}}]"), "ok");
  EXPECT_EQ(
      sized("1", "1", "initContainers: [{name: a, image: a, restartPolicy: Always, resources: {limits: {cpu: 1}}}]"),
      "Forbidden");

  Create(kClaims, ClaimOf("3Gi")).value();
  Limit("type: PersistentVolumeClaim, min: {storage: 1Gi}, max: {storage: 2Gi}");
  Delete("v1 persistentvolumeclaims data").value();
  EXPECT_EQ(Verdict(Patch("v1 persistentvolumeclaims data", R"({"metadata": {"finalizers": null}})")), "ok");
  EXPECT_EQ(Verdict(Try(kClaims, ClaimOf("2Gi"))), "ok");
  for (const char* size : {"1023Mi", "2049Mi"}) EXPECT_EQ(Verdict(Try(kClaims, ClaimOf(size))), "Forbidden") << size;
}

TEST_F(BuiltinPlugins, ThereIsOneDefaultPriorityAndTheSystemsClassesStay) {
  const std::string classes = "scheduling.k8s.io/v1 priorityclasses";
  Create(classes, "{metadata: {name: usual}, value: 5, globalDefault: true}").value();
  EXPECT_EQ(At(TryPod(""), "spec.priority"), "5");
  EXPECT_EQ(Verdict(Create(classes, "{metadata: {name: other}, value: 6, globalDefault: true}")), "Forbidden");
  EXPECT_EQ(Verdict(Patch(classes + " usual", R"({"description": "a"})")), "ok");
  EXPECT_EQ(Verdict(Patch(classes + " system-node-critical", R"({"description": "a"})")), "ok");
  EXPECT_EQ(Verdict(Delete(classes + " system-node-critical")), "Forbidden");
  EXPECT_EQ(Verdict(Create(classes, "{metadata: {name: system-mine}, value: 1}")), "metadata.name=Forbidden");
  EXPECT_EQ(Verdict(Send(client::Verb::kDeleteCollection, classes)), "ok");
}

TEST_F(BuiltinPlugins, AClaimGetsTheDefaultClassAndGrowsOnlyIfThatAllows) {
  EXPECT_EQ(At(Try(kClaims, ClaimOf("1Gi", "storageClassName: ''")), "spec.storageClassName"), R"("")");
  const Result<api::Json> claim = Create(kClaims, ClaimOf("1Gi"));
  EXPECT_EQ(At(claim, "spec.storageClassName"), R"("standard")");
  EXPECT_EQ(At(claim, "metadata.finalizers"), R"(["kubernetes.io/pvc-protection"])");
  Patch("v1 persistentvolumeclaims data status", R"({"status": {"phase": "Bound"}})").value();
  const std::string grow = R"({"spec": {"resources": {"requests": {"storage": "2Gi"}}}})";
  EXPECT_EQ(Verdict(Patch("v1 persistentvolumeclaims data", grow)), "Forbidden");
  Patch("storage.k8s.io/v1 storageclasses standard", R"({"allowVolumeExpansion": true})").value();
  EXPECT_EQ(Verdict(Patch("v1 persistentvolumeclaims data", grow)), "ok");
}

TEST_F(BuiltinPlugins, TheStandardClassDisplacesNoDefault) {
  const std::string classes = "storage.k8s.io/v1 storageclasses";
  Delete(classes + " standard").value();
  Create(
      classes,
      "{metadata: {name: theirs, annotations: {storageclass.kubernetes.io/is-default-class: 'true'}}, provisioner: a}")
      .value();
  Bootstrap(registry_, "10.96.0.0/16").value();
  EXPECT_EQ(Verdict(Get(classes + " standard")), "ok");
  EXPECT_EQ(At(Try(kClaims, ClaimOf("1Gi")), "spec.storageClassName"), R"("theirs")");
}

TEST_F(BuiltinPlugins, AnIngressGetsTheDefaultClassUnlessItNamesOneTheOldWay) {
  Create("networking.k8s.io/v1 ingressclasses",
         "{metadata: {name: edge, annotations: {ingressclass.kubernetes.io/is-default-class: 'true'}}, spec: "
         "{controller: a/b}}")
      .value();
  const auto class_of = [&](const std::string& metadata) {
    return At(Try("networking.k8s.io/v1 ingresses", "{spec: {rules: [{}]}, metadata: {name: a, " + metadata + "}}"),
              "spec.ingressClassName");
  };
  EXPECT_EQ(class_of(""), R"("edge")");
  EXPECT_EQ(class_of("annotations: {kubernetes.io/ingress.class: other}"), "absent");
}

TEST_F(BuiltinPlugins, ARuntimeClassAddsItsOverheadAndPlacement) {
  EXPECT_EQ(Verdict(TryPod("runtimeClassName: box")), "Forbidden");
  Create("node.k8s.io/v1 runtimeclasses",
         "{metadata: {name: box}, handler: a, overhead: {podFixed: {memory: 64Mi}}, "
         "scheduling: {nodeSelector: {box: a}, tolerations: [{operator: Exists, effect: NoExecute}]}}")
      .value();
  const Result<api::Json> pod = TryPod("runtimeClassName: box, tolerations: [{key: own}]");
  EXPECT_EQ(At(pod, "spec.overhead"), R"({"memory":"64Mi"})");
  EXPECT_EQ(At(pod, "spec.nodeSelector"), R"({"box":"a"})");
  EXPECT_EQ(At(pod, "spec.tolerations"), R"([{"key":"own"},{"effect":"NoExecute","operator":"Exists"}])");
  for (const char* spec : {"runtimeClassName: box, nodeSelector: {box: b}", "runtimeClassName: box, overhead: {cpu: 1}",
                           "overhead: {cpu: 1}"})
    EXPECT_EQ(Verdict(TryPod(spec)), "Forbidden") << spec;
}

class WithoutNamespaceLifecycle : public ServedKinds {
 protected:
  WithoutNamespaceLifecycle() : ServedKinds("10.96.0.0/16", {"NamespaceLifecycle"}) {}
};

TEST_F(WithoutNamespaceLifecycle, ANamespaceCanStillBeEmptied) {
  Delete("v1 namespaces default").value();
  Delete("v1 serviceaccounts default").value();
  EXPECT_EQ(Verdict(Get("v1 serviceaccounts default")), "NotFound");
}

}  // namespace
}  // namespace skiff::apiserver
