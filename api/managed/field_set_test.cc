#include "api/managed/field_set.h"

#include <algorithm>
#include <set>

#include "api/codec.h"
#include "api/managed/field_walk.h"
#include "api/resource.h"
#include "api/testing/json_literal.h"
#include "api/testing/random_values.h"

namespace skiff::api {
namespace {

std::string RandomFieldSet(Random& random) {
  const Json before = JsonObject{{"a", RandomJson(random)}, {"b", RandomJson(random)}};
  const Json after = JsonObject{{"a", RandomJson(random)}, {"b", RandomJson(random)}};
  return CompareFields(*Schema::Any(), before, after, FieldScope::kAll).changed;
}

std::set<std::string> PathsIn(FieldSet fields, const std::string& prefix = "") {
  std::set<std::string> paths;
  for (const FieldSet::Branch& branch : fields.Branches()) {
    const std::string path = fmt::format("{}|{}", prefix, branch.step);
    if (branch.member) paths.insert(path);
    paths.merge(PathsIn(branch.below, path));
  }
  return paths;
}

TEST(FieldSet, PrintsPathsAsKubernetesDoes) {
  const std::string text = R"({"f:a":{"k:{\"port\":80,\"protocol\":\"TCP\"}":{".":{},"f:b":{}},"v:\"x\"":{}}})";
  EXPECT_TRUE(FieldSet::IsValid(text));
  EXPECT_THAT(FieldSet(text).Paths(), ::testing::ElementsAre(R"(.a[port=80,protocol="TCP"])",
                                                             R"(.a[port=80,protocol="TCP"].b)", R"(.a[="x"])"));
}

TEST(FieldSet, OnlyCanonicalTextIsValid) {
  for (const char* text : {"", "[]", R"({"f:b":{},"f:a":{}})", R"({"f:a":{},"f:a":{}})", R"({"a":{}})", R"({"f:a":1})",
                           R"({"f:a":{".":{}}})", R"({"f:\u0061":{}})", R"({"f:a":{}} )", R"({"f:a":{})"}) {
    EXPECT_FALSE(FieldSet::IsValid(text)) << text;
  }
}

TEST(FieldSet, CombinesAsSetsOfPathsDo) {
  Random random(6);
  for (int round = 0; round < 500; ++round) {
    const std::string a = RandomFieldSet(random);
    const std::string b = RandomFieldSet(random);
    const std::set<std::string> in_a = PathsIn(a);
    const std::set<std::string> in_b = PathsIn(b);
    const auto check = [&](const std::string& actual, auto model) {
      std::set<std::string> expected;
      model(in_a, in_b, std::inserter(expected, expected.end()));
      EXPECT_EQ(PathsIn(actual), expected) << a << " " << b;
      EXPECT_TRUE(FieldSet::IsValid(actual)) << actual;
      EXPECT_EQ(SortedJsonText(*ParseJson(actual)), actual);
    };
    check(FieldSet(a).Union(b), std::ranges::set_union);
    check(FieldSet(a).Intersection(b), std::ranges::set_intersection);
    check(FieldSet(a).Difference(b), std::ranges::set_difference);
  }
}

TEST(CompareFields, BytesGiveTheSameAnswerAsJsonForEveryKind) {
  Random random(7);
  for (const Resource& resource : BuiltinResources()) {
    const Type& type = resource.type;
    std::string before;
    for (int round = 0; round < 6; ++round) {
      const std::string after = *FromJson(type, RandomObjectOf(type, random));
      const FieldChanges actual = CompareFields(type, before, after, FieldScope::kAll);
      const FieldChanges expected =
          CompareFields(*RootSchemaOf(type), ToJson(type, before), ToJson(type, after), FieldScope::kAll);
      ASSERT_EQ(actual.changed, expected.changed) << type.kind;
      ASSERT_EQ(actual.removed, expected.removed) << type.kind;
      before = after;
    }
  }
}

}  // namespace
}  // namespace skiff::api
