#include "apiserver/custom/schema.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>

#include "api/text/yaml.h"
#include "api/wire.h"
#include "apiserver/custom/cel_validation.h"
#include "apiserver/custom/defaulting.h"
#include "apiserver/custom/definition.h"
#include "apiserver/custom/definition_fields.h"
#include "apiserver/custom/pruning.h"
#include "apiserver/custom/schema_validation.h"
#include "apiserver/custom/value_validation.h"
#include "base/random.h"

namespace skiff::apiserver {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

std::vector<std::string> CauseLines(const std::vector<Cause>& causes) {
  std::vector<std::string> lines;
  for (const Cause& cause : causes) lines.push_back(cause.field + ": " + cause.message);
  return lines;
}

// A schema for objects with one field, v.
class OneFieldSchema {
 public:
  explicit OneFieldSchema(std::string_view field) {
    const api::Json schema = api::ParseYaml(fmt::format("{{type: object, properties: {{v: {}}}}}", field)).value();
    const FieldPath root(mistakes_);
    CheckStructural(schema, root);
    structure = CompileStructure(schema, root, warnings);
    CheckDefaults(structure, root);
  }

  std::vector<std::string> mistakes() const { return CauseLines(mistakes_); }

  std::string Shaped(std::string_view value) {
    api::Json object = Holding(value);
    PruneToStructure(structure, object, warnings);
    FillDefaults(structure, object);
    return api::SortedJsonText(JsonAt(object, "v"));
  }

  std::vector<std::string> Check(std::string_view value, std::string_view old_value = "") {
    const api::Json object = Holding(value);
    const api::Json old = Holding(old_value);
    std::vector<Cause> causes;
    const FieldPath root(causes);
    const SchemaValue whole{structure, object, old_value.empty() ? nullptr : &old, root};
    causes = CheckConstraints(whole);
    CheckRules(whole, causes, warnings);
    return CauseLines(causes);
  }

  StructuralSchema structure;
  std::vector<std::string> warnings;

 private:
  static api::Json Holding(std::string_view value) { return api::ParseYaml(fmt::format("v: {}", value)).value(); }

