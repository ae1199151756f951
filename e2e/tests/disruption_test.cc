// The status of PodDisruptionBudgets, in a whole cluster.

#include "api/conditions.h"
#include "e2e/tests/testing/budgets.h"
#include "e2e/tests/testing/matchers.h"
#include "e2e/tests/testing/workloads.h"

namespace skiff::e2e {
namespace {

class DisruptionTest : public ::testing::Test {
 protected:
  std::string Standing() {
    cluster_.controls().Settle().value();
    const auto status = budgets_.Get("web")->status();
    return fmt::format("{} of {} healthy, {} needed, {} allowed: {}", status.current_healthy(), status.expected_pods(),
                       status.desired_healthy(), status.disruptions_allowed(), status.conditions(0).reason());
  }

  void CreatePodOf(const client::Response& owner) {
    cluster_
        .Apply(
            fmt::format("{{apiVersion: v1, kind: Pod, metadata: {{name: a, labels: {{app: web}}, ownerReferences: [{{"
                        "apiVersion: {}, kind: {}, name: web, uid: '{}', controller: true}}]}}, "
                        "spec: {{containers: [{{name: app, image: app}}]}}}}",
                        owner.type.api_version, owner.type.kind, api::MetaView(*owner.object).uid()))
        .value();
  }

  harness::Cluster cluster_;
  client::Typed<policy::v1::PodDisruptionBudget> budgets_ = cluster_.Objects<policy::v1::PodDisruptionBudget>();
};

TEST_F(DisruptionTest, InARolloutTheDeploymentsScaleCountsAndNotItsReplicaSets) {
  ApplyReplicas(cluster_, "Deployment", "web", 4);
  ApplyBudget(cluster_, "web", "minAvailable: 50%");
  EXPECT_EQ(Standing(), "4 of 4 healthy, 2 needed, 2 allowed: SufficientPods");
  SetImage(cluster_, "web", "app:2-never-ready").value();
  EXPECT_EQ(Standing(), "3 of 4 healthy, 2 needed, 1 allowed: SufficientPods");
  cluster_.controls().Pause("deployment").value();
  cluster_.deployments().Scale("web", 9).value();
  EXPECT_EQ(Standing(), "3 of 9 healthy, 5 needed, 0 allowed: InsufficientPods");
}

TEST_F(DisruptionTest, ACustomOwnerCountsByItsScale) {
  cluster_
      .Apply(
          R"({apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: herds.example.com},
        spec: {group: example.com, scope: Namespaced, names: {kind: Herd, plural: herds}, versions: [{
          name: v1, served: true, storage: true,
          schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}},
          subresources: {scale: {specReplicasPath: .spec.size, statusReplicasPath: .status.size}}}]}})")
      .value();
  const std::string herd = "{apiVersion: example.com/v1, kind: Herd, metadata: {name: web}, spec: {size: ";
  CreatePodOf(cluster_.Apply(herd + "3}}").value());
  ApplyBudget(cluster_, "web", "maxUnavailable: 1");
  EXPECT_EQ(Standing(), "1 of 3 healthy, 2 needed, 0 allowed: InsufficientPods");
  cluster_.Apply(herd + "1}}").value();
  EXPECT_EQ(Standing(), "1 of 1 healthy, 0 needed, 1 allowed: SufficientPods");
}

TEST_F(DisruptionTest, AnOwnerWithoutAScaleAllowsNothingUnlessTheBudgetIsACount) {
  CreatePodOf(cluster_.Apply("{apiVersion: v1, kind: ConfigMap, metadata: {name: web}}").value());
  ApplyBudget(cluster_, "web", "minAvailable: 0");
  EXPECT_EQ(Standing(), "1 of 1 healthy, 0 needed, 1 allowed: SufficientPods");
  ApplyBudget(cluster_, "web", "maxUnavailable: 1");
  EXPECT_THAT(Standing(), HasSubstr("0 allowed: SyncFailed"));
  EXPECT_TRUE(EvictPod(cluster_, "a").Is(Reason::kTooManyRequests));
}

TEST_F(DisruptionTest, APodThatTakesAnEvictedOnesNameCountsAtOnce) {
  ApplyReplicas(cluster_, "StatefulSet", "web", 2);
  ApplyBudget(cluster_, "web", "maxUnavailable: 1");
  const std::string before = Standing();
  cluster_.controls().Pause("disruption").value();
  EvictPod(cluster_, "web-1").value();
  cluster_.controls().Settle().value();
  cluster_.controls().Resume("disruption").value();
  EXPECT_EQ(Standing(), before);
}

TEST_F(DisruptionTest, AnEvictionThatNeverEndsIsForgottenAfterTwoMinutes) {
  ApplyReplicas(cluster_, "StatefulSet", "web", 2);
  ApplyBudget(cluster_, "web", "minAvailable: 1");
  cluster_.controls().Settle().value();
  policy::v1::PodDisruptionBudget budget = budgets_.Get("web").value();
  (*budget.mutable_status()->mutable_disrupted_pods())["web-0"] = api::Timestamp(cluster_.clock().Now());
  budgets_.UpdateStatus(budget).value();
  core::v1::Pod pod = cluster_.pods().Get("web-0").value();
  api::SetCondition(*pod.mutable_status()->mutable_conditions(), {"DisruptionTarget", "True"}, cluster_.clock().Now());
  cluster_.pods().UpdateStatus(pod).value();
  const auto marked = [&] {
    return api::Holds(cluster_.pods().Get("web-0")->status().conditions(), "DisruptionTarget");
  };

  cluster_.controls().Advance(119s).value();
  EXPECT_EQ(Standing(), "1 of 2 healthy, 1 needed, 0 allowed: InsufficientPods");
  EXPECT_TRUE(marked());
  cluster_.controls().Advance(1s).value();
  EXPECT_EQ(Standing(), "2 of 2 healthy, 1 needed, 1 allowed: SufficientPods");
  EXPECT_FALSE(marked());
}

TEST_F(DisruptionTest, AnEmptySelectorTakesEveryPodAndAMissingOneNone) {
  ApplyReplicas(cluster_, "ReplicationController", "other", 3);
  ApplyBudget(cluster_, "web", "maxUnavailable: 1");
  EXPECT_THAT(Standing(), HasSubstr("0 of 0 healthy"));
  budgets_.Patch("web", R"({"spec": {"selector": {"matchLabels": null}}})", client::BodyFormat::kMergePatch).value();
  EXPECT_EQ(Standing(), "3 of 3 healthy, 2 needed, 1 allowed: SufficientPods");
  budgets_.Patch("web", R"({"spec": {"selector": null}})", client::BodyFormat::kMergePatch).value();
  EXPECT_THAT(Standing(), HasSubstr("0 of 0 healthy"));
}

}  // namespace
}  // namespace skiff::e2e
