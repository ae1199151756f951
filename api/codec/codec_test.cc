#include "api/codec.h"

#include <cstdlib>
#include <filesystem>

#include "api/codec/from_json.h"
#include "api/codec/reencode.h"
#include "api/resource.h"
#include "api/testing/invariants.h"
#include "api/testing/json_literal.h"
#include "api/testing/random_values.h"
#include "api/wire.h"
#include "base/file.h"
#include "proto/apps/v1/deployment.pb.h"
#include "proto/control.pb.h"
#include "proto/core/v1/config.pb.h"
#include "proto/core/v1/pod.pb.h"

namespace skiff::api {
namespace {

using namespace std::string_literals;
using ::testing::ElementsAre;

Result<std::string> PodFrom(std::string_view yaml, FieldWarnings* warnings = nullptr) {
  return FromYamlText(TypeOf<core::v1::Pod>(), yaml, warnings);
}

Json PodThroughBytes(std::string_view yaml) { return ToJson(TypeOf<core::v1::Pod>(), PodFrom(yaml).value()); }

void ExpectSampleConvertsBothWays(std::filesystem::path path) {
  Json json = *ParseJson(*ReadFile(path));
  const std::string envelope = *ReadFile(path.replace_extension(".pb"));
  Type type = TypeNamed(TextAt(json, "apiVersion"), TextAt(json, "kind"));
  if (type.kind == "DeploymentRollback") type.prototype = &apps::v1::DeploymentRollback::default_instance();
  ASSERT_FALSE(type.unstructured());
  FieldWarnings warnings;
  const std::string bytes = *FromJson(type, json, &warnings);
  // A server adds these to what the samples hold.
  if (type.kind == "StatefulSet") {
    JsonObject& claim = json.at("spec").at("volumeClaimTemplates").at(0).as_object();
    claim["apiVersion"] = "v1";
    claim["kind"] = "PersistentVolumeClaim";
    EXPECT_EQ(*FromJson(type, json, &warnings), bytes);
  }
  EXPECT_THAT(warnings, ElementsAre());
  EXPECT_EQ(SortedJsonText(ToJson(type, *FromEnvelope(type, envelope))), SortedJsonText(json));
  EXPECT_EQ(SortedJsonText(ToJson(type, bytes)), SortedJsonText(json));
  // Embedded JSON keeps the spelling that it came with.
  EXPECT_EQ(*FromJson(type, ToJson(type, *FromEnvelope(type, envelope))), bytes);
}

TEST(Codec, KubernetesSamplesConvertBothWays) {
  const char* shared = std::getenv("SKIFF_SHARED");
  const auto folder = std::filesystem::path(shared != nullptr ? shared : "../shared") / "wire/samples";
  if (!std::filesystem::exists(folder)) GTEST_SKIP() << "no samples in " << folder;
  int pairs = 0;
  for (const auto& file : std::filesystem::directory_iterator(folder)) {
    if (file.path().extension() != ".json") continue;
    SCOPED_TRACE(file.path());
    ExpectSampleConvertsBothWays(file.path());
    ++pairs;
  }
  EXPECT_GE(pairs, 49);
}

TEST(Codec, ShowsEachFieldByItsRule) {
  EXPECT_EQ(PodThroughBytes("spec: {hostNetwork: false, priority: 0, containers: [{}], securityContext: {}}"),
            Flow("{apiVersion: v1, kind: Pod, metadata: {}, status: {},"
                 " spec: {priority: 0, containers: [{name: '', resources: {}}], securityContext: {}}}"));
  EXPECT_EQ(PodThroughBytes("{}").at("spec"), Flow("{containers: null}"));
}

TEST(Codec, EqualObjectsHaveEqualBytes) {
  EXPECT_EQ(*PodFrom("{spec: {overhead: {b: 0.5, a: 1024Mi}, nodeName: ''}, status: {},"
                     " metadata: {creationTimestamp: null, deletionTimestamp: '2024-01-01T02:00:00.9+02:00'}}"),
            *PodFrom("{metadata: {deletionTimestamp: '2024-01-01T00:00:00Z'}, spec: {overhead: {a: 1Gi, b: 500m}}}"));
}

TEST(Codec, NormalizesProtobuf) {
  const Type& type = TypeOf<core::v1::ConfigMap>();
  // Entries out of order and repeated, an unknown field, and metadata in two parts with Go's explicit zeros.
  const std::string sent =
      "\x12\x06\x0a\x01z\x12\x01x"
      "\x12\x06\x0a\x01m\x12\x01x"
      "\x12\x03\x0a\x01z"
      "\x78\x01"
      "\x0a\x03\x0a\x01p"
      "\x0a\x06\x12\x00\x38\x00\x42\x00"s;
  EXPECT_EQ(*FromWire(type, sent), *FromYamlText(type, "{metadata: {name: p}, data: {m: x, z: ''}}"));
  EXPECT_THAT(FromWire(type, "\x0a\x03\x0a\x01\xff"), FailsSaying(Reason::kBadRequest, "metadata.name: the string"));
  EXPECT_THAT(FromWire(type, "\x0a\x05x"), FailsSaying(Reason::kBadRequest, "malformed"));
  EXPECT_THAT(FromWire(type, "\x08\x01"), FailsSaying(Reason::kBadRequest, "metadata: wrong protobuf wire type"));
  EXPECT_THAT(FromEnvelope(type, ToEnvelope("v1", "Pod", "")), FailsSaying(Reason::kBadRequest, "kind"));
}

TEST(Codec, KeepsTheStartOf1970ApartFromNoTime) {
  const auto pod = Decode<core::v1::Pod>(*PodFrom("status: {startTime: '1970-01-01T00:00:00Z'}"));
  EXPECT_EQ(TextAt(ToJson(TypeOf<core::v1::Pod>(), Encode(pod)), "status.startTime"), "1970-01-01T00:00:00Z");
}

TEST(Codec, ChecksEmbeddedJson) {
  apps::v1::ControllerRevision revision;
  revision.mutable_data()->set_raw("{\"a\":");
  EXPECT_THAT(FromWire(TypeOf(revision), revision.SerializeAsString()),
              FailsSaying(Reason::kBadRequest, "data: invalid"));
}

TEST(Codec, NamesTheFieldAtFault) {
  const Result<std::string> refused = PodFrom("spec: {containers: [{}, {ports: [{containerPort: http}]}]}");
  EXPECT_EQ(refused.error().message, "spec.containers[1].ports[0].containerPort: expected an integer, found a string");
  EXPECT_EQ(refused.error().details.causes.at(0).field, "spec.containers[1].ports[0].containerPort");
  EXPECT_THAT(PodFrom("spec: {priority: 2147483648}"), FailsSaying(Reason::kBadRequest, "32-bit"));
  EXPECT_THAT(PodFrom("spec: {overhead: {cpu: lots}}"), FailsSaying(Reason::kBadRequest, "spec.overhead.cpu"));
  EXPECT_THAT(PodFrom("status: {startTime: '2023-02-29T00:00:00Z'}"), FailsSaying(Reason::kBadRequest, "startTime"));
  EXPECT_THAT(PodFrom("metadata: {labels: {a: yes}}"), FailsSaying(Reason::kBadRequest, "found a boolean"));
  EXPECT_THAT(PodFrom("kind: Service"), FailsSaying(Reason::kBadRequest, "kind"));
  EXPECT_FALSE(FromJsonText(TypeOf<core::v1::Pod>(), R"({"spec":{"priority":1.0}})").ok());
}

TEST(Codec, DropsAndReportsUnknownFieldsOnce) {
  FieldWarnings warnings;
  EXPECT_EQ(*PodFrom("{kind: Pod, Spec: 1, spec: {volumes: [{name: a, emptyDir: {}, kind: 2}]}}", &warnings),
            *PodFrom("spec: {volumes: [{name: a, emptyDir: {}}]}"));
  EXPECT_THAT(warnings, ElementsAre(R"(unknown field "Spec")", R"(unknown field "spec.volumes[0].kind")"));
}

TEST(Codec, KeepsAnUnstructuredObjectAsSortedJson) {
  const Type type = TypeNamed("example.com/v1", "Widget");
  const std::string bytes = *FromYamlText(type, "{z: {b: 1.5, a: null}, metadata: {name: w, junk: 1}}");
  EXPECT_EQ(wire::Find(bytes, 2).bytes, R"({"apiVersion":"example.com/v1","kind":"Widget","z":{"a":null,"b":1.5}})");
  EXPECT_EQ(ToJson(type, bytes).at("metadata"), Flow("{name: w}"));
  const std::string deep = "{\"a\":" + std::string(kMaxObjectDepth, '[') + std::string(kMaxObjectDepth, ']') + "}";
  EXPECT_THAT(FromJsonText(type, deep), FailsSaying(Reason::kBadRequest, "200 levels"));
}

TEST(Codec, AMessageThatIsNoObjectHasNoTypeFields) {
  const Type& type = TypeOf<v1::HistoryItem>();
  EXPECT_EQ(ToJsonText(type, *FromYamlText(type, "{kind: Pod}")), R"({"kind":"Pod"})");
}

TEST(Codec, EncodesAMessageCanonicallyWhateverItIsComparedWith) {
  core::v1::Pod pod;
  pod.mutable_status()->mutable_start_time();
  pod.mutable_spec()->add_containers()->mutable_resources();
  (*pod.mutable_spec()->mutable_overhead())["cpu"].set_text("0.5");
  for (const char* key : {"c", "a", "d", "b"}) (*pod.mutable_metadata()->mutable_labels())[key];
  const std::string expected =
      *PodFrom("{metadata: {labels: {a: '', b: '', c: '', d: ''}}, spec: {containers: [{}], overhead: {cpu: 500m}}}");
  EXPECT_EQ(Encode(pod), expected);
  Random random(9);
  for (int round = 0; round < 50; ++round) {
    const std::string other = *FromJson(TypeOf(pod), RandomObjectOf(TypeOf(pod), random));
    ASSERT_EQ(Reencode(pod, other), expected);
    ASSERT_EQ(Reencode(Decode<core::v1::Pod>(other), expected), other);
  }
  EXPECT_EQ(Reencode(pod, expected), expected);
}

TEST(Codec, RandomObjectsOfEveryKindSurviveEveryFormAndDamage) {
  Random random(3);
  for (const Resource& resource : BuiltinResources()) {
    for (int round = 0; round < 6; ++round) {
      const std::string bytes = *FromJson(resource.type, RandomObjectOf(resource.type, random));
      ASSERT_EQ(*FromJsonText(resource.type, ToJsonText(resource.type, bytes)), bytes);
      for (const std::string& sent : {bytes, Damaged(bytes, random), Damaged(bytes, random)}) {
        const Result<> held = HoldsForWireBytes(resource.type, sent);
        ASSERT_TRUE(held.ok()) << held.error().message;
      }
    }
  }
}

TEST(Codec, OnlyAFileMayPutAMarkBeforeJson) {
  const Type& type = TypeOf<core::v1::Pod>();
  EXPECT_TRUE(FromJsonBody(type, "{}").ok());
  for (const std::string_view saved : {std::string_view("\uFEFF{}"), std::string_view("\xff\xfe{\0}\0", 6)}) {
    EXPECT_TRUE(FromJsonText(type, saved).ok());
    EXPECT_TRUE(FromJsonBody(type, saved).Is(Reason::kBadRequest));
  }
}

}  // namespace
}  // namespace skiff::api
