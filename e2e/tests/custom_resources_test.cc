#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <atomic>
#include <optional>

#include "base/file.h"
#include "e2e/tests/testing/reviewer.h"
#include "e2e/tests/testing/rollouts.h"
#include "e2e/tests/testing/workloads.h"

namespace skiff::e2e {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

class CustomResources : public ::testing::Test {
 protected:
  static inline const api::ResourceId kDefinitions{"apiextensions.k8s.io", "v1", "customresourcedefinitions"};
  static api::ResourceId Hats(std::string version = "v1") { return {"example.test", std::move(version), "hats"}; }

  // `spec` has the properties of the spec, and `more` is further YAML for the version.
  static std::string Version(std::string_view name, bool storage, std::string_view spec, std::string_view more = "") {
    return fmt::format(R"({{name: {}, served: true, storage: {}, schema: {{openAPIV3Schema: {{type: object,
        properties: {{spec: {{type: object, properties: {{{}}}}}}}}}}}, {}}})",
                       name, storage, spec, more);
  }

  Result<client::Response> Define(std::string_view versions, std::string_view more = "",
                                  std::string_view plural = "hats") {
    return cluster_->Apply(fmt::format(R"({{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition,
        metadata: {{name: {0}.example.test}}, spec: {{group: example.test, scope: Namespaced,
        names: {{plural: {0}, kind: Hat}}, versions: [{1}], {2}}}}})",
                                       plural, versions, more));
  }

  Result<client::Response> ApplyHat(std::string_view version, std::string_view metadata, std::string_view spec) {
    return cluster_->Apply(fmt::format("{{apiVersion: example.test/{}, kind: Hat, metadata: {{{}}}, spec: {{{}}}}}",
                                       version, metadata, spec));
  }

  Result<client::Response> Do(client::Verb verb, const api::ResourceId& resource, std::string name,
                              std::string patch = "", std::string subresource = "") {
    return cluster_->client().Do({verb, resource, "default", std::move(name), std::move(subresource),
                                  client::BodyFormat::kMergePatch, std::move(patch)});
  }

  // What lies at a path in an object, as JSON; or why there is no object.
  std::string Read(const api::ResourceId& resource, std::string name, std::string_view path) {
    const Result<client::Response> got = Do(client::Verb::kGet, resource, std::move(name));
    if (!got.ok()) return got.error().message;
    const api::Json object = api::ToJson(got->type, *got->object);
    return api::Find(object, path) != nullptr ? api::SortedJsonText(*api::Find(object, path)) : "nothing";
  }

  // v1 calls `size` what v2 calls `girth`.
  static api::JsonObject ConvertHats(const api::Json& request) {
    const bool forward = api::TextAt(request, "desiredAPIVersion").ends_with("v2");
    api::JsonArray objects = api::ArrayAt(request, "objects");
    for (api::Json& object : objects) {
      const int64_t size = api::IntegerAt(object, forward ? "spec.size" : "spec.girth");
      if (size == 13) return {{"result", {{"status", "Failure"}, {"message", "unlucky"}}}};
      object.at("spec") = api::JsonObject{{forward ? "girth" : "size", size}, {"stray", true}};
      object.at("apiVersion") = request.at("desiredAPIVersion");
    }
    return {{"result", {{"status", "Success"}}}, {"convertedObjects", objects}};
  }

  static std::string ConvertedBy(const Reviewer& reviewer) {
    return fmt::format(
        "conversion: {{strategy: Webhook, webhook: {{conversionReviewVersions: [v1], clientConfig: {}}}}}",
        reviewer.ClientConfig());
  }

  static std::string TwoVersions(bool stored_as_second) {
    return Version("v1", !stored_as_second, "size: {type: integer}") + "," +
           Version("v2", stored_as_second, "girth: {type: integer}");
  }

  std::optional<harness::Cluster> cluster_{std::in_place};
};

TEST_F(CustomResources, AreReadThroughTheirPresentSchema) {
  ASSERT_TRUE(Ok(Define(Version("v1", true, "size: {type: integer}, brim: {type: string}"))));
  ASSERT_TRUE(Ok(ApplyHat("v1", "name: h", "size: 9, brim: wide")));
  ASSERT_TRUE(
      Ok(Define(Version("v1", true, "size: {type: integer, maximum: 5}, colour: {type: string, default: red}"))));
  EXPECT_EQ(Read(Hats(), "h", "spec"), R"({"colour":"red","size":9})");
  EXPECT_TRUE(Ok(Do(client::Verb::kPatch, Hats(), "h", R"({"spec": {"colour": "blue"}})")));
  EXPECT_TRUE(Do(client::Verb::kPatch, Hats(), "h", R"({"spec": {"size": 8}})").Is(Reason::kInvalid));
  EXPECT_EQ(Read(Hats(), "h", "metadata.generation"), "2");
}

