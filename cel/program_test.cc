#include "cel/program.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <boost/json/parse.hpp>
#include <string>

#include "base/random.h"
#include "base/text.h"
#include "cel/formats.h"
#include "cel/library.h"

namespace skiff::cel {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::StartsWith;

// The result as text, or the reason why there is none.
std::string Outcome(std::string_view source, std::string_view self = "null", const ShapePtr& shape = nullptr) {
  const Variable variables[] = {{"self", shape}};
  const Result<Program> program = Program::Compile(source, variables);
  if (!program.ok()) return std::string(Cut(program.error().message, '\n').first);
  const boost::json::value json = boost::json::parse(self);
  Meter meter(20'000);
  const Value result = program->Evaluate({Value::FromJson(json, shape.get())}, meter);
  return result.failed() ? fmt::format("failed: {}", result.text()) : Display(result).value_or("other");
}

void ExpectEachLineHolds(std::string_view lines, std::string_view self = "null", const ShapePtr& shape = nullptr) {
  for (const std::string_view line : Split(Trim(lines), '\n')) EXPECT_EQ(Outcome(line, self, shape), "true") << line;
}

ShapePtr RecordShape(std::map<std::string, ShapePtr, std::less<>> fields) {
  return std::make_shared<const Shape>(Shape{.kind = Kind::kMap, .record = true, .fields = std::move(fields)});
}

std::string Repeated(std::string_view text, int times) {
  std::string all;
  while (times-- > 0) all += text;
  return all;
}

TEST(Cel, ReadsLiteralsAndOperators) {
  ExpectEachLineHolds(R"cel(
    1 + 2 * 3 - 4 / 2 == 5 && -7 % 3 == -1 && 0x1F == 31 && 3u * 2u == 6u && 1.5e1 / .5 == 30.0
    -9223372036854775808 < 9223372036854775807 && 18446744073709551615u > 9223372036854775807
    1 < 1.5 && 2u >= 2 && dyn(1) == 1.0 && 'a' < 'b' && false < true && !!true  // a comment
    '\u00e9\n\x41\101' == """é\nAA""" && r'\d' == '\\d' && size(b'\xff') == 1 && size('é') == 1
    [1] + [2,] == [1, 2] && {'a': 1, 'b': 2} == {'b': 2, 'a': 1} && {1: 'x'}[1] == 'x' && {'a': 1}.a == 1
    2 in [1, 2] && 'a' in {'a': 0} && !('b' in ['a']) && (false ? 1 : true ? 2 : 3) == 2
    type(1) == int && type('') == string && type(null) == null_type && type(duration('1s')) == google.protobuf.Duration
    string(1500000.0) == '1.5e+06' && string(100.0) == '100' && string(-1.0 / 0.0) == '-Inf'
    int('-3') == -3 && int(2.9) == 2 && double('1.5') == 1.5 && uint(1) == 1u && string(1.5) == '1.5' && bool('true')
  )cel");
}

TEST(Cel, LogicAbsorbsFailuresOnEitherSide) {
  ExpectEachLineHolds(R"cel(
    1 / 0 == 1 || true
    !(1 / 0 == 1 && false)
    [0, 1].exists(n, 1 / n == 1) && ![0, 1].all(n, 1 / n == 5)
  )cel");
  EXPECT_EQ(Outcome("1 / 0 == 1 || false"), "failed: division by zero");
  EXPECT_EQ(Outcome("[1, 0].exists_one(n, 1 / n == 1)"), "failed: division by zero");
}

TEST(Cel, FailsWithTheReason) {
  EXPECT_EQ(Outcome("9223372036854775807 + 1"), "failed: integer overflow");
  EXPECT_EQ(Outcome("18446744073709551615u * 18446744073709551615u"), "failed: unsigned integer overflow");
  EXPECT_EQ(Outcome("self.a.b", R"({"a": {}})"), "failed: no such key: b");
  EXPECT_EQ(Outcome("[1][1]"), "failed: index out of bounds: 1");
  EXPECT_EQ(Outcome("self + 1", R"("text")"), "failed: no such overload");
  EXPECT_EQ(Outcome("'abc'.substring(4)"), "failed: index out of range: 4");
  EXPECT_THAT(Outcome("string(b'\\xc0' + b'\\x80')"), HasSubstr("invalid UTF-8"));
  EXPECT_EQ(Outcome("[1, 2].transformMapEntry(i, x, {1: i})"), "failed: insert failed: key 1 already exists");
  EXPECT_EQ(Outcome("timestamp(0).getHours('../utc')"), "failed: unknown time zone ../utc");
  for (const char* source : {"0.0 / 0.0 < 1.0", "-9223372036854775808 % -1", "null > null", "[1][dyn(0.1)]",
                             "{1.0: 1}[dyn(1)]", "has(dyn([1]).a)", "uint('+1' + '')", "dyn(ip('::1')) == 1",
                             "quantity('1.5Gi').asInteger()", "cidr('::ffff:192.0.2.1/24')"}) {
    EXPECT_THAT(Outcome(source), StartsWith("failed: ")) << source;
  }
}

TEST(Cel, ExpandsMacros) {
  ExpectEachLineHolds(R"cel(
    has(self.list) && !has(self.other) && self.map.all(k, k in ['x', 'y']) && self.map.exists(k, v, k == 'y' && v == 2)
    self.list.filter(n, n > 1) == [3, 2] && self.list.map(n, n * 2) == [6, 2, 4] && self.list.map(n, n > 2, -n) == [-3]
    self.list.all(a, self.list.exists_one(b, a == b)) && self.list.all(self, self > 0)
    self.list.transformList(i, n, i + n) == [3, 2, 4] && self.map.transformMap(k, v, v > 1, v * 2) == {'y': 4}
    self.map.transformMapEntry(k, v, {v: k}) == {1: 'x', 2: 'y'} && self.list.sortBy(n, -n) == [3, 2, 1]
  )cel",
                      R"({"list": [3, 1, 2], "map": {"x": 1, "y": 2}})");
}

TEST(Cel, InfersTypes) {
  const Variable variables[] = {{"self", nullptr}};
  const std::pair<std::string_view, std::string_view> cases[] = {
      {"self.?a.orValue(false)", "dyn"},
      {"true ? true : self.a", "dyn"},
      {"['a' + self.a, 'b'].max()", "string"},
      {"[[], [1]]", "list(list(int))"},
      {"optional.none().orValue(1)", "int"},
      {"{'a': 1}.transformMapEntry(k, v, {v: [k]})", "map(int, list(string))"},
      {"url('/').getQuery()[?'a'][0]", "optional_type(string)"}};
  for (const auto& [source, type] : cases) {
    EXPECT_EQ(TypeName(Program::Compile(source, variables).value().result_shape(), variables), type) << source;
  }
  EXPECT_THAT(Outcome("['a', self.a]"), HasSubstr("expected type 'string' but found 'dyn'"));
  EXPECT_THAT(Outcome("[1]" + Repeated(".map(x, {x: x})", 40)), HasSubstr("too large"));
}

TEST(Cel, HasKubernetesEdgeCases) {
  ExpectEachLineHolds(R"cel(
    dyn(9007199254740993) == 9007199254740992.0 && !(dyn(9223372036854775808.0) > 9223372036854775807)
    {'a': 1, 'a': 2} == {'a': 2} && {dyn(1): 1, dyn(1u): 2}.size() == 2 && {1: 1}[dyn(1.0)] == [1][dyn(0.0)]
    !has(dyn(1).a) && !dyn(1)[?0].hasValue() && dyn(1).orValue(2) == 1 && !(1 / 0 in []) && !!1 == 1 && [,] == []
    1e-400 == 0.0 && double('0x1p-2') == 0.25 && int(duration('1s')) == 1000000000 && [dyn(1), dyn(2.5)].max() == 2.5
    '\u0085\u00a0a b\u3000'.trim() == 'a b' && 'abc'.indexOf('c', 4) == -1 && 'abc'.lastIndexOf('c', 3) == -1
    '%f|%.2e|%s'.format([1234.5, 1234.5, [1.5]]) == '1,234.500000|1.234500×10⁰³|[1.500000]'
    timestamp(1234567890).getMinutes('Asia/Kathmandu') == 16 && timestamp(1234567890).getHours('US/Central') == 17
    string(duration('2562047h47m16.854775807s')) == '9223372036.854776s' && timestamp(0).getHours('25:00') == 1
    !quantity('1000m').isInteger() && quantity('1.5k').isInteger() && quantity('9Ei') == quantity('8Ei') && isQuantity('k')
    isURL('*') && !isURL('http://a#f') && !isURL('http://[x]') && url('//a/b#f').getHost() == 'a'
    url('/a%2fb c').getEscapedPath() == '/a/b%20c' && url('/?d=1;e=2&f=%zz&g=a+b').getQuery() == {'g': ['a b']}
    string(ip('::1.2.3.4')) == '::102:304' && url('HTTP://a') == url('http://a') && 'a'.matches('(?<n>a)')
  )cel");
}

TEST(Cel, RunsWhatKubernetesRefusesIfItIsStored) {
  for (const char* source : {"[2, 1].sort() == [1, 2]", "quantity('1').sign() == 1", "[1].existsOne(x, x == 1)",
                             "size({'a': 1, 'b': 'c'}) == 2", "[1].all(namespace, namespace > 0)", "{'in': true}.in",
                             "0XF == 15", "size([1],) == 1", "false && int('a') == 1 || true", "1 == 1.0"}) {
    const Program program = Program::CompileLeniently(source, {}).value();
    Meter meter(kCostLimit);
    EXPECT_TRUE(program.refusal()) << source;
    EXPECT_TRUE(program.Evaluate({}, meter).Is(true)) << source;
  }
}

TEST(Cel, HasOptionals) {
  ExpectEachLineHolds(R"cel(
    self.?a.b.orValue(0) == 1 && self.?x.y.z.orValue(7) == 7 && !self.a.?c.hasValue() && !has(self.?x.y)
    [1][?3].or(optional.of(2)).value() == 2 && self[?'a'].optMap(a, a.b + 1) == optional.of(2)
    [?self.?x, ?optional.of(dyn(1))] == [1] && {?'k': optional.none()} == {} && !optional.ofNonZeroValue('').hasValue()
    [1, 2].last().optFlatMap(n, [5, 6, 7][?n]).value() == 7 && optional.unwrap([optional.none(), optional.of(1)]) == [1]
  )cel",
                      R"({"a": {"b": 1}})");
}