  std::vector<Cause> mistakes_;
};

TEST(CustomSchema, AcceptsAndRefusesValues) {
  const std::string_view cases[][4] = {
      {"{type: integer}", "2.0", "2.5", "must be of type integer"},
      {"{type: integer, minimum: 1, exclusiveMinimum: true}", "2", "1", "should be greater than 1"},
      {"{type: integer, maximum: 9007199254740992}", "9007199254740992", "9007199254740993", "less than or equal"},
      {"{type: number, multipleOf: 0.1}", "0.3", "0.35", "a multiple of 0.1"},
      {"{type: string, maxLength: 2}", "éé", "abc", "Too long"},
      {"{type: string, pattern: b$}", "ab", "ba", "should match 'b$'"},
      {"{type: string, format: date}", "'2024-02-29'", "'2023-02-29'", "must be of type date"},
      {"{type: string, enum: [a, b]}", "a", "c", R"(supported values: "a", "b")"},
      {"{x-kubernetes-int-or-string: true}", "5%", "true", "integer,string"},
      {"{type: array, items: {type: string, nullable: true}, minItems: 1}", "[null]", "[]", "at least 1 items"},
      {"{type: array, items: {type: string}, x-kubernetes-list-type: set}", "[a, b]", "[a, a, a]", "v[1]: Duplicate"},
      {"{type: object, additionalProperties: {type: integer}}", "{a: 1}", "{a: b}", "v.a: Invalid"},
      {"{type: string, not: {enum: [a]}}", "b", "a", "(not)"},
      {"{type: integer, oneOf: [{minimum: 5}, {multipleOf: 2}]}", "4", "6", "Found 2 valid alternatives"},
      {"{type: object, x-kubernetes-embedded-resource: true, x-kubernetes-preserve-unknown-fields: true}",
       "{apiVersion: v1, kind: Pod}", "{apiVersion: v1}", "v.kind: Required"},
  };
  for (const auto& [field, good, bad, expected] : cases) {
    OneFieldSchema schema(field);
    EXPECT_THAT(schema.mistakes(), IsEmpty()) << field;
    EXPECT_THAT(schema.Check(good), IsEmpty()) << field;
    EXPECT_THAT(schema.Check(bad), ElementsAre(HasSubstr(std::string(expected)))) << field;
  }
}

TEST(CustomSchema, MustBeStructuralAndHaveSoundRules) {
  const std::string_view cases[][2] = {
      {"{minimum: 1}", "properties[v].type: Required"},
      {"{type: array}", "properties[v].items: Required"},
      {"{type: string, pattern: (}", "valid regular expression"},
      {"{type: string, anyOf: [{type: string}]}", "must be empty to be structural"},
      {"{type: integer, minimum: 1, default: 0}", "properties[v].default: Invalid"},
      {"{type: object, default: {}, required: [a], properties: {a: {type: integer, default: 1}}}",
       "default.a: Required"},
      {"{type: string, x-kubernetes-validations: [{rule: self.shout() == 'A'}]}", "undeclared reference to 'shout'"},
      {R"yaml({type: string, maxLength: 30000000, x-kubernetes-validations: [{rule: 'true', messageExpression: self + 'a'}]})yaml",
       "estimated messageExpression cost"},
      {"{type: object, default: {a: 1}}", "must not have unknown fields"},
      {"{type: array, items: {type: object, properties: {k: {type: string}}}, x-kubernetes-list-type: map, "
       "x-kubernetes-list-map-keys: [k]}",
       "must have a default or be a required property"},
      {"{type: object, x-kubernetes-validations: [{rule: has(self.a)}]}", "undefined field 'a'"},
      {"{type: string, x-kubernetes-validations: [{rule: self}]}", "must evaluate to a bool"},
      {"{type: object, x-kubernetes-validations: [{rule: 'true', fieldPath: .a}]}", "must be a valid path"},
      {"{type: array, items: {type: integer, x-kubernetes-validations: [{rule: self == oldSelf}]}}", "uncorrelatable"},
      {"{type: array, maxItems: 99, items: {type: string, x-kubernetes-validations: [{rule: self.contains('a')}]}}",
       "estimated rule cost"},
  };
  for (const auto& [field, expected] : cases) {
    EXPECT_THAT(OneFieldSchema(field).mistakes(), ElementsAre(HasSubstr(std::string(expected)))) << field;
  }
}

TEST(CustomSchema, PassesOverAStoredRuleThatItCannotEvaluate) {
  OneFieldSchema schema("{type: string, x-kubernetes-validations: [{rule: self.shout() == 'A'}]}");
  EXPECT_THAT(schema.warnings, ElementsAre(HasSubstr("no CEL function shout")));
  EXPECT_THAT(schema.Check("b"), IsEmpty());
}

constexpr std::string_view kShapedField = R"({type: object, x-kubernetes-preserve-unknown-fields: true, properties: {
    a: {type: array, items: {type: object, default: {}, properties: {b: {type: integer, default: 1}}}},
    b: {type: object, additionalProperties: {type: object, properties: {a: {type: string, nullable: true}}}},
    c: {type: object, x-kubernetes-embedded-resource: true, properties: {a: {type: string}}}}})";

TEST(CustomSchema, PrunesAndDefaults) {
  OneFieldSchema schema(kShapedField);
  EXPECT_EQ(schema.Shaped("{a: [null, {b: null, z: 1}], b: {k: {a: null}, gone: null}, free: {z: null}}"),
            R"({"a":[{"b":1},{"b":1}],"b":{"k":{"a":null}},"free":{"z":null}})");
  EXPECT_EQ(schema.Shaped("{c: {kind: K, metadata: {name: m, z: 1}}}"),
            R"({"c":{"kind":"K","metadata":{"name":"m"}}})");
  EXPECT_THAT(schema.warnings, ElementsAre(R"(unknown field "v.a[1].z")", R"(unknown field "v.c.metadata.z")"));
}

