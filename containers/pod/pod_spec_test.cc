#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <filesystem>
#include <string>

#include "base/file.h"
#include "containers/pod/container_config.h"
#include "containers/pod/environment.h"
#include "containers/pod/unsupported.h"
#include "containers/pod/volumes.h"
#include "containers/testing/objects.h"

namespace skiff::containers {
namespace {

using core::v1::Pod;
using ::testing::HasSubstr;

TEST(Environment, ExpandsAsKubernetesDoes) {
  EXPECT_EQ(ExpandVariables("$(A) $$(A) $$$(A) $(B) $A $( $", {{"A", "$(A)1"}}), "$(A)1 $(A) $$(A)1 $(B) $A $( $");
}

TEST(Environment, LaterSourcesOverrideEarlierOnes) {
  const Pod pod = FromYaml<Pod>(R"yaml(
metadata: {namespace: shop, labels: {tier: front}}
spec:
  containers:
  - name: app
    resources: {limits: {cpu: 1500m, memory: 1Gi}}
    envFrom:
    - {prefix: X_, configMapRef: {name: settings}}
    - {secretRef: {name: absent, optional: true}}
    env:
    - {name: X_b, value: "$(X_a)$(X_b)$(LATER)"}
    - {name: LATER, valueFrom: {fieldRef: {fieldPath: "metadata.labels['tier']"}}}
    - {name: CPUS, valueFrom: {resourceFieldRef: {resource: limits.cpu}}}
    - {name: MIB, valueFrom: {resourceFieldRef: {resource: limits.memory, divisor: 1Mi}}}
    - {name: SKIPPED, valueFrom: {secretKeyRef: {name: settings, key: absent, optional: true}}}
)yaml");
  const DataReader reader = ReaderOf({{"settings", {{"a", "1"}, {"b", "2"}}}});
  EXPECT_EQ(BuildEnvironment(pod, pod.spec().containers(0), reader, {}).value(),
            (KeyValues{{"X_a", "1"}, {"X_b", "12$(LATER)"}, {"LATER", "front"}, {"CPUS", "2"}, {"MIB", "1024"}}));
  EXPECT_EQ(BuildEnvironment(pod, pod.spec().containers(0), ReaderOf({}), {}).error().message,
            "configmap \"settings\" not found");

  const ServiceList services = {
      SharedFromYaml<core::v1::Service>("{metadata: {name: my-db, namespace: shop}, spec: {clusterIP: 10.96.0.9, "
                                        "ports: [{port: 5432, protocol: TCP}]}}")};
  const KeyValues linked = BuildEnvironment(pod, pod.spec().containers(0), reader, services).value();
  EXPECT_EQ(linked.at("MY_DB_SERVICE_HOST"), "10.96.0.9");
  EXPECT_EQ(linked.at("MY_DB_PORT"), "tcp://10.96.0.9:5432");
}

TEST(ContainerConfig, CommandAndArgsReplaceTheImagesAsOnKubernetes) {
  const auto line = [](std::string_view fields) {
    const Pod pod = FromYaml<Pod>(fmt::format("spec: {{containers: [{{name: app, {}}}]}}", fields));
    const LaunchPlan plan{api::ParseJson(R"({"Config": {"Entrypoint": ["entry"], "Cmd": ["cmd"]}})").value()};
    const Result<api::JsonObject> config = ContainerConfig(pod, pod.spec().containers(0), plan);
    return config.ok() ? api::JsonText(config->at("Entrypoint")) + api::JsonText(config->at("Cmd"))
                       : config.error().message;
  };
  EXPECT_EQ(line("image: i"), R"(["entry"]["cmd"])");
  EXPECT_EQ(line("args: [a]"), R"(["entry"]["a"])");
  EXPECT_EQ(line("command: [c]"), R"(["c"][])");
  EXPECT_EQ(line("command: [c, d], args: [a]"), R"(["c"]["d","a"])");
  EXPECT_THAT(line("securityContext: {runAsNonRoot: true}"), HasSubstr("would run as root"));
}

TEST(Volumes, FollowTheirObjects) {
  const TemporaryFolder folder = TemporaryFolder::Create().value();
  const Pod pod = FromYaml<Pod>(R"(
metadata: {labels: {b: "2", a: "1"}}
spec:
  volumes:
  - name: all
    projected:
      defaultMode: 256
      sources:
      - configMap: {name: settings}
      - downwardAPI: {items: [{path: pod/labels, fieldRef: {fieldPath: metadata.labels}}]}
)");
  const std::filesystem::path volume = folder.path() / "volumes/all";
  PrepareVolumes(pod, folder.path(), ReaderOf({{"settings", {{"old", "1"}, {"kept", "1"}}}})).value();
  PrepareVolumes(pod, folder.path(), ReaderOf({{"settings", {{"kept", "2"}}}})).value();
  EXPECT_EQ(ReadFile(volume / "kept").value(), "2");
  EXPECT_EQ(std::filesystem::status(volume / "kept").permissions(), std::filesystem::perms::owner_read);
  EXPECT_EQ(ReadFile(volume / "pod/labels").value(), "a=\"1\"\nb=\"2\"");
  EXPECT_FALSE(std::filesystem::exists(volume / "old"));
}

TEST(Volumes, OfTheTokenNeedNoAuthorityAndDrawNoWarning) {
  const TemporaryFolder folder = TemporaryFolder::Create().value();
  const Pod pod = FromYaml<Pod>(R"(
spec:
  volumes:
  - name: kube-api-access-abcde
    projected:
      sources:
      - serviceAccountToken: {path: token}
      - configMap: {name: kube-root-ca.crt, items: [{key: ca.crt, path: ca.crt}]}
)");
  EXPECT_TRUE(PrepareVolumes(pod, folder.path(), ReaderOf({})).ok());
  PrepareVolumes(pod, folder.path(), ReaderOf({{"kube-root-ca.crt", {{"ca.crt", "pem"}}}})).value();
  EXPECT_EQ(ReadFile(folder.path() / "volumes/kube-api-access-abcde/ca.crt").value(), "pem");
  EXPECT_THAT(UnsupportedFields(pod), ::testing::IsEmpty());
}

TEST(Volumes, NothingLeadsOutOfThem) {
  const TemporaryFolder folder = TemporaryFolder::Create().value();
  const Pod pod = FromYaml<Pod>(R"yaml(
spec:
  volumes: [{name: scratch, emptyDir: {}}]
  containers: [{name: app, volumeMounts: [{name: scratch, mountPath: /data, subPathExpr: "$(PART)"}]}]
)yaml");
  PrepareVolumes(pod, folder.path(), ReaderOf({})).value();
  std::filesystem::create_symlink(folder.path(), folder.path() / "volumes/scratch/link");
  const auto resolve = [&](const char* part) {
    return ResolveMounts(pod, pod.spec().containers(0), folder.path(), {{"PART", part}});
  };
  EXPECT_TRUE(std::filesystem::is_directory(resolve("a/b")->front().source));
  for (const char* part : {"..", "link", "link/new"}) EXPECT_FALSE(resolve(part).ok()) << part;

  EXPECT_FALSE(PrepareVolumes(FromYaml<Pod>("spec: {volumes: [{name: v, secret: {secretName: s}}]}"), folder.path(),
                              ReaderOf({{"s", {{"../key", ""}}}}))
                   .ok());
}

TEST(UnsupportedFields, NamesEachByItsPath) {
  const Pod pod = FromYaml<Pod>(R"(
spec:
  runtimeClassName: gvisor
  hostname: honoured
  volumes: [{name: data, nfs: {server: s, path: /}}]
  containers: [{name: app, resources: {limits: {cpu: 1, example.com/gpu: 1}}, securityContext: {procMount: Unmasked}}]
)");
  using ::testing::StartsWith;
  EXPECT_THAT(UnsupportedFields(pod),
              ::testing::ElementsAre(StartsWith("spec.runtimeClassName "), StartsWith("spec.volumes{data}.nfs "),
                                     StartsWith("spec.containers{app}.securityContext.procMount "),
                                     StartsWith("spec.containers{app}.resources.limits.example.com/gpu ")));
}

}  // namespace
}  // namespace skiff::containers