TEST(Cel, HasTheStringAndListLibraries) {
  ExpectEachLineHolds(R"cel(
    'héllo'.charAt(1) == 'é' && 'héllo'.indexOf('l') == 2 && 'héllo'.lastIndexOf('l') == 3 && 'aa'.indexOf('a', 1) == 1
    'héllo'.substring(1, 3) == 'él' && ' a\n'.trim() == 'a' && 'aB'.upperAscii() + 'aB'.lowerAscii() == 'ABab'
    'a,,b,'.split(',') == ['a', '', 'b', ''] && 'a,b,c'.split(',', 2) == ['a', 'b,c'] && 'éa'.split('') == ['é', 'a']
    'aaa'.replace('a', 'bb', 2) == 'bbbba' && 'ab'.replace('', '-') == '-a-b-' && ['a', 'b'].join('/') == 'a/b'
    'abc'.contains('') && ''.contains('') && 'abc'.startsWith('ab') && !'abc'.endsWith('b') && strings.quote('"') == r'"\""'
    '%s is %d%% of %.1f, %x'.format(['a', 5, 2.25, 255]) == 'a is 5% of 2.2, ff' && '%s'.format([['a']]) == '["a"]'
    'a12b3'.matches('[0-9]') && 'a12b3'.find('[0-9]+') == '12' && 'a12b3'.findAll('[0-9]' + '+') == ['12', '3']
    'ab'.findAll('a*') == ['a', ''] && 'aaa'.findAll('a', 2).size() == 2
    [1, 2].isSorted() && [2, 1, 3].min() == 1 && ['a', 'b'].max() == 'b' && [1.5, 1.0].sum() == 2.5 && [].sum() == 0
    [1, 2, 1].lastIndexOf(1) == 2 && [1, 2, 1].distinct() == [1, 2] && [[1], [2, 3]].flatten().slice(1, 3) == [2, 3]
    [2, 3, 1].sort().reverse() == [3, 2, 1] && lists.range(3) == [0, 1, 2]
    sets.contains([1, 2], [2]) && sets.equivalent([1, 2, 2], [2, 1]) && !sets.intersects([1], [2])
  )cel");
}