TEST(CustomSchema, StopsFillingDefaultsThatMultiply) {
  const api::Json wide = api::JsonArray(100, api::Json(std::string(100, 'x')));
  api::Json schema = api::JsonObject{{"default", wide}};
  for (int level = 0; level < 9; ++level) schema = api::JsonObject{{"default", api::JsonArray(100)}, {"items", schema}};
  std::vector<Cause> causes;
  std::vector<std::string> warnings;
  api::Json value = api::JsonArray(1);
  EXPECT_TRUE(FillDefaults(CompileStructure(schema, FieldPath(causes), warnings), value));
  EXPECT_LT(api::JsonText(value).size(), 4U << 20);
}

std::string RandomCustomValue(Random& random, int depth) {
  constexpr std::string_view kLeaves[] = {"null", "1", "text", "{}", "[]"};
  if (depth == 0 || random.Below(5) == 0) return std::string(kLeaves[random.Below(std::size(kLeaves))]);
  const std::string first = RandomCustomValue(random, depth - 1);
  const std::string second = RandomCustomValue(random, depth - 1);
  if (random.Below(3) == 0) return fmt::format("[{}, {}]", first, second);
  const char first_key = "ac"[random.Below(2)];
  return fmt::format("{{{}: {}, {}: {}}}", first_key, first, "bz"[random.Below(2)], second);
}

TEST(CustomSchemaProperty, ShapingIsIdempotentAndAnUnchangedValueIsNeverBlamed) {
  OneFieldSchema schema(kShapedField);
  Random random(7);
  for (int round = 0; round < 300; ++round) {
    const std::string shaped = schema.Shaped(RandomCustomValue(random, 4));
    ASSERT_EQ(schema.Shaped(shaped), shaped);
    ASSERT_THAT(schema.Check(shaped, shaped), IsEmpty()) << shaped;
  }
}

TEST(CustomRules, ReportAsTheyAreToldTo) {
  OneFieldSchema schema(R"yaml({type: object, properties: {size: {type: integer}}, x-kubernetes-validations: [
      {rule: self.size != 1, messageExpression: "'size is %d'.format([self.size])"},
      {rule: self.size != 2, message: not two, reason: FieldValueForbidden, fieldPath: .size}]})yaml");
  EXPECT_THAT(schema.Check("{size: 1}"), ElementsAre(R"(v: Invalid value: "object": size is 1)"));
  EXPECT_THAT(schema.Check("{size: 2}"), ElementsAre("v.size: Forbidden: not two"));
  EXPECT_THAT(schema.Check("{}"), ::testing::Each(HasSubstr("no such key: size evaluating rule")));
  EXPECT_THAT(schema.Check("{size: big}"), ElementsAre(HasSubstr("of type integer"), HasSubstr("were not checked")));
}

TEST(CustomRules, PairItemsByKeyAndSpareWhatIsUnchanged) {
  OneFieldSchema schema(R"({type: array, maxItems: 9, x-kubernetes-list-type: map, x-kubernetes-list-map-keys: [k],
      items: {type: object, required: [k], properties: {k: {type: integer}, size: {type: integer, maximum: 50,
      x-kubernetes-validations: [{rule: self >= oldSelf}, {rule: self != 13},
                                 {rule: oldSelf.hasValue() || self == 0, optionalOldSelf: true}]}}}})");
  EXPECT_THAT(schema.Check("[{k: 2, size: 0}, {k: 1, size: 4}]", "[{k: 1, size: 5}]"),
              ElementsAre(R"(v[1].size: Invalid value: "integer": failed rule: self >= oldSelf)"));
  EXPECT_THAT(schema.Check("[{k: 1, size: 1}]"), ElementsAre(HasSubstr("hasValue")));
  EXPECT_THAT(schema.Check("[{k: 3}, {k: 1, size: 13}, {k: 2, size: 99}]", "[{k: 1, size: 13}, {k: 2, size: 99}]"),
              IsEmpty());
  EXPECT_THAT(schema.warnings, ElementsAre(HasSubstr("self != 13")));
}

TEST(CustomRules, ThatAreRefusedStillRunForADefinitionThatHasThem) {
  OneFieldSchema schema(R"({type: object, properties: {a: {x-kubernetes-preserve-unknown-fields: true}},
      x-kubernetes-validations: [{rule: self.a.size() > 1, message: short}, {rule: "[2, 1].sort()[0] == 2"}]})");
  EXPECT_THAT(schema.mistakes(), ElementsAre(HasSubstr("undefined field 'a'"), HasSubstr("reference to 'sort'")));
  EXPECT_THAT(schema.Check("{a: [1]}"), ElementsAre(HasSubstr("short"), HasSubstr("failed rule")));
}