TEST_F(CustomResources, AreConvertedByAWebhookOnlyBetweenVersions) {
  const Reviewer converter(ConvertHats);
  ASSERT_TRUE(Ok(Define(TwoVersions(false), ConvertedBy(converter))));
  ASSERT_TRUE(Ok(ApplyHat("v1", "name: old", "size: 13")));
  EXPECT_EQ(Read(Hats(), "old", "spec"), R"({"size":13})");
  EXPECT_EQ(converter.requests().size(), 0U);
  EXPECT_EQ(Read(Hats("v2"), "old", "spec"), "conversion webhook for example.test/v1, Kind=Hat failed: unlucky");
  ASSERT_TRUE(Ok(ApplyHat("v2", "name: new", "girth: 7")));
  EXPECT_EQ(Read(Hats(), "new", "spec"), R"({"size":7})");
  EXPECT_EQ(Read(Hats("v2"), "new", "spec"), R"({"girth":7})");
}

TEST_F(CustomResources, MigrateToANewStorageVersionWhenWrittenUnchanged) {
  const Reviewer converter(ConvertHats);
  ASSERT_TRUE(Ok(Define(TwoVersions(false), ConvertedBy(converter))));
  ASSERT_TRUE(Ok(ApplyHat("v1", "name: h", "size: 7")));
  ASSERT_TRUE(Ok(Define(TwoVersions(true), ConvertedBy(converter))));
  const std::string only_second = Version("v2", true, "girth: {type: integer}");
  EXPECT_THAT(Define(only_second).error().message, HasSubstr("status.storedVersions[0]"));
  ASSERT_TRUE(Ok(Do(client::Verb::kPatch, Hats("v2"), "h", "{}")));
  ASSERT_TRUE(Ok(Do(client::Verb::kPatch, kDefinitions, "hats.example.test",
                    R"({"status": {"storedVersions": ["v2"]}})", "status")));
  ASSERT_TRUE(Ok(Define(only_second)));
  EXPECT_EQ(Read(Hats("v2"), "h", "spec"), R"({"girth":7})");
}

TEST_F(CustomResources, WarnOfADeprecatedVersion) {
  ASSERT_TRUE(Ok(Define(Version("v1beta1", false, "", "deprecated: true") + "," + Version("v1", true, ""))));
  EXPECT_THAT(Do(client::Verb::kList, Hats("v1beta1"), "")->warnings,
              ElementsAre("example.test/v1beta1 Hat is deprecated; use example.test/v1 Hat"));
}

TEST_F(CustomResources, WaitForANameThatIsTaken) {
  const api::ResourceId caps{"example.test", "v1", "caps"};
  ASSERT_TRUE(Ok(Define(Version("v1", true, ""))));
  ASSERT_TRUE(Ok(Define(Version("v1", true, ""), "", "caps")));
  EXPECT_THAT(Read(kDefinitions, "caps.example.test", "status.conditions"), HasSubstr("is already in use"));
  EXPECT_TRUE(Do(client::Verb::kList, caps, "").Is(Reason::kNotFound));
  ASSERT_TRUE(Ok(Do(client::Verb::kDelete, kDefinitions, "hats.example.test")));
  EXPECT_TRUE(Ok(Do(client::Verb::kList, caps, "")));
}

