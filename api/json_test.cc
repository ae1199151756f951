#include "api/json.h"

#include "api/patch/diff.h"
#include "api/testing/invariants.h"
#include "api/testing/json_literal.h"
#include "api/testing/random_values.h"

namespace skiff::api {
namespace {

using ::testing::ElementsAre;

TEST(Json, ReportsRepeatedKeysAndKeepsTheLast) {
  FieldWarnings warnings;
  EXPECT_EQ(*ParseJson(R"({"a":[{"k":{"x":1},"k":2}],"b":1,"b":null})", &warnings), Flow("{a: [{k: 2}], b: null}"));
  EXPECT_THAT(warnings, ElementsAre(R"(duplicate field "a[0].k")", R"(duplicate field "b")"));
}

TEST(Json, NamesThePlaceOfAMistake) {
  EXPECT_THAT(ParseJson("{\n  \"a\": 1,\n}"),
              FailsSaying(Reason::kBadRequest, "line 3, column 1: expected a quoted key"));
  for (const char* bad : {"", "{", "[1,]", "01", "1.", "-", "1e", "1e999", "nul", "{} x", "\"\\x\"", "\"\\",
                          "\"\\u12\"", "\"\n\"", "\"\xff\"", "\"\xc0\x80\"", "\"\xed\xa0\x80\""}) {
    EXPECT_TRUE(ParseJson(bad).Is(Reason::kBadRequest)) << bad;
  }
}

TEST(Json, LimitsNesting) {
  const auto nested = [](size_t depth) { return std::string(depth, '[') + std::string(depth, ']'); };
  EXPECT_EQ(JsonDepth(*ParseJson(nested(kMaxJsonDepth))), kMaxJsonDepth);
  EXPECT_THAT(ParseJson(nested(kMaxJsonDepth + 1)), FailsSaying(Reason::kBadRequest, "256 levels"));
  EXPECT_FALSE(ParseJson(nested(1'000'000)).ok());
}

TEST(Json, ReadsEscapesAndReplacesHalfASurrogatePair) {
  EXPECT_EQ(*ParseJson(R"("\u00e9\ud83d\ude00\/\t\ud83d\u0041")"), "é😀/\t\uFFFDA");
}

TEST(Json, WritesNumbersAsGoDoes) {
  EXPECT_EQ(JsonText(*ParseJson("[1.50,1e3,1e21,0.30000000000000004,-9223372036854775808]")),
            "[1.5,1000,1e+21,0.30000000000000004,-9223372036854775808]");
  EXPECT_TRUE(JsonEqual(*ParseJson("[1.0]"), *ParseJson("[1]")));
}

TEST(Json, SortsKeysAtEveryLevel) {
  EXPECT_EQ(SortedJsonText(Flow("{b: [{z: 1, a: 2}], a: 3}")), R"({"a":3,"b":[{"a":2,"z":1}]})");
}

TEST(Json, FindsByPathOrFallsBack) {
  const Json value = Flow("{a: {count: 2, half: 2.5, text: x, flag: true, list: [1]}}");
  EXPECT_EQ(IntegerAt(value, "a.count"), 2);
  EXPECT_EQ(IntegerAt(value, "a.half", -1), -1);
  EXPECT_EQ(TextAt(value, "a.text"), "x");
  EXPECT_EQ(TextAt(value, "a.text.deeper"), "");
  EXPECT_TRUE(FlagAt(value, "a.flag"));
  EXPECT_EQ(ArrayAt(value, "a.list").size(), 1U);
  EXPECT_TRUE(ArrayAt(value, "a").empty());
}

TEST(Json, RandomValuesReadBackAndDamagedTextIsSafe) {
  Random random(1);
  for (int round = 0; round < 1000; ++round) {
    const Json value = RandomJson(random);
    ASSERT_EQ(*ParseJson(JsonText(value)), value);
    for (const std::string& text : {JsonText(value), Damaged(JsonText(value), random)}) {
      const Result<> held = HoldsForJsonText(text);
      ASSERT_TRUE(held.ok()) << held.error().message;
    }
  }
}

TEST(DiffFields, NamesElementsByNameOrTypeOrPlace) {
  EXPECT_THAT(DiffFields(Flow("{c: [{name: a, image: x}, {name: b}], s: [{type: T, up: no}], p: [{port: 1}], gone: 1}"),
                         Flow("{c: [{name: z}, {name: a, image: w}], s: [{type: T, up: yes}], p: [{port: 2}]}")),
              ElementsAre(FieldDiff{"c[z]", "", R"({"name":"z"})"}, FieldDiff{"c[a].image", R"("x")", R"("w")"},
                          FieldDiff{"c[b]", R"({"name":"b"})", ""}, FieldDiff{"s[T].up", "false", "true"},
                          FieldDiff{"p[0].port", "1", "2"}, FieldDiff{"gone", "1", ""}));
}

TEST(DiffFields, ShowsScalarListsAndReorderingsWhole) {
  EXPECT_THAT(DiffFields(Flow("{a: [1, 2]}"), Flow("{a: [1, 3]}")), ElementsAre(FieldDiff{"a", "[1,2]", "[1,3]"}));
  EXPECT_EQ(DiffFields(Flow("{a: [{name: p}, {name: q}]}"), Flow("{a: [{name: q}, {name: p}]}")).at(0).path, "a");
}

}  // namespace
}  // namespace skiff::api