TEST(Cel, HasTimesAndKubernetesTypes) {
  ExpectEachLineHolds(R"cel(
    duration('1h30m') > duration('89m') && duration('90s').getMinutes() == 1 && string(duration('-1.5s')) == '-1.5s'
    string(timestamp('2024-02-29T23:00:00.25-01:00') + duration('1s')) == '2024-02-29T23:00:01.25-01:00'
    timestamp(0).getDayOfWeek() == 4 && timestamp(0).getFullYear('-00:01') == 1969 && int(timestamp(-1)) == -1
    quantity('1536Mi').asInteger() == 1610612736 && quantity('500m').add(1) == quantity('1.5') && !isQuantity('1Kb')
    quantity('1e3').compareTo(quantity('1k')) == 0 && quantity('0.1n') == quantity('1n') && quantity('8Ei').sign() == 1
    ip('::1').isLoopback() && ip('192.0.2.1').family() == 4 && !isIP('192.0.2.01') && !ip.isCanonical('2001:DB8::1')
    cidr('192.0.2.9/24').containsIP('192.0.2.200') && string(cidr('192.0.2.9/29').masked()) == '192.0.2.8/29'
    !cidr('192.0.2.0/24').containsCIDR('192.0.0.0/16') && !isCIDR('192.0.2.0/33') && !isIP('::ffff:192.0.2.1')
    url('https://u@[::1]:80/a b?k=1&k=%41').getHostname() == '::1' && url('https://example.com:80').getPort() == '80'
    url('/a b?k=1&k=%41').getEscapedPath() == '/a%20b' && url('/?k=1&k=%41').getQuery() == {'k': ['1', 'A']}
    !isURL('example.com') && !isURL('https://example.com:port') && isURL('mailto:someone')
    semver('1.10.0').isGreaterThan(semver('1.9.0')) && semver('1.0.0-rc.1').isLessThan(semver('1.0.0+build'))
    !isSemver('v1.2') && semver('v1.02', true).minor() == 2
    !format.dns1123Label().validate('a-b').hasValue() && format.named('uuid').value().validate('x').hasValue()
  )cel");
}