TEST_F(CustomResources, GoWithTheirDefinitionWhateverWebhooksSay) {
  const Reviewer strict([](const api::Json&) { return api::JsonObject{{"allowed", false}}; });
  ASSERT_TRUE(Ok(Define(Version("v1", true, ""))));
  ASSERT_TRUE(Ok(ApplyHat("v1", "name: plain", "")));
  ASSERT_TRUE(Ok(ApplyHat("v1", "name: held, finalizers: [example.test/hold]", "")));
  ASSERT_TRUE(Ok(cluster_->Apply(
      fmt::format(R"({{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingWebhookConfiguration,
      metadata: {{name: v}}, webhooks: [{{name: hook.example.test, admissionReviewVersions: [v1], sideEffects: None, clientConfig: {},
      rules: [{{apiGroups: ['*'], apiVersions: ['*'], operations: [DELETE], resources: [hats]}}]}}]}})",
                  strict.ClientConfig()))));
  ASSERT_TRUE(Ok(Do(client::Verb::kDelete, kDefinitions, "hats.example.test")));
  EXPECT_EQ(Do(client::Verb::kList, Hats(), "")->items.size(), 1U);
  EXPECT_TRUE(ApplyHat("v1", "name: late", "").Is(Reason::kForbidden));
  ASSERT_TRUE(Ok(Do(client::Verb::kPatch, Hats(), "held", R"({"metadata": {"finalizers": null}})")));
  EXPECT_TRUE(Do(client::Verb::kGet, kDefinitions, "hats.example.test").Is(Reason::kNotFound));
}

TEST_F(CustomResources, WhoseDeletionWasCutShortGoAfterARestart) {
  std::atomic<bool> broken = true;
  const Reviewer converter([&](const api::Json& request) { return broken ? api::JsonObject() : ConvertHats(request); });
  const TemporaryFolder folder = TemporaryFolder::Create().value();
  Options options = harness::Deterministic();
  options.storage = StorageKind::kRocksDb;
  options.data_dir = folder.path();
  cluster_.emplace(options);
  ASSERT_TRUE(Ok(Define(TwoVersions(false), ConvertedBy(converter))));
  ASSERT_TRUE(Ok(ApplyHat("v1", "name: h", "size: 7")));
  ASSERT_TRUE(Ok(Define(TwoVersions(true), ConvertedBy(converter))));
  ASSERT_TRUE(Ok(Do(client::Verb::kDelete, kDefinitions, "hats.example.test")));
  EXPECT_EQ(Read(Hats(), "h", "spec"), R"({"size":7})");

  broken = false;
  cluster_.emplace(options);
  EXPECT_TRUE(Do(client::Verb::kGet, kDefinitions, "hats.example.test").Is(Reason::kNotFound));
  cluster_.reset();
}

TEST_F(CustomResources, AnAppliedNullIsRefusedUnlessTheSchemaHasAUseForIt) {
  ASSERT_TRUE(Ok(Define(Version("v1", true, R"(size: {type: integer}, colour: {type: string, default: red},
      note: {type: string, nullable: true}, band: {type: object, properties: {width: {type: integer}}})"))));
  EXPECT_TRUE(ApplyHat("v1", "name: h", "size: null").Is(Reason::kInvalid));
  ASSERT_TRUE(Ok(ApplyHat("v1", "name: h", "colour: null, note: null, band: {width: 1}")));
  EXPECT_EQ(Read(Hats(), "h", "spec"), R"({"band":{"width":1},"colour":"red","note":null})");
  EXPECT_TRUE(ApplyHat("v1", "name: h", "band: {}").Is(Reason::kInvalid));
  EXPECT_TRUE(Ok(ApplyHat("v1", "name: h", "size: 1")));
}

TEST_F(CustomResources, AScaleNeedsReplicasToBeReadAndASelectorToBeAutoscaled) {
  ASSERT_TRUE(
      Ok(Define(Version("v1", true, "size: {type: integer}",
                        "subresources: {scale: {specReplicasPath: .spec.size, statusReplicasPath: .status.size}}"))));
  EXPECT_THAT(ApplyHat("v1", "name: h, finalizers: [tidy]", "")->warnings, ElementsAre(HasSubstr("tidy")));
  EXPECT_TRUE(Do(client::Verb::kGet, Hats(), "h", "", "scale").Is(Reason::kInternalError));
  ASSERT_TRUE(Ok(Do(client::Verb::kPatch, Hats(), "h", R"({"spec": {"replicas": 2}})", "scale")));
  ASSERT_TRUE(Ok(cluster_->Apply(R"({apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, metadata: {name: h},
      spec: {maxReplicas: 3, scaleTargetRef: {apiVersion: example.test/v1, kind: hat, name: h}}})")));
  ASSERT_TRUE(Ok(cluster_->controls().Settle()));
  EXPECT_THAT(EventMessages(*cluster_, "SelectorRequired"), ::testing::SizeIs(1));
}

}  // namespace
}  // namespace skiff::e2e
