// StatefulSets and DaemonSets, through a whole cluster.

#include "e2e/tests/testing/sets.h"

#include <gmock/gmock.h>

#include "e2e/tests/testing/rollouts.h"
#include "proto/rbac/v1/rbac.pb.h"

namespace skiff::e2e {
namespace {

using namespace std::chrono_literals;
using apps::v1::DaemonSet;
using apps::v1::StatefulSet;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Pair;
using ::testing::SizeIs;

class SetsTest : public ::testing::Test {
 protected:
  void Settle() { cluster_.controls().Settle().value(); }

  template <typename T>
  void Create(const T& object) {
    cluster_.Objects<T>().Create(object).value();
    Settle();
  }

  template <typename T>
  void Patch(const std::string& patch, const std::string& name = "web") {
    cluster_.Objects<T>().Patch(name, patch).value();
    Settle();
  }

  template <typename T>
  std::vector<std::string> Names() {
    std::vector<std::string> names;
    for (const T& object : cluster_.Objects<T>().List().value()) names.push_back(object.metadata().name());
    return names;
  }

  template <typename Set>
  void MissDeadlineAcrossARestart() {
    auto web = WebSet<Set>();
    web.mutable_spec()->set_revision_history_limit(0);
    (*web.mutable_metadata()->mutable_annotations())["rollout.skiff/auto-rollback"] = "true";
    (*web.mutable_metadata()->mutable_annotations())["rollout.skiff/progress-deadline"] = "5m";
    Create(web);
    Patch<Set>(ImagePatch("app:2-never-ready"));
    cluster_.controls().Advance(4min).value();
    EXPECT_THAT(Names<apps::v1::ControllerRevision>(), SizeIs(2));
    cluster_.RestartControllers();
    cluster_.controls().Advance(2min).value();
    EXPECT_THAT(Names<apps::v1::ControllerRevision>(), SizeIs(1));
  }