TEST(Cel, TestsStringFormats) {
  const std::string_view cases[][3] = {{"date-time", "2024-02-29T00:00:00Z", "2023-02-29T00:00:00Z"},
                                       {"duration", "3 days", "soon"},
                                       {"hostname", "a.example.com", "-a.example.com"},
                                       {"hostname", "a-b", "ab-c"},
                                       {"ipv4", "192.0.2.1", "::1"},
                                       {"ipv4", "192.000.002.001", "192.0.2.256"},
                                       {"cidr", "010.0.0.0/08", "10.0.0.0/33"},
                                       {"byte", "YQ==", ""},
                                       {"byte", "YWJj", "YW\nJj"},
                                       {"isbn", "978-0321751041", "978-0321751042"},
                                       {"mac", "01:02:03:04:05:06", "01:02:03"}};
  for (const auto& [name, good, bad] : cases) {
    EXPECT_TRUE(FindFormat(name)(good)) << good;
    EXPECT_FALSE(FindFormat(name)(bad)) << bad;
  }
  EXPECT_EQ(FindFormat("int32"), nullptr);
  EXPECT_EQ(FindFormat("k8s-short-name"), nullptr);
}

TEST(Cel, ReadsJsonByItsShape) {
  const auto set = std::make_shared<const Shape>(Shape{.kind = Kind::kList, .unordered = true});
  const ShapePtr shape = RecordShape({{"ratio", ShapeOf(Kind::kDouble)},
                                      {"wait", ShapeOf(Kind::kDuration)},
                                      {"x-y.z", nullptr},
                                      {"namespace", nullptr},
                                      {"unset", nullptr},
                                      {"set", set}});
  ExpectEachLineHolds(R"cel(
    self.ratio / 2.0 == 0.5 && self.wait == duration('48h') && self.set == [2, 1] && size(self.set + [2, 3]) == 3
    self.x__dash__y__dot__z && self.__namespace__ == self.namespace && !has(self.unset)
  )cel",
                      R"({"ratio": 1, "wait": "2d", "x-y.z": true, "namespace": "n", "unset": null, "set": [1, 2]})",
                      shape);
}

