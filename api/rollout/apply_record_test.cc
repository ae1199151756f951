#include "api/rollout/apply_record.h"

#include "api/testing/owned_object.h"
#include "proto/apps/v1/deployment.pb.h"

namespace skiff::api {
namespace {

using ::testing::ElementsAre;

class ApplyRecord : public ::testing::Test {
 protected:
  static std::string Manifest(std::string_view container, int replicas = 1) {
    return fmt::format(
        "{{metadata: {{annotations: {{cause: {0}}}}}, spec: {{replicas: {1},"
        " template: {{spec: {{containers: [{{name: {0}}}]}}}}}}}}",
        container, replicas);
  }

  void ApplyOnClient(const std::string& manifest) {
    Json patch = Flow(manifest);
    patch.at("metadata").at("annotations").as_object()[kLastAppliedKey] = SortedJsonText(Flow(manifest));
    web_.Patch(std::string(kClientSideApplier), patch);
  }

  std::string Record() const { return MakeApplyRecord(MetaView(web_.bytes).Decode()); }

  void UndoTo(std::string_view container, const std::string& record) {
    Json patch = Flow(Manifest(container));
    patch.at("spec").as_object().erase("replicas");
    web_.Patch("undo", patch);
    meta::v1::ObjectMeta metadata = MetaView(web_.bytes).Decode();
    RestoreApplyRecord(record, {"cause"}, Time(std::chrono::hours(1)), metadata).value();
    web_.bytes = WithMetadata(web_.bytes, metadata);
  }

  OwnedObject web_{ResourceOf<apps::v1::Deployment>()};
};

TEST_F(ApplyRecord, ThereIsNoneUnlessSomeoneApplies) {
  web_.Patch("creator", Flow(Manifest("foo")));
  EXPECT_EQ(Record(), "");
}

TEST_F(ApplyRecord, IgnoresWhatIsNotTheRevisions) {
  web_.Apply("ann", Manifest("foo")).value();
  const std::string record = Record();
  web_.Apply("ann", Manifest("foo", 2)).value();
  web_.Patch("controller", Flow("{metadata: {annotations: {deployment.kubernetes.io/revision: '1'}}}"), "status");
  EXPECT_EQ(Record(), record);
}

TEST_F(ApplyRecord, GivesFieldsBackToTheirOwners) {
  web_.Apply("ann", Manifest("foo")).value();
  const std::vector<std::string> owners = web_.Owners();
  const std::string record = Record();
  web_.Apply("ann", Manifest("bar")).value();
  UndoTo("foo", record);
  EXPECT_EQ(web_.Owners(), owners);
  web_.Apply("ann", Manifest("bar")).value();
  EXPECT_EQ(web_.At("spec.template.spec.containers"), Flow("[{name: bar, resources: {}}]"));
}

TEST_F(ApplyRecord, RestoresOnlyTheRevisionsPartOfLastApplied) {
  ApplyOnClient(Manifest("foo"));
  const std::string record = Record();
  ApplyOnClient(Manifest("bar", 5));
  UndoTo("foo", record);
  EXPECT_EQ(*ParseJson(web_.At("metadata.annotations").at(kLastAppliedKey).as_string()), Flow(Manifest("foo", 5)));
}

TEST_F(ApplyRecord, FollowsKubectlFromTheClientToTheServer) {
  ApplyOnClient(Manifest("foo"));
  const std::string record = Record();
  web_.bytes.clear();
  web_.Apply("kubectl", Manifest("bar")).value();
  UndoTo("foo", record);
  EXPECT_THAT(web_.Owners(), ElementsAre(::testing::StartsWith("kubectl .")));
}

TEST_F(ApplyRecord, ADamagedOneChangesNothing) {
  ApplyOnClient(Manifest("foo"));
  const std::string record = Record();
  meta::v1::ObjectMeta metadata = MetaView(web_.bytes).Decode();
  for (const std::string& damaged : {std::string("junk"), "2" + record.substr(1), record.substr(0, 22)}) {
    EXPECT_THAT(RestoreApplyRecord(damaged, {}, Time(), metadata), FailsSaying(Reason::kBadRequest, "damaged"));
  }
  EXPECT_EQ(WithMetadata(web_.bytes, metadata), web_.bytes);
}

}  // namespace
}  // namespace skiff::api