  harness::Cluster cluster_;
};

TEST_F(SetsTest, ClaimsGoWithThePodsThatAreScaledAwayAndThenWithTheSet) {
  auto web = WebSet<StatefulSet>();
  *web.mutable_spec()->add_volume_claim_templates() = ClaimTemplateOf("data");
  web.mutable_spec()->mutable_persistent_volume_claim_retention_policy()->set_when_scaled("Delete");
  Create(web);
  EXPECT_THAT(Names<core::v1::PersistentVolumeClaim>(), ElementsAre("data-web-0", "data-web-1", "data-web-2"));
  Patch<StatefulSet>(R"({"spec":{"replicas":1,"persistentVolumeClaimRetentionPolicy":{"whenDeleted":"Delete"}}})");
  EXPECT_THAT(Names<core::v1::PersistentVolumeClaim>(), ElementsAre("data-web-0"));
  cluster_.Objects<StatefulSet>().Delete("web").value();
  Settle();
  EXPECT_THAT(Names<core::v1::PersistentVolumeClaim>(), IsEmpty());
}

TEST_F(SetsTest, AStatefulSetWaitsForAStrangerWithOneOfItsNamesAndAdoptsNoOtherName) {
  core::v1::Pod stranger;
  *stranger.mutable_spec() = WebSet<StatefulSet>().spec().template_().spec();
  stranger.mutable_metadata()->set_name("web-1");
  Create(stranger);
  stranger.mutable_metadata()->set_name("web-debug");
  (*stranger.mutable_metadata()->mutable_labels())["app"] = "web";
  Create(stranger);
  Create(WebSet<StatefulSet>());
  EXPECT_THAT(Names<core::v1::Pod>(), ElementsAre("web-0", "web-1", "web-debug"));
  EXPECT_THAT(EventMessages(cluster_, "FailedCreate"), ElementsAre(HasSubstr("web-1")));
  cluster_.pods().Delete("web-1").value();
  Settle();
  EXPECT_EQ(cluster_.Objects<StatefulSet>().Get("web")->status().ready_replicas(), 3);
  EXPECT_THAT(cluster_.pods().Get("web-debug")->metadata().owner_references(), IsEmpty());
}

TEST_F(SetsTest, AStatefulSetThatNeverWorkedIsFreedByAMendedTemplate) {
  Create(WebSet<StatefulSet>("app:1-image-pull"));
  Patch<StatefulSet>(ImagePatch("app:2"));
  EXPECT_THAT(ServingImages(cluster_), ElementsAre(Pair("app:2", 3)));
  EXPECT_THAT(EventMessages(cluster_, "DiffersFromKubernetes"), ElementsAre(HasSubstr("web-0")));
}

TEST_F(SetsTest, AStatefulSetThatMissesItsDeadlineRollsBack) {
  MissDeadlineAcrossARestart<StatefulSet>();
  EXPECT_THAT(ServingImages(cluster_), ElementsAre(Pair("app:1", 3)));
  EXPECT_THAT(EventMessages(cluster_, "StatefulSetRollback"), ElementsAre(HasSubstr("to revision 1")));
}

TEST_F(SetsTest, ADaemonSetThatMissesItsDeadlineRollsBack) {
  MissDeadlineAcrossARestart<DaemonSet>();
  EXPECT_THAT(ServingImages(cluster_), ElementsAre(Pair("app:1", 1)));
  EXPECT_THAT(EventMessages(cluster_, "DaemonSetRollback"), ElementsAre(HasSubstr("to revision 1")));
}

TEST_F(SetsTest, ADaemonSetFollowsTheTaintsOfItsNode) {
  Create(WebSet<DaemonSet>());
  Patch<core::v1::Node>(R"({"spec":{"taints":[{"key":"repair","effect":"NoSchedule"}]}})", "node-1");
  EXPECT_EQ(cluster_.Objects<DaemonSet>().Get("web")->status().number_misscheduled(), 1);
  Patch<core::v1::Node>(R"({"spec":{"taints":[{"key":"repair","effect":"NoExecute"}]}})", "node-1");
  EXPECT_THAT(Names<core::v1::Pod>(), IsEmpty());
  Patch<core::v1::Node>(R"({"spec":{"taints":null,"unschedulable":true}})", "node-1");
  EXPECT_THAT(ServingImages(cluster_), ElementsAre(Pair("app:1", 1)));
}

TEST_F(SetsTest, APodWhoseClaimCannotBeWrittenIsRetriedAfterAPause) {
  auto bindings = cluster_.Objects<rbac::v1::ClusterRoleBinding>("");
  auto binding = bindings.Get("system:controller:scheduler-controller").value();
  bindings.Delete(binding.metadata().name()).value();
  auto web = WebSet<StatefulSet>();
  *web.mutable_spec()->add_volume_claim_templates() = ClaimTemplateOf("data");
  Create(web);
  EXPECT_THAT(ServingImages(cluster_), IsEmpty());
  binding.mutable_metadata()->clear_resource_version();
  bindings.Create(binding).value();
  cluster_.controls().Advance(1s).value();
  EXPECT_THAT(ServingImages(cluster_), ElementsAre(Pair("app:1", 3)));
}

TEST_F(SetsTest, ARefusedPodIsReportedAndTriedAgain) {
  v1::Fault refusal;
  refusal.set_resource("pods");
  refusal.set_verb("create");
  refusal.set_effect("error");
  cluster_.controls().AddFault(refusal).value();
  Create(WebSet<DaemonSet>());
  EXPECT_THAT(EventMessages(cluster_, "FailedCreate"), SizeIs(1));
  EXPECT_EQ(cluster_.Objects<DaemonSet>().Get("web")->status().number_unavailable(), 1);
  cluster_.controls().ClearFaults().value();
  cluster_.controls().Advance(1s).value();
  EXPECT_THAT(Names<core::v1::Pod>(), SizeIs(1));
}

}  // namespace
}  // namespace skiff::e2e
