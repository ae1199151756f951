#include "api/text/yaml.h"

#include "api/testing/invariants.h"
#include "api/testing/json_literal.h"
#include "api/testing/random_values.h"
#include "api/text/manifest.h"

namespace skiff::api {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

std::string AsUtf16(std::u16string_view text, bool little_endian) {
  std::string bytes;
  for (const char16_t unit : text) {
    bytes += static_cast<char>(little_endian ? unit : unit >> 8);
    bytes += static_cast<char>(little_endian ? unit >> 8 : unit);
  }
  return bytes;
}

TEST(Yaml, ScalarsMeanWhatTheyMeanToKubectl) {
  EXPECT_EQ(JsonText(Flow("[yes, Off, y, ~, 0644, 0o17, 0x1F, 0b11, -1_000, 1e3, 089, .5, +1.50, 1.0]")),
            "[true,false,true,null,420,15,31,3,-1000,1000,89,0.5,1.5,1]");
  EXPECT_EQ(JsonText(Flow("['yes', !!str 1, yEs, 1.2.3, '12:30', 2024-01-31, 0x, 1e, +, _1, inf, !!int '7']")),
            R"(["yes","1","yEs","1.2.3","12:30","2024-01-31","0x","1e","+","_1","inf",7])");
  EXPECT_EQ(JsonText(Flow("on: 1\n0x10: 2")), R"({"true":1,"16":2})");
  EXPECT_THAT(ParseYaml("a: .inf"), FailsSaying(Reason::kBadRequest, "JSON has no .inf"));
  EXPECT_THAT(ParseYaml("[a]: 1"), FailsSaying(Reason::kBadRequest, "a key cannot be a list"));
}

TEST(Yaml, IsScannedAsKubernetesScansIt) {
  const std::pair<std::string_view, std::string_view> cases[] = {
      {R"(["a\'b", "a\\'b", 'a\', "a\\/b", 'a\/b', a\/b])", R"(["a'b","a\\'b","a\\","a\\/b","a\\/b","a\\/b"])"},
      {R"({a:, b: [c:], "d":, e: 'f:,'})", R"({"a:":null,"b":["c:"],"d":null,"e":"f:,"})"},
      {"- !!str, x\n- [!a,b c]\n- |\n  !a[b],\n- ['a, !b','c']", R"(["x",["c"],"!a[b],\n",["a, !b","c"]])"},
      {"- ['a?']\n- a?b", R"([["a?"],"a?b"])"},
      {"0.1234567891234: a", R"({"0.12345679":"a"})"}};
  for (const auto& [yaml, json] : cases) EXPECT_EQ(JsonText(ParseYamlBody(yaml).value_or({})), json) << yaml;
  for (const char* refused : {R"("a\/b")", "[http://a?b]", "{a: !!str,\n b: c}", "!!int 1.5", "!!timestamp x"}) {
    EXPECT_TRUE(ParseYamlBody(refused).Is(Reason::kBadRequest)) << refused;
  }
}

TEST(Yaml, ExpandsAnchorsAndMergeKeys) {
  FieldWarnings warnings;
  const Json value =
      *ParseYaml("p: &p {a: 1, b: 1}\nq: &q {b: 2, c: 2}\nr: {c: 0, <<: [*p, *q], a: 3}\ns: *q", &warnings);
  EXPECT_EQ(value.at("r"), Flow("{a: 3, b: 1, c: 2}"));
  EXPECT_EQ(value.at("s"), value.at("q"));
  EXPECT_THAT(warnings, ElementsAre());
  EXPECT_THAT(ParseYaml("a: &a [*a]"), FailsSaying(Reason::kBadRequest, "unknown anchor 'a'"));
}

TEST(Yaml, LimitsAliasesAndNesting) {
  std::string wide = "a0: &a0 [x, x]\n";
  std::string deep = wide;
  for (int level = 1; level < 300; ++level) {
    wide += fmt::format("a{0}: &a{0} [*a{1}, *a{1}, *a{1}, *a{1}]\n", level, level - 1);
    deep += fmt::format("a{0}: &a{0} [*a{1}]\n", level, level - 1);
  }
  EXPECT_THAT(ParseYaml(wide), FailsSaying(Reason::kBadRequest, "aliases expand to over 8 MiB"));
  EXPECT_THAT(ParseYaml(deep), FailsSaying(Reason::kBadRequest, "256 levels"));
  EXPECT_THAT(ParseYaml(std::string(1'000'000, '[')), FailsSaying(Reason::kBadRequest, "256 levels"));
}

TEST(Yaml, ReadsFilesAsPeopleSaveThem) {
  const Json expected = Flow(R"({a: "é😀\nz\n"})");
  const std::u16string_view wide = u"\uFEFFa: |\r\n  é😀\r\n  z\r\n";
  for (const std::string& saved :
       {std::string("\uFEFF# note\r\n---\r\n---\r\na: |\r\n  é😀\r\n  z\r\n...\r\n"), AsUtf16(wide, true),
        AsUtf16(wide, false), AsUtf16(wide.substr(1), true), AsUtf16(u"\uFEFF{\"a\":\t\"é😀\\nz\\n\"}", true)}) {
    EXPECT_EQ(*ParseYaml(saved), expected);
    EXPECT_EQ(*ReadManifest(saved).at(0).object, expected);
  }
}

TEST(Yaml, ABodyIsReadOnlyAsYaml) {
  const std::u16string_view wide = u"\uFEFFa: é😀\r\n";
  for (const std::string& body : {std::string("\uFEFFa: é😀"), AsUtf16(wide, true), AsUtf16(wide, false)}) {
    EXPECT_EQ(ParseYamlBody(body).value(), Flow("a: é😀"));
  }
  EXPECT_TRUE(ParseYamlBody(AsUtf16(wide.substr(1), true)).Is(Reason::kBadRequest));
  const std::string_view only_json = R"({"a": "é\ud83d\ude00"})";
  EXPECT_TRUE(ParseYamlBody(only_json).Is(Reason::kBadRequest));
  EXPECT_EQ(ParseYaml(only_json).value(), Flow("a: é😀"));
}

TEST(Yaml, RefusesAFileOfBrokenUtf16) {
  EXPECT_THAT(ParseYaml(AsUtf16(u"a: b", true) + "c"), FailsSaying(Reason::kBadRequest, "middle of a character"));
  EXPECT_THAT(ParseYaml(AsUtf16(u"a: \xd83d", false)), FailsSaying(Reason::kBadRequest, "surrogate"));
}

TEST(Yaml, ReportsWhatItPassesOver) {
  FieldWarnings warnings;
  EXPECT_EQ(*ParseYaml("a: {k: 1, k: 2}\n---\nb: 1", &warnings), Flow("{a: {k: 2}}"));
  EXPECT_THAT(warnings, ElementsAre(R"(duplicate field "a.k")", HasSubstr("not the one at line 3")));
}

TEST(Yaml, NamesMistakesThatCannotBeSeen) {
  EXPECT_THAT(ParseYaml("a:\n\tb: 1"), FailsSaying(Reason::kBadRequest, "not tabs"));
  EXPECT_THAT(ParseYaml("a: 1\nb: c:\u00a0d: 1"), FailsSaying(Reason::kBadRequest, "no-break space"));
}

TEST(Yaml, PrintsAsKubectlDoes) {
  EXPECT_EQ(YamlText(Flow(R"({z: [{b: "1", a: "on"}], m: "x\nz\n", e: {}, t: "2024-01-31T00:00:00Z", s: "a: b"})")),
            "e: {}\nm: |\n  x\n  z\ns: 'a: b'\nt: \"2024-01-31T00:00:00Z\"\nz:\n- a: \"on\"\n  b: \"1\"\n");
}

TEST(Yaml, RandomValuesReadBackAndDamagedTextIsSafe) {
  Random random(2);
  for (int round = 0; round < 500; ++round) {
    const Json value = RandomJson(random);
    ASSERT_EQ(*ParseYaml(YamlText(value)), value) << YamlText(value);
    const Result<> held = HoldsForYamlText(Damaged(YamlText(value), random));
    ASSERT_TRUE(held.ok()) << held.error().message;
  }
}

std::vector<std::string> Outline(std::string_view file) {
  std::vector<std::string> outline;
  for (const Document& document : ReadManifest(file)) {
    outline.push_back(document.object.ok() ? fmt::format("{} {}", document.line, JsonText(*document.object))
                                           : document.object.error().message);
  }
  return outline;
}

TEST(Manifest, OneBadDocumentHidesNoOthers) {
  EXPECT_THAT(Outline("a: 1\n---\n# empty\n---\nb: 1\n\tc: [\n--- # note\nd: 1\n---\ntext\n"),
              ElementsAre(R"(1 {"a":1})", HasSubstr("at line 6"), R"(8 {"d":1})", HasSubstr("line 10 is a string")));
  EXPECT_THAT(Outline("{\"a\":1} {\"b\":2}\n{\"c\":}\n{\n\"d\":4}"),
              ElementsAre(R"(1 {"a":1})", R"(1 {"b":2})", HasSubstr("at line 2"), R"(3 {"d":4})"));
  EXPECT_THAT(Outline("%YAML 1.1\n---\n{a: 1}\n"), ElementsAre(R"(3 {"a":1})"));
  EXPECT_THAT(Outline(""), ElementsAre());
}

TEST(Manifest, FlattensLists) {
  const std::vector<Document> items = ReadManifest("kind: List\nitems:\n- kind: A\n- kind: B\n  k: 1\n  k: 2\n");
  ASSERT_EQ(items.size(), 2U);
  EXPECT_EQ(items[1].line, 4);
  EXPECT_EQ(items[1].LineOf("k"), 6);
  EXPECT_THAT(items[1].warnings, ElementsAre(R"(duplicate field "k")"));
  EXPECT_THAT(Outline("{apiVersion: v1, kind: PodList, items: [{}]}"),
              ElementsAre(R"(1 {"apiVersion":"v1","kind":"Pod"})"));
}

TEST(Manifest, FindsTheLineOfAFieldHoweverItIsSpelt) {
  const Document document =
      ReadManifest("---\nlabels:\n  a: 1\n  a.b/c: 2\nports:\n- name: p\n- name: q\n  port: 1\n")[0];
  EXPECT_EQ(document.LineOf("labels.a.b/c"), 4);
  EXPECT_EQ(document.LineOf("labels[a.b/c]"), 4);
  EXPECT_EQ(document.LineOf("ports[1].port"), 8);
  EXPECT_EQ(document.LineOf(R"(.ports[name="q",protocol="TCP"].port)"), 8);
  EXPECT_EQ(document.LineOf("ports[0].absent"), 6);
  EXPECT_EQ(document.LineOf("absent"), 2);
}

}  // namespace
}  // namespace skiff::api