TEST(Cel, RefusesMistakesWithTheirPlace) {
  const ShapePtr shape = RecordShape({{"sizes", ShapeOf(Kind::kList, ShapeOf(Kind::kInt))}});
  EXPECT_EQ(Outcome("1 +\n  )"), "ERROR: <input>:2:3: Syntax error: expected a value but found ')'");
  EXPECT_EQ(Outcome("self.sises", "{}", shape), "ERROR: <input>:1:5: undefined field 'sises'");
  EXPECT_THAT(Program::Compile("1 +\n é").error().message, testing::EndsWith("\n |  é\n | .^"));
  EXPECT_THAT(Outcome("self.sizes.all(n, n == 'big')", "{}", shape), HasSubstr("'_==_' applied to '(int, string)'"));
  for (const char* bad : {"",
                          "'open",
                          "1 2",
                          "slef",
                          "has(self)",
                          "[1].all(1, true)",
                          "9223372036854775808",
                          "'\\q'",
                          "1 + 1.0",
                          "1 && true",
                          "'a'.matches('(')",
                          "'a'.size(1)",
                          "[1,,]",
                          "self.",
                          "a ? b",
                          "[1, 'a']",
                          "'a' == null",
                          "duration('soon')",
                          "{1: 1, 2u: 2}",
                          "{1: 1}[1u]",
                          "[1][dyn(null)]",
                          "uint(6.022e23)",
                          "'a,b'.split(',')[0] == 1",
                          "[[1]].max()",
                          "sets.contains([1], [1u])",
                          "true ? 1 : null",
                          "[?1]",
                          "'%d %d'.format([1])",
                          "'%f'.format([1])",
                          "-!true",
                          "rb'a'",
                          "[1].all(x, x, true)"}) {
    EXPECT_THAT(Outcome(bad), StartsWith("ERROR")) << bad;
  }
}

TEST(Cel, ReportsWhatItUsesAndLacks) {
  const Variable variables[] = {{"self", nullptr}, {"oldSelf", nullptr}};
  const Program program =
      *Program::Compile("self.shout() || math.sqrt(2) > 1 || [1].all(oldSelf, oldSelf > 0)", variables);
  EXPECT_THAT(program.missing_functions(), ElementsAre("shout", "math.sqrt"));
  EXPECT_FALSE(program.Uses("oldSelf"));
  EXPECT_TRUE(Program::Compile("self == oldSelf", variables)->Uses("oldSelf"));
}

TEST(Cel, StopsAtItsLimits) {
  for (const std::string& deep : {Repeated("(", 5000) + "1", Repeated("!-", 5000) + "true", "1" + Repeated("+1", 5000),
                                  "self" + Repeated(".a", 5000), Repeated("true?1:", 5000) + "1"}) {
    EXPECT_THAT(Outcome(deep), HasSubstr("nested more than"));
  }
  EXPECT_EQ(Outcome(Repeated("false || ", 5000) + "true"), "true");
  for (const std::string& dear : {std::string("lists.range(999).all(a, lists.range(999).all(b, true)) || true"),
                                  "['ab']" + Repeated(".map(s, s + s)", 60), std::string("lists.range(1000000000000)"),
                                  "[[1]]" + Repeated(".map(x, x + x)", 50),
                                  "[[dyn(1)]" + Repeated(".map(x, dyn([x, x]))", 40) + "].all(x, x == x)"}) {
    EXPECT_THAT(Outcome(dear), HasSubstr("cost limit exceeded")) << dear;
  }
}

