#include <gmock/gmock.h>

#include "api/managed/managers.h"
#include "api/patch/patch.h"
#include "api/rollout/revisions.h"
#include "api/text/yaml.h"
#include "e2e/tests/testing/rollouts.h"
#include "proto/core/v1/service.pb.h"

namespace skiff::e2e {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

std::string AppliedWeb(std::string_view image, std::string_view more_spec = "") {
  return fmt::format(
      "{{apiVersion: apps/v1, kind: Deployment, metadata: {{name: web, annotations: {{kubernetes.io/change-cause: "
      "'{0}'}}}}, spec: {{selector: {{matchLabels: {{app: web}}}}, template: {{metadata: {{labels: {{app: web}}}}, "
      "spec: {{containers: [{{name: app, image: '{0}'}}]}}}}, {1}}}}}",
      image, more_spec);
}

// Sends what kubectl would for this manifest: the patch, with the manifest as last-applied. Returns the warnings.
template <typename T>
std::vector<std::string> PatchAsClientSideApply(harness::Cluster& cluster, std::string_view manifest,
                                                std::string_view patch) {
  api::JsonObject last_applied;
  last_applied["metadata"].emplace_object()["annotations"].emplace_object()[api::kLastAppliedKey] =
      api::JsonText(*api::ParseYaml(manifest));
  client::Request request = cluster.Objects<T>().About(client::Verb::kPatch, "web");
  request.format = client::BodyFormat::kStrategicPatch;
  request.body = api::JsonText(api::ApplyMergePatch(*api::ParseYaml(patch), last_applied));
  return cluster.client().Do(std::move(request))->warnings;
}

void ApplyTwoRevisions(harness::Cluster& cluster) {
  for (const char* image : {"app:1", "app:2"}) {
    ASSERT_TRUE(Ok(cluster.Apply(AppliedWeb(image))));
    ASSERT_TRUE(Ok(cluster.controls().Settle()));
  }
}

class UndoOfApplied : public ::testing::TestWithParam<UndoDesign> {};

TEST_P(UndoOfApplied, WarnsAndLeavesNoConflictOverTheTemplateOrItsAnnotations) {
  harness::Cluster cluster;
  ApplyTwoRevisions(cluster);
  EXPECT_THAT(UndoBy(GetParam(), cluster, RollbackRequestFor("web"))->warnings, ElementsAre(HasSubstr("next apply")));
  ASSERT_TRUE(Ok(cluster.controls().Settle()));
  EXPECT_EQ(ImageWantedBy(cluster, "web"), "app:1");
  EXPECT_THAT(cluster.Apply(AppliedWeb("app:2"))->warnings, ElementsAre());
}

INSTANTIATE_TEST_SUITE_P(Designs, UndoOfApplied, ::testing::ValuesIn(kUndoDesigns), UndoDesignName);

TEST(ApplyAids, ADamagedRecordIsReportedAndTheUndoStands) {
  harness::Cluster cluster;
  ApplyTwoRevisions(cluster);
  const std::vector<apps::v1::ReplicaSet> sets = *cluster.replica_sets().List();
  for (apps::v1::ReplicaSet set : sets) {
    (*set.mutable_metadata()->mutable_annotations())[api::kApplyRecordAnnotation] = "junk";
    ASSERT_TRUE(Ok(cluster.replica_sets().Update(set)));
  }
  EXPECT_THAT(PostRollback(cluster, RollbackRequestFor("web"))->warnings, ::testing::Contains(HasSubstr("damaged")));
  EXPECT_EQ(ImageWantedBy(cluster, "web"), "app:1");
}

TEST(ApplyAids, RemovingReplicasWarnsWithEitherKindOfApply) {
  harness::Cluster cluster;
  ASSERT_TRUE(Ok(cluster.Apply(AppliedWeb("app:1", "replicas: 3"))));
  EXPECT_THAT(cluster.Apply(AppliedWeb("app:1", "replicas: 1"))->warnings, ElementsAre());
  ASSERT_TRUE(Ok(cluster.Apply(AppliedWeb("app:1", "replicas: 3"))));
  EXPECT_THAT(cluster.Apply(AppliedWeb("app:1"))->warnings, ElementsAre(HasSubstr("drops from 3")));

  EXPECT_THAT(PatchAsClientSideApply<apps::v1::Deployment>(cluster, "spec: {replicas: 4}", "spec: {replicas: 4}"),
              ElementsAre());
  EXPECT_THAT(PatchAsClientSideApply<apps::v1::Deployment>(cluster, "spec: {}", "spec: {replicas: null}"),
              ElementsAre(HasSubstr("drops from 4")));
}

TEST(ApplyAids, APortLostToItsTwinWarnsOnlyWithTheFixes) {
  for (const bool fixes : {true, false}) {
    Options options = harness::Deterministic();
    options.fixes = fixes;
    harness::Cluster cluster(options);
    ASSERT_TRUE(Ok(cluster.Apply(
        "{apiVersion: v1, kind: Service, metadata: {name: web}, spec: {ports: [{port: 53, protocol: UDP}]}}")));
    const std::vector<std::string> warnings = PatchAsClientSideApply<core::v1::Service>(
        cluster, "spec: {ports: [{port: 53, protocol: UDP}, {port: 53}]}", "{}");
    if (fixes) {
      EXPECT_THAT(warnings, ElementsAre(HasSubstr(R"(spec.ports[port=53,protocol="TCP"])")));
    } else {
      EXPECT_THAT(warnings, ElementsAre());
    }
  }
}

}  // namespace
}  // namespace skiff::e2e
