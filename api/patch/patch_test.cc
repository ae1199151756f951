#include "api/patch/patch.h"

#include "api/codec.h"
#include "api/testing/invariants.h"
#include "api/testing/json_literal.h"
#include "api/testing/random_values.h"
#include "proto/apps/v1/deployment.pb.h"
#include "proto/core/v1/pod.pb.h"

namespace skiff::api {
namespace {

Result<Json> JsonPatched(std::string_view document, std::string_view patch) {
  return ApplyJsonPatch(Flow(document), Flow(patch));
}

TEST(JsonPatch, RunsEachOperationInOrder) {
  EXPECT_EQ(*JsonPatched("{a: [1, 2], b/~: x}",
                         "[{op: test, path: /a/1, value: 2}, {op: add, path: /a/-, value: 3},"
                         " {op: add, path: /a/0, value: 0}, {op: remove, path: /a/1}, {op: copy, from: /a, path: /c},"
                         " {op: move, from: /b~1~0, path: /a/1}, {op: replace, path: /c/-1, value: 9}]"),
            Flow("{a: [0, x, 2, 3], c: [0, 2, 9]}"));
}

TEST(JsonPatch, TreatsAnAbsentMemberAsKubernetesDoes) {
  EXPECT_EQ(*JsonPatched("{}", "[{op: test, path: /a, value: null}, {op: replace, path: /a, value: 1}]"),
            Flow("{a: 1}"));
}

TEST(JsonPatch, RefusesWhatDoesNotFit) {
  for (const char* operation :
       {"{op: remove, path: /z}", "{op: add, path: /z/z}", "{op: add, path: /a/2}", "{op: replace, path: /a/1}",
        "{op: test, path: /a, value: 1}", "{op: test, path: /z}", "{op: test, path: /a/9, value: null}",
        "{op: move, from: /a, path: /a/0}", "{op: add, path: a}", "{op: add}", "{op: shake, path: /a}",
        "{op: remove, path: ''}", "{op: add, path: /a/0/x}"}) {
    EXPECT_THAT(JsonPatched("{a: [1]}", fmt::format("[{}]", operation)), FailsSaying(Reason::kInvalid, "operation 1"))
        << operation;
  }
  EXPECT_TRUE(JsonPatched("{}", "{}").Is(Reason::kBadRequest));
  EXPECT_TRUE(JsonPatched("{}", "[1]").Is(Reason::kBadRequest));
}

TEST(JsonPatch, LimitsOperationsCopiesAndNesting) {
  const auto repeated = [](size_t count, std::string_view operation) {
    return ApplyJsonPatch(Flow("{a: [x]}"), JsonArray(count, Flow(operation)));
  };
  EXPECT_TRUE(repeated(kMaxPatchOperations, "{op: add, path: /b}").ok());
  EXPECT_THAT(repeated(kMaxPatchOperations + 1, "{op: add, path: /b}"),
              FailsSaying(Reason::kRequestEntityTooLarge, "10000"));
  const Json large = JsonObject{{"a", JsonArray(1, Json(std::string(1000, 'x')))}};
  EXPECT_THAT(ApplyJsonPatch(large, JsonArray(40, Flow("{op: copy, from: /a, path: /a/-}"))),
              FailsSaying(Reason::kRequestEntityTooLarge, "copies"));
  EXPECT_THAT(repeated(300, "{op: copy, from: '', path: /a}"), FailsSaying(Reason::kInvalid, "256 levels"));
}

TEST(JsonPatch, EditsALongListAsAVectorWould) {
  Random random(1);
  JsonArray model;
  for (int i = 0; i < 3000; ++i) model.emplace_back(JsonArray{i, "x"});
  const Json document = model;
  JsonArray patch;
  for (int step = 0; step < 3000; ++step) {
    const size_t from = random.Below(model.size());
    const size_t to = random.Below(step % 2 == 0 ? 3 : model.size());
    const bool moves = random.Below(3) > 0;
    const Json value = model[from];
    if (moves) model.erase(model.begin() + from);
    model.insert(model.begin() + to, value);
    patch.emplace_back(Flow(fmt::format("{{op: {}, from: /{}, path: /{}}}", moves ? "move" : "copy", from, to)));
  }
  EXPECT_TRUE(JsonEqual(*ApplyJsonPatch(document, patch), model));
}

TEST(MergePatch, MergesObjectsAndReplacesTheRest) {
  EXPECT_EQ(
      ApplyMergePatch(Flow("{a: {b: 1, c: 2}, d: [1], e: 1}"), Flow("{a: {b: null}, d: [2], e: {f: null, g: 1}}")),
      Flow("{a: {c: 2}, d: [2], e: {g: 1}}"));
}

Result<Json> SpecPatched(std::string_view spec, std::string_view patch) {
  return ApplyStrategicPatch(TypeOf<core::v1::PodSpec>(), Flow(spec), Flow(patch));
}

std::string ContainersAfter(std::string_view patch) {
  const Json spec = *SpecPatched("containers: [{name: a}, {name: b}, {name: c}]", patch);
  std::string names;
  for (const Json& container : ArrayAt(spec, "containers")) names += TextAt(container, "name");
  return names;
}

TEST(StrategicPatch, MergesListsByKeyAndReplacesThoseWithout) {
  EXPECT_EQ(*SpecPatched("containers: [{name: a, image: i, args: [p], env: [{name: E, value: e}]}]",
                         "containers: [{name: a, image: null, args: [q], env: [{name: E, value: f}]}]"),
            Flow("containers: [{name: a, args: [q], env: [{name: E, value: f}]}]"));
}

TEST(StrategicPatch, OrdersElementsAsKubernetesDoes) {
  EXPECT_EQ(ContainersAfter("containers: [{name: x}]"), "xabc");
  EXPECT_EQ(ContainersAfter("containers: [{name: b}, {name: x}]"), "abxc");
  EXPECT_EQ(ContainersAfter("containers: [{name: c}, {name: a}]"), "bca");
  EXPECT_EQ(
      ContainersAfter("{$setElementOrder/containers: [{name: c}, {name: x}, {name: a}], containers: [{name: x}]}"),
      "bcxa");
  EXPECT_EQ(ContainersAfter("$setElementOrder/containers: [{name: b}, {name: a}]"), "bac");
}

TEST(StrategicPatch, CarriesOutDirectives) {
  EXPECT_EQ(ContainersAfter("containers: [{name: b, $patch: delete}]"), "ac");
  EXPECT_EQ(ContainersAfter("containers: [{$patch: replace}, {name: x}]"), "x");
  EXPECT_EQ(*SpecPatched("nodeSelector: {a: b}", "nodeSelector: {$patch: replace, c: d}"),
            Flow("nodeSelector: {c: d}"));
  EXPECT_EQ(
      *SpecPatched("volumes: [{name: v, emptyDir: {}}]", "volumes: [{name: v, $retainKeys: [name, nfs], nfs: {}}]"),
      Flow("volumes: [{name: v, nfs: {}}]"));
  EXPECT_EQ(*ApplyStrategicPatch(TypeOf<core::v1::Pod>(), Flow("metadata: {finalizers: [a, b]}"),
                                 Flow("metadata: {finalizers: [c, a], $deleteFromPrimitiveList/finalizers: [b]}")),
            Flow("metadata: {finalizers: [c, a]}"));
}

TEST(StrategicPatch, DeletesEveryElementThatSharesTheKey) {
  EXPECT_EQ(*SpecPatched("containers: [{name: a, env: [{name: E}, {name: F}, {name: E}]}]",
                         "containers: [{name: a, env: [{name: E, $patch: delete}]}]"),
            Flow("containers: [{name: a, env: [{name: F}]}]"));
}

TEST(StrategicPatch, RefusesMalformedDirectives) {
  for (const char* patch : {"[]", "containers: [{image: i}]", "containers: [{name: a, $patch: shake}]", "$patch: shake",
                            "$retainKeys: 1", "{$retainKeys: [a], b: 1}", "$setElementOrder/containers: 1",
                            "{$setElementOrder/containers: [{name: a}], containers: [{name: b}]}"}) {
    EXPECT_TRUE(SpecPatched("containers: [{name: a}]", patch).Is(Reason::kBadRequest)) << patch;
  }
}

TEST(StrategicPatch, KeepsThePatchsOrderAndThatOfTheRestForAnyLists) {
  Random random(5);
  const auto only = [](std::string names, std::string_view patched, bool inside) {
    std::erase_if(names, [&](char name) { return (patched.find(name) != std::string_view::npos) != inside; });
    return names;
  };
  for (int round = 0; round < 100; ++round) {
    std::string patched;
    std::string patch = "containers: [";
    for (uint64_t count = random.Below(6); count > 0; --count) {
      const char name = "abcxz"[random.Below(5)];
      if (patched.find(name) != std::string::npos) continue;
      patched += name;
      patch += fmt::format("{{name: {}}},", name);
    }
    const std::string result = ContainersAfter(patch + "]");
    EXPECT_EQ(only(result, patched, true), patched);
    EXPECT_EQ(only(result, patched, false), only("abc", patched, false));
  }
}

TEST(Patches, AnObjectMergedWithItselfIsUnchangedAndRandomPatchesAreSafe) {
  const Resource& resource = ResourceOf<apps::v1::Deployment>();
  Random random(4);
  for (int round = 0; round < 20; ++round) {
    const Json object = RandomObjectOf(resource.type, random);
    EXPECT_EQ(*FromJson(resource.type, ApplyMergePatch(object, object)), *FromJson(resource.type, object));
    const Json steps = JsonArray{object, RandomObjectOf(resource.type, random), RandomJson(random)};
    for (const std::string& text : {JsonText(steps), Damaged(JsonText(steps), random)}) {
      const Result<> held = HoldsForPatches(resource, text);
      ASSERT_TRUE(held.ok()) << held.error().message;
    }
  }
}

TEST(StrategicPatch, TakesAListWithoutAKeyAsItIsWritten) {
  const std::string_view patch = "tolerations: [{key: a, $patch: delete}]";
  EXPECT_EQ(*SpecPatched("tolerations: [{key: a}, {key: b}]", patch), Flow(patch));
  EXPECT_EQ(*SpecPatched("{}", patch), Flow("tolerations: []"));
}

}  // namespace
}  // namespace skiff::api