// Three-valued logic, as a model: a failure is the middle value, && the minimum and || the maximum.
std::pair<std::string, int> RandomFormula(Random& random, int depth) {
  if (depth == 0) {
    const int truth = static_cast<int>(random.Below(3));
    return {truth == 0 ? "false" : truth == 1 ? "(1 / 0 == 0)" : "true", truth};
  }
  const auto [left, a] = RandomFormula(random, depth - 1);
  const auto [right, b] = RandomFormula(random, static_cast<int>(random.Below(depth)));
  switch (random.Below(4)) {
    case 0:
      return {fmt::format("({} && {})", left, right), std::min(a, b)};
    case 1:
      return {fmt::format("({} || {})", left, right), std::max(a, b)};
    case 2:
      return {fmt::format("[0, 1].all(i, i == 0 ? {} : {})", left, right), std::min(a, b)};
    default:
      return {"!" + left, 2 - a};
  }
}

TEST(CelProperty, LogicAgreesWithItsModel) {
  constexpr std::string_view kOutcomes[] = {"false", "failed: division by zero", "true"};
  Random random(1);
  for (int round = 0; round < 300; ++round) {
    const auto [formula, truth] = RandomFormula(random, 4);
    ASSERT_EQ(Outcome(formula), kOutcomes[truth]) << formula;
  }
}

TEST(CelProperty, EveryFunctionReturnsItsDeclaredKindOrFails) {
  const std::vector<Value> samples = [] {
    std::vector<Value> values;
    for (const char* source : {"null",
                               "true",
                               "0",
                               "-1",
                               "2",
                               "9223372036854775807",
                               "-9223372036854775808",
                               "0u",
                               "18446744073709551615u",
                               "0.0 / 0.0",
                               "-1e300",
                               "''",
                               "'é%s'",
                               "'1.2.3'",
                               "'(a|'",
                               "'%.'",
                               "b'\\xff'",
                               "[]",
                               "[2, 1]",
                               "[dyn([1]), dyn('a'), dyn(0.5)]",
                               "{'a': 1}",
                               "duration('-1h')",
                               "timestamp(0)",
                               "optional.none()",
                               "quantity('-8Ei')",
                               "ip('::1')",
                               "cidr('192.0.2.0/0')",
                               "url('/?%')",
                               "semver('1.0.0-a')",
                               "format.uri()"}) {
      Meter meter(kCostLimit);
      values.push_back(Program::Compile(source)->Evaluate({}, meter));
    }
    return values;
  }();
  Random random(2);
  for (const auto part : {OperatorLibrary, ConversionLibrary, StringLibrary, PatternLibrary, ListLibrary, TimeLibrary,
                          QuantityLibrary, NetworkLibrary, SemverLibrary, FormatLibrary}) {
    for (const Overload& overload : part()) {
      for (int round = 0; round < 40; ++round) {
        std::vector<Value> values;
        while (values.size() < overload.parameters.size()) {
          const Value& sample = samples[random.Below(samples.size())];
          const Kind wanted = overload.parameters[values.size()];
          if (wanted == Kind::kAny || wanted == sample.kind()) values.push_back(sample);
        }
        Meter meter(1000);
        const Value result = overload.call({values, meter, nullptr});
        const bool gives_an_item = overload.name == "sum" || overload.name == "min" || overload.name == "max";
        ASSERT_TRUE(result.failed() || overload.result == Kind::kAny || gives_an_item ||
                    result.kind() == overload.result)
            << overload.name;
      }
    }
  }
}

TEST(CelTimestamps, AreReadDifferentlyByARuleAndBySchemas) {
  EXPECT_EQ(Outcome("string(timestamp('2024-02-29T1:00:00,50+24:00'))"), "2024-02-29T01:00:00.5+24:00");
  EXPECT_THAT(Outcome("timestamp('2024-02-29t12:00:00z')"), HasSubstr("invalid timestamp"));
  EXPECT_TRUE(FindFormat("date-time")("2024-02-29t12:00:00z"));
  EXPECT_FALSE(FindFormat("date-time")("2024-02-29T12:00:00+24:00"));
}

}  // namespace
}  // namespace skiff::cel
