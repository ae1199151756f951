#include "kubectl-lite/output.h"

#include <gtest/gtest.h>

#include "base/random.h"
#include "base/text.h"
#include "kubectl-lite/description.h"
#include "kubectl-lite/line_diff.h"
#include "kubectl-lite/path_template.h"

namespace skiff::lite {
namespace {

TEST(GridTest, AlignsByCharactersAndDisarmsCells) {
  Grid grid;
  grid.Add({"NAME", "NOTE"});
  grid.Add({"naïve", ""});
  grid.Add({"a", "\033[2J"});
  EXPECT_EQ(grid.Take(), "NAME    NOTE\nnaïve\na       " + Printable("\033[2J") + "\n");
  grid.Add({"b", "later"});
  EXPECT_EQ(grid.Take(), "b       later\n");
}

TEST(PrettyJsonTest, IndentsAndSorts) {
  EXPECT_EQ(PrettyJson(api::ParseJson(R"({"b":[1,{}],"a":[]})").value()),
            "{\n    \"a\": [],\n    \"b\": [\n        1,\n        {}\n    ]\n}\n");
}

TEST(DescriptionTest, AlignsEachSectionByItself) {
  Description description;
  description.Add("Name", "web");
  description.AddJson("Spec", api::ParseJson(R"({"a":1,"longer":["x","y"]})").value());
  description.Add("Labels", "");
  EXPECT_EQ(description.Text(), "Name:    web\nSpec:\n  a:       1\n  longer:  x\n           y\nLabels:  <none>\n");
}

TEST(PathTemplateTest, FillsPathsRangesAndStrings) {
  const api::Json list = api::ParseJson(R"({"kind":"List","items":[{"name":"a","n":1},{"name":"b","n":2}]})").value();
  EXPECT_EQ(FillPathTemplate("{.items[*].name}!{.absent}", list).value(), "a b!");
  EXPECT_EQ(FillPathTemplate(R"({range .items[*]}{$.kind}/{.name}={.n}{"}\n"}{end})", list).value(),
            "List/a=1}\nList/b=2}\n");
  EXPECT_EQ(FillPathTemplate(R"({.items[?(@.name=="b")]})", list).value(), R"({"n":2,"name":"b"})");
  for (const char* bad : {"{.items", "{range .items[*]}", "{end}", "{.items[}", "{\"a}"})
    EXPECT_FALSE(FillPathTemplate(bad, list).ok()) << bad;
}

TEST(LineDiffTest, ShowsThreeLinesAroundEachChange) {
  EXPECT_EQ(UnifiedDiff("a\nb\n", "a\nb\n"), "");
  EXPECT_EQ(UnifiedDiff("", "a\n"), "@@ -0,0 +1 @@\n+a\n");
  EXPECT_EQ(UnifiedDiff("1\n2\n3\n4\n5\n6\n7\n8\n9\n", "x\n2\n3\n4\n5\n6\n7\n8\n"),
            "@@ -1,4 +1,4 @@\n-1\n+x\n 2\n 3\n 4\n@@ -6,4 +6,3 @@\n 6\n 7\n 8\n-9\n");
}

// What `patch` would make of the text.
std::string ApplyHunks(std::string_view before, std::string_view hunks) {
  const std::vector<std::string_view> lines = Split(before, '\n');
  std::string after;
  size_t next = 0;
  const auto copy_until = [&](size_t end) {
    while (next < end) after += fmt::format("{}\n", lines.at(next++));
  };
  for (const std::string_view line : Split(hunks, '\n')) {
    if (line.starts_with("@@ -")) {
      copy_until(std::max(std::stoul(std::string(line.substr(4))), 1UL) - 1);
    } else if (!line.empty()) {
      if (line[0] != '+' && lines.at(next++) != line.substr(1)) return "(does not apply)";
      if (line[0] != '-') after += fmt::format("{}\n", line.substr(1));
    }
  }
  copy_until(lines.empty() ? 0 : lines.size() - 1);
  return after;
}

TEST(LineDiffTest, TurnsOneTextIntoTheOther) {
  Random random(7);
  for (int round = 0; round < 500; ++round) {
    std::string before;
    std::string after;
    for (uint64_t count = random.Below(40); count > 0; --count) {
      const std::string line = fmt::format("{}\n", random.Below(6));
      if (random.Below(10) != 0) before += line;
      if (random.Below(10) != 0) after += line;
    }
    ASSERT_EQ(ApplyHunks(before, UnifiedDiff(before, after)), after) << before;
  }
}

}  // namespace
}  // namespace skiff::lite