TEST(CustomRules, AreEstimatedAloneAndTogether) {
  const auto mistakes = [](std::string_view items, std::string_view rule, size_t copies = 1) {
    const std::vector<std::string> rules(copies, fmt::format("{{rule: {:?}}}", rule));
    return OneFieldSchema(
               fmt::format("{{type: array, items: {}, x-kubernetes-validations: [{}]}}", items, fmt::join(rules, ",")))
        .mistakes();
  };
  EXPECT_THAT(mistakes("{type: string}", "self.all(x, x == 'a' && x == 'b' && x == 'a' && x == 'b')"),
              ElementsAre(HasSubstr("estimated rule cost exceeds budget by factor of 1.153433x")));
  EXPECT_THAT(mistakes("{type: integer}", "self.all(x, x == 1)", 15), IsEmpty());
  const auto contributed = HasSubstr("contributed to estimated rule cost total");
  EXPECT_THAT(mistakes("{type: integer}", "self.all(x, x == 1)", 17),
              ElementsAre(contributed, contributed, contributed, contributed, HasSubstr("factor of 1.069547x")));
  EXPECT_THAT(mistakes(R"yaml({type: array, maxItems: 100, items: {type: integer},
                               x-kubernetes-validations: [{rule: "self.all(x, x > 1)"}]})yaml",
                       "true"),
              ElementsAre(HasSubstr("factor of 52.6x"), contributed, HasSubstr("factor of 5.3x")));
  EXPECT_THAT(mistakes("{x-kubernetes-preserve-unknown-fields: true}", "true"),
              ElementsAre(HasSubstr("failed to construct type information")));
}

TEST(DefinitionForm, DropsWhatIsUnknownOrEmptyAndFindsWhatIsMistyped) {
  api::Json content =
      api::ParseYaml("spec: {colour: red, scope: 3, versions: [{name: v1, deprecated: false}]}").value();
  api::FieldWarnings warnings;
  EXPECT_THAT(CauseLines(NormalizeDefinition(content, warnings)),
              ElementsAre("spec.scope: Invalid value: 3: must be a string"));
  EXPECT_THAT(warnings, ElementsAre(R"(unknown field "spec.colour")"));
  EXPECT_EQ(api::SortedJsonText(JsonAt(content, "spec.versions")), R"([{"name":"v1","served":false,"storage":false}])");
}

TEST(DefinitionForm, ReadsProtobuf) {
  const auto field = [](uint32_t number, const std::string& bytes) {
    std::string out;
    api::wire::AppendDelimited(out, number, bytes);
    return out;
  };
  const std::string size = field(5, "integer") + field(8, field(1, "3"));
  const std::string schema = field(5, "object") + field(29, field(1, "size") + field(2, size));
  const std::string bytes = field(2, field(7, field(1, "v1") + field(4, field(1, schema))));
  EXPECT_EQ(api::SortedJsonText(DefinitionContentFromWire(bytes).value()),
            R"({"spec":{"versions":[{"name":"v1","schema":{"openAPIV3Schema":)"
            R"({"properties":{"size":{"default":3,"type":"integer"}},"type":"object"}}}]}})");
  EXPECT_TRUE(DefinitionContentFromWire(bytes.substr(0, bytes.size() - 1)).Is(Reason::kBadRequest));
}

TEST(DefinitionVersions, AreOrderedByMaturityAndThenNumber) {
  std::vector<std::string> versions = {"foo", "v1alpha1", "v1", "v11alpha2", "v10", "v1beta1", "bar", "v1beta2", "v2"};
  std::ranges::sort(versions, VersionPrecedes);
  EXPECT_THAT(versions, ElementsAre("v10", "v2", "v1", "v1beta2", "v1beta1", "v11alpha2", "v1alpha1", "bar", "foo"));
}

}  // namespace
}  // namespace skiff::apiserver
