// The figures here are those of Kubernetes 1.34.

#include <gtest/gtest.h>

#include <boost/json/parse.hpp>
#include <utility>

#include "cel/program.h"
#include "cel/types.h"

namespace skiff::cel {
namespace {

ShapePtr PricedRecord(std::map<std::string, ShapePtr, std::less<>> fields) {
  return std::make_shared<const Shape>(Shape{.kind = Kind::kMap, .record = true, .fields = std::move(fields)});
}

Program PricedProgram(std::string_view source) {
  const auto text = [](double characters) { return ShapeOf(Kind::kString, nullptr, 4 * characters); };
  const auto numbers = [](double items) { return ShapeOf(Kind::kList, ShapeOf(Kind::kInt), items); };
  const ShapePtr deep = PricedRecord({{"l", numbers(2)}, {"w", numbers(100)}});
  const Variable self[] = {{"self", PricedRecord({{"i", ShapeOf(Kind::kInt)},
                                                  {"b", ShapeOf(Kind::kBool)},
                                                  {"s", text(100)},
                                                  {"t", text(30)},
                                                  {"no", text(20)},
                                                  {"li", numbers(20)},
                                                  {"ls", ShapeOf(Kind::kList, text(50), 10)},
                                                  {"m", ShapeOf(Kind::kMap, text(40), 12)},
                                                  {"deep", ShapeOf(Kind::kList, deep, 2)}})}};
  return Program::Compile(source, self).value();
}

TEST(CelCost, IsEstimatedFromTheSizesThatTheSchemaAllows) {
  const std::pair<std::string_view, double> cases[] = {
      {"has(self.no)", 1},
      {"self.i == self.i", 4},
      {"self.s < self.t", 16},
      {"self.s.matches(self.t)", 1234},
      {"matches(self.s, 'abcdefgh')", 3},
      {"(self.b ? self.s : self.t).matches('a')", 45},
      {"self.ls.join(',')", 203},
      {"self.ls.isSorted()", 212},
      {"self.li.all(x, x > 0)", 103},
      {"self.li.exists(x, x > 0)", 123},
      {"self.li.exists_one(x, x == 1)", 64},
      {"self.li.map(x, x > 1, x)", 313},
      {"self.li.filter(x, x > 1)", 313},
      {"self.li.transformMap(i, x, x)", 113},
      {"self.li.transformMapEntry(i, x, {x: i})", 713},
      {"self.m.all(k, v, v.matches('abcdefgh'))", 459},
      {"self.ls.map(x, x)[0].matches('a')", 165},
      {"self.?i.optMap(x, x + 1) == self.?i", 22},
      {"format.uri().validate(self.s)", 1283},
      {"cidr('::1/128').containsCIDR(self.s)", 50},
      // The warts: a key has no size, nor has what comes from a call, and one path can overwrite another.
      {"self.m.all(k, k.matches('abcdefgh'))", 75},
      {"self.t.split(',').all(x, x.matches('a'))", 627},
      {"self.deep.all(x, x.l.all(y, true))", 27},
      {"self.deep.all(x, x.l.all(y, x.w.size() > 0))", 1415}};
  for (const auto& [source, cost] : cases) EXPECT_EQ(PricedProgram(source).estimated_cost(), cost) << source;
}

TEST(CelCost, HasNoBoundWhereASizeIsUnknown) {
  for (const char* source :
       {"'a' + string(self.i)", "self.m.a.matches('a')", "self.?s.orValue('').matches('a')", "['x', 'y'].join()",
        "self.?li.orValue([]).all(x, x > 0)", "type(1) == type(2)", "ip('::1') != ip('::1')"}) {
    EXPECT_GT(PricedProgram(source).estimated_cost(), 1e18) << source;
  }
}

TEST(CelCost, IsCountedAsItRuns) {
  boost::json::value self = boost::json::parse(R"({"i": 3, "b": true, "li": [3, 1, 2], "ls": ["b", "a"]})");
  self.as_object()["s"] = std::string(205, 'a');
  const std::pair<std::string_view, int64_t> cases[] = {{"self.?no.orValue('a')", 1},
                                                        {"self.li[self.i - 3]", 6},
                                                        {"self.b ? self.i : 0", 3},
                                                        {"self.i in [1, 2, 3]", 2},
                                                        {"self.i in self.li", 7},
                                                        {"self.i in dyn(self.li)", 6},
                                                        {"{'a': self.i}", 32},
                                                        {"self.li.all(x, false)", 8},
                                                        {"self.li.exists(x, false)", 15},
                                                        {"self.li.exists_one(x, x == 1)", 12},
                                                        {"self.li.map(x, 1)", 9},
                                                        {"self.li.filter(x, x > 1)", 35},
                                                        {"self.ls.map(x, x)[0]", 31},
                                                        {"self.s.matches('abcdefghi')", 65},
                                                        {"self.s + self.s", 45},
                                                        {"self.s.replace('a', 'bb')", 43},
                                                        {"self.ls.join(self.s)", 46},
                                                        {"format.uuid().validate(self.s)", 381},
                                                        {"cidr('::1/128').containsIP('::1')", 6}};
  for (const auto& [source, cost] : cases) {
    Meter meter(cost);
    EXPECT_FALSE(PricedProgram(source).Evaluate({Value::FromJson(self)}, meter).failed()) << source;
    EXPECT_EQ(meter.left(), 0) << source;
  }
}

}  // namespace
}  // namespace skiff::cel
