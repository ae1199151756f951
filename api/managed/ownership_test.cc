#include "api/managed/ownership.h"

#include "api/managed/field_walk.h"
#include "api/testing/owned_object.h"
#include "api/testing/random_values.h"
#include "proto/apps/v1/deployment.pb.h"
#include "proto/core/v1/config.pb.h"
#include "proto/core/v1/pod.pb.h"

namespace skiff::api {
namespace {

using ::testing::ElementsAre;

class Ownership : public ::testing::Test {
 protected:
  OwnedObject config_{ResourceOf<core::v1::ConfigMap>()};
  OwnedObject pod_{ResourceOf<core::v1::Pod>()};
  OwnedObject web_{ResourceOf<apps::v1::Deployment>()};
};

TEST_F(Ownership, AnUpdateTakesWhatItChangesAndNobodyKeepsWhatItRemoves) {
  config_.Patch("ann", Flow("{metadata: {name: a}, data: {p: a, q: a, r: a}}"));
  config_.Patch("bob", Flow("data: {p: b, q: a, r: null}"));
  EXPECT_THAT(config_.Owners(), ElementsAre("ann .data .data.q", "bob .data.p"));
  const std::string before = config_.bytes;
  config_.Patch("ann", Flow("data: {p: b}"));
  EXPECT_EQ(config_.bytes, before);
}

TEST_F(Ownership, ApplyingAgainChangesNotEvenATime) {
  config_.Apply("ann", "data: {p: a}").value();
  const std::string before = config_.bytes;
  config_.Apply("ann", "data: {p: a}").value();
  EXPECT_EQ(config_.bytes, before);
}

TEST_F(Ownership, ConflictsNameEachFieldAndOwnerUntilForced) {
  config_.Apply("ann", "data: {p: a, q: a}").value();
  config_.Patch("bob", Flow("data: {r: b}"));
  EXPECT_EQ(config_.Apply("cat", "data: {p: c}").error().message,
            R"(Apply failed with 1 conflict: conflict with "ann": .data.p)");
  EXPECT_EQ(config_.Apply("cat", "data: {p: c, r: c}").error().message,
            "Apply failed with 2 conflicts: conflicts with \"ann\":\n- .data.p\n"
            "conflicts with \"bob\" using v1:\n- .data.r");
  config_.Apply("cat", "data: {p: c, r: c}", true).value();
  EXPECT_THAT(config_.Owners(), ElementsAre("ann .data.q", "cat .data.p .data.r"));
}

TEST_F(Ownership, AZeroThatIsNotStoredStillConflicts) {
  web_.Patch("ann", Flow("spec: {paused: true}"));
  EXPECT_THAT(web_.Apply("bob", "spec: {paused: false}"), FailsSaying(Reason::kConflict, ".spec.paused"));
}

TEST_F(Ownership, ASharedFieldGoesWithItsLastOwner) {
  config_.Apply("ann", "{metadata: {name: a, labels: {l: a}}, data: {p: a}}").value();
  config_.Apply("bob", "data: {p: a}").value();
  config_.Apply("ann", "metadata: {name: a}").value();
  EXPECT_EQ(config_.At("data"), Flow("{p: a}"));
  config_.Apply("bob", "{}").value();
  EXPECT_EQ(config_.At(""), Flow("{apiVersion: v1, kind: ConfigMap, metadata: {name: a}}"));
}

TEST_F(Ownership, ListsKeepOthersElementsInPlace) {
  pod_.Apply("ann", "metadata: {finalizers: [a, b]}").value();
  pod_.Patch("bob", Flow("metadata: {finalizers: [a, x, b]}"));
  pod_.Apply("ann", "metadata: {finalizers: [new, a, b]}").value();
  EXPECT_EQ(pod_.At("metadata.finalizers"), Flow("[new, a, x, b]"));
  pod_.Apply("ann", "metadata: {finalizers: [b, last]}").value();
  EXPECT_EQ(pod_.At("metadata.finalizers"), Flow("[x, b, last]"));
}

TEST_F(Ownership, DuplicateKeysAreOwnedTogetherAndCannotBeApplied) {
  const std::string twice = "spec: {containers: [{name: c, env: [{name: E, value: a}, {name: E, value: b}]}]}";
  const std::string once = "spec: {containers: [{name: c, env: [{name: E}]}]}";
  EXPECT_THAT(
      pod_.Apply("ann", twice),
      FailsSaying(Reason::kBadRequest, R"(.spec.containers[name="c"].env: duplicate entries for key [name="E"])"));
  pod_.Patch("bob", Flow(twice));
  EXPECT_THAT(pod_.Apply("ann", once), FailsSaying(Reason::kConflict, R"(env[name="E"])"));
  pod_.Apply("ann", once, true).value();
  EXPECT_EQ(pod_.At("spec.containers").at(0).at("env"), Flow("[{name: E}]"));
}

TEST_F(Ownership, RefusesWhatCannotBeOwned) {
  EXPECT_THAT(pod_.Apply("ann", "spec: {colour: red}"), FailsSaying(Reason::kBadRequest, ".spec.colour: field not"));
  EXPECT_THAT(pod_.Apply("ann", "spec: {tolerations: [{a: 1}]}"), FailsSaying(Reason::kBadRequest, "tolerations[0].a"));
  EXPECT_THAT(pod_.Apply("ann", "metadata: {managedFields: []}"), FailsSaying(Reason::kBadRequest, "must be nil"));
}

TEST_F(Ownership, TheObjectAndItsStatusEachOwnTheirHalf) {
  web_.Apply("ann", "{spec: {replicas: 1}, status: {replicas: 1}}").value();
  web_.Apply("ann", "{spec: {replicas: 1}, status: {replicas: 2}}", false, "status").value();
  web_.Patch("hpa", Flow("spec: {replicas: 3}"), "scale");
  EXPECT_THAT(web_.Owners(), ElementsAre("ann .status.replicas", "hpa .spec.replicas"));
  EXPECT_THAT(web_.Apply("ann", "spec: {replicas: 1}"),
              FailsSaying(Reason::kConflict, R"("hpa" with subresource "scale" using apps/v1)"));
}

TEST_F(Ownership, ClearedEntriesStayClearedUntilAnApply) {
  for (const char* clearing : {"metadata: {managedFields: [{}]}", "metadata: {managedFields: []}"}) {
    config_.bytes.clear();
    config_.Patch("ann", Flow("data: {p: a}"));
    config_.Patch("ann", Flow("metadata: {managedFields: [{manager: nonsense}]}"));
    config_.Patch("ann", Flow("metadata: {managedFields: null}"));
    EXPECT_THAT(config_.Owners(), ElementsAre("ann .data .data.p"));
    config_.Patch("ann", Flow(clearing));
    config_.Patch("ann", Flow("data: {p: b}"));
    EXPECT_THAT(config_.Owners(), ElementsAre());
    EXPECT_THAT(config_.Apply("bob", "data: {p: c}"), FailsSaying(Reason::kConflict, "before-first-apply"));
  }
}

TEST_F(Ownership, TheOldestUpdatersAreMerged) {
  for (int writer = 0; writer < 12; ++writer) {
    config_.Patch(fmt::format("m{}", writer), Flow(fmt::format("data: {{k{}: a}}", writer)));
  }
  ASSERT_EQ(config_.Owners().size(), size_t{kMaxUpdateManagers});
  EXPECT_EQ(config_.Owners()[0], "ancient-changes .data .data.k0 .data.k1 .data.k2");
}

TEST_F(Ownership, KubectlTakesOverWhatItLastAppliedUnlessThatHasChanged) {
  Json created = Flow("{metadata: {annotations: {}}, data: {p: a, q: a}}");
  created.at("metadata").at("annotations").as_object()[kLastAppliedKey] =
      R"({"apiVersion":"v1","kind":"ConfigMap","data":{"p":"a","q":"a"}})";
  config_.Patch(std::string(kClientSideApplier), created);
  config_.Patch("editor", Flow("data: {q: edited}"));
  EXPECT_THAT(config_.Apply("other", "data: {p: b}"), FailsSaying(Reason::kConflict, ".data.p"));
  EXPECT_THAT(config_.Apply("kubectl", "data: {p: b, q: b}"), FailsSaying(Reason::kConflict, "1 conflict"));
  config_.Apply("kubectl", "data: {p: b}").value();
  EXPECT_EQ(config_.At("metadata.annotations").at(kLastAppliedKey),
            "{\"apiVersion\":\"v1\",\"data\":{\"p\":\"b\"},\"kind\":\"ConfigMap\"}\n");
}

TEST_F(Ownership, ACustomKindFollowsItsSchemaAndDeducesTheRest) {
  const auto ports = std::make_shared<Schema>(
      Schema{.kind = Schema::Kind::kList, .element = Schema::Any(), .keys = {{"port"}, {"protocol", "TCP"}}});
  const auto root = std::make_shared<Schema>(Schema{.kind = Schema::Kind::kObject});
  root->Add("ports", ports);
  root->Add("free", Schema::Any());
  Resource resource = {.type = TypeNamed("example.com/v1", "Widget")};
  resource.type.custom_schema = root;
  OwnedObject widget(resource);
  widget.Apply("ann", "{ports: [{port: 1}], free: {a: {b: [1]}}}").value();
  widget.Patch("bob", Flow("{metadata: {labels: {l: a}}, free: {a: {b: [1, 2]}}}"));
  EXPECT_THAT(widget.Owners(),
              ElementsAre(R"(ann .free.a .ports[port=1,protocol="TCP"] .ports[port=1,protocol="TCP"].port)",
                          "bob .free.a.b .metadata.labels .metadata.labels.l"));
  widget.Apply("ann", "free: {c: {d: 1}}").value();
  widget.Apply("ann", "free: {c: {}}").value();
  EXPECT_EQ(widget.At("free.c"), Flow("null"));  // As on Kubernetes.
  EXPECT_THAT(widget.Apply("ann", "other: 1"), FailsSaying(Reason::kBadRequest, ".other: field not declared"));
}

// Whatever came before, an applier owns exactly what it sent, and once all have let go nothing is left.
TEST_F(Ownership, RandomAppliesLeaveNothingBehind) {
  const Type& type = TypeOf<apps::v1::Deployment>();
  Random random(8);
  for (int round = 0; round < 10; ++round) {
    web_.bytes.clear();
    for (int turn = 0; turn < 4; ++turn) {
      Json configuration = RandomObjectOf(type, random);
      configuration.as_object().erase("status");
      const std::string manager = random.Below(2) == 0 ? "ann" : "bob";
      web_.Apply(manager, JsonText(configuration), true).value();
      ManagerEntries entries = ManagersOf(web_.bytes);
      ASSERT_EQ(FieldsOf(EntryFor(entries, {manager, kApplyOperation})).text(),
                *ConfiguredFields(*RootSchemaOf(type), configuration, FieldScope::kAll));
      // The first apply may drop an object that it emptied, which the second then adds.
      web_.Apply(manager, JsonText(configuration), true).value();
      const std::string settled = WithoutManagedFields(web_.bytes);
      web_.Apply(manager, JsonText(configuration), true).value();
      ASSERT_EQ(WithoutManagedFields(web_.bytes), settled);
    }
    web_.Apply("ann", "{}").value();
    web_.Apply("bob", "{}").value();
    EXPECT_THAT(web_.Owners(), ElementsAre());
    EXPECT_EQ(web_.At("spec"), ToJson(type, "").at("spec"));
  }
}

}  // namespace
}  // namespace skiff::api
