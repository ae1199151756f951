#include <gmock/gmock.h>

#include "apiserver/testing/served_kinds.h"

namespace skiff::apiserver {
namespace {

using Creation = ServedKinds;

TEST_F(Creation, SaysWhenTheNameIsHeldByAnObjectThatIsBeingDeleted) {
  const std::string held = "metadata: {name: a, finalizers: [example.test/hold]}";
  Create("v1 configmaps", held).value();
  EXPECT_EQ(Create("v1 configmaps", held).error().message, R"(configmaps "a" already exists)");
  Delete("v1 configmaps a").value();
  EXPECT_EQ(Create("v1 configmaps", held).error().message, R"(object is being deleted: configmaps "a" already exists)");
}

TEST_F(Creation, StoresARepeatedOwnerOnce) {
  const Result<api::Json> created = Create("v1 configmaps", R"(metadata: {name: a, ownerReferences: [
      &owner {apiVersion: v1, kind: Pod, name: p, uid: u, controller: true}, *owner,
      {apiVersion: v1, kind: Pod, name: p, uid: u}]})");
  EXPECT_EQ(api::ArrayAt(created.value(), "metadata.ownerReferences").size(), 2U);
  EXPECT_THAT(warnings_, ::testing::ElementsAre(::testing::HasSubstr("ownerReferences")));
}

TEST_F(Creation, TakesAFineTimeOnlyWithSixDecimals) {
  dry_run_ = true;
  for (const std::string_view fraction : {"", ".250", ".250000", ".250000001"}) {
    const std::string lease =
        fmt::format("{{metadata: {{name: a}}, spec: {{renewTime: '2031-05-06T07:08:09{}+02:00'}}}}", fraction);
    EXPECT_EQ(Verdict(Create("coordination.k8s.io/v1 leases", lease)), fraction == ".250000" ? "ok" : "BadRequest");
  }
}

TEST_F(Creation, TellsAnEmptyListOfScalingPoliciesFromAnAbsentOne) {
  EXPECT_EQ(Verdict(Create("autoscaling/v2 horizontalpodautoscalers", R"({metadata: {name: a}, spec: {maxReplicas: 2,
      scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: a}, behavior: {scaleUp: {}, scaleDown: {policies: []}}}})")),
            "spec.behavior.scaleDown.policies=Required");
}

}  // namespace
}  // namespace skiff::apiserver
