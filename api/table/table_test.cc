#include "api/table/table.h"

#include <gtest/gtest.h>

#include "api/codec.h"
#include "api/text/json_path.h"
#include "proto/autoscaling/v2/autoscaling.pb.h"
#include "proto/core/v1/pod.pb.h"

namespace skiff::api {
namespace {

using namespace std::chrono_literals;

constexpr Time kTableTime = Time(1893456300s);  // Five minutes into 2030.

JsonArray RowOfYaml(const Resource& resource, std::string_view yaml) {
  return TableCells(resource, FromYamlText(resource.type, yaml).value(), kTableTime);
}

TEST(TableRows, HaveOneCellForEachColumn) {
  for (const Resource& resource : BuiltinResources()) {
    EXPECT_EQ(RowOfYaml(resource, "metadata: {name: a}").size(), TableColumns(resource).size())
        << resource.id.Qualified();
  }
}

TEST(TableRows, SayWhyAPodIsNotRunning) {
  const auto summary = [](const std::string& status, const std::string& metadata = "") {
    const JsonArray row = RowOfYaml(ResourceOf<core::v1::Pod>(), "{metadata: {" + metadata +
                                                                     "}, spec: {initContainers: [{name: i}], "
                                                                     "containers: [{name: a}, {name: b}]}, status: {" +
                                                                     status + "}}");
    return fmt::format("{} {} {}", row[1].as_string().c_str(), row[2].as_string().c_str(), row[3].as_string().c_str());
  };
  EXPECT_EQ(summary("phase: Pending, initContainerStatuses: [{name: i, state: {running: {}}}]"), "0/2 Init:0/1 0");
  EXPECT_EQ(summary("initContainerStatuses: [{name: i, restartCount: 2, state: {terminated: {exitCode: 3}}}]"),
            "0/2 Init:ExitCode:3 2");
  EXPECT_EQ(
      summary(
          "phase: Running, containerStatuses: [{ready: true, state: {running: {}}}, {restartCount: 4, state: {waiting: "
          "{reason: CrashLoopBackOff}}, lastState: {terminated: {finishedAt: '2030-01-01T00:04:50Z'}}}]"),
      "1/2 CrashLoopBackOff 4 (10s ago)");
  EXPECT_EQ(summary("phase: Succeeded, containerStatuses: [{state: {terminated: {reason: Completed}}}]"),
            "0/2 Completed 0");
  EXPECT_EQ(summary("phase: Failed, reason: Evicted"), "0/2 Evicted 0");
  EXPECT_EQ(summary("phase: Running", "deletionTimestamp: '2030-01-01T00:00:00Z'"), "0/2 Terminating 0");
}

TEST(TableRows, ShowAnAutoscalersFirstTargets) {
  const JsonArray row = RowOfYaml(ResourceOf<autoscaling::v2::HorizontalPodAutoscaler>(), R"(
spec:
  metrics:
  - resource: {name: cpu, target: {averageUtilization: 50}}
  - resource: {name: memory, target: {averageValue: 1Gi}}
  - pods: {}
status: {currentMetrics: [{resource: {current: {averageUtilization: 200}}}]})");
  EXPECT_EQ(row[2], "cpu: 200%/50%, memory: <unknown>/1Gi + 1 more...");
}

TEST(TableRows, OfACustomKindFollowItsColumnsAndTheirTypes) {
  const auto column = [](const char* type, const char* path) { return PrinterColumn{.type = type, .json_path = path}; };
  const Resource widgets{
      .type = TypeNamed("example.test/v1", "Widget"),
      .columns = {column("integer", ".spec.size"), column("string", ".spec"), column("boolean", ".spec.size"),
                  column("date", ".metadata.creationTimestamp"), column("string", ".spec[")}};
  EXPECT_EQ(
      JsonText(RowOfYaml(widgets, "{metadata: {name: w, creationTimestamp: '2030-01-01T00:00:00Z'}, spec: {size: 3}}")),
      R"(["w",3,"{\"size\":3}",null,"5m",null])");
}

TEST(TableAges, LosePrecisionAsTheyGrow) {
  const std::pair<Duration, std::string_view> ages[] = {
      {-2s, "<invalid>"},   {-1s, "0s"},         {119s, "119s"},    {120s, "2m"},         {599s, "9m59s"},
      {601s, "10m"},        {179min, "179m"},    {181min, "3h1m"},  {47h + 59min, "47h"}, {49h, "2d1h"},
      {8 * 24h + 1h, "8d"}, {731 * 24h, "2y1d"}, {3000 * 24h, "8y"}};
  for (const auto& [age, text] : ages) EXPECT_EQ(HumanDuration(age), text);
}

TEST(JsonPaths, SelectMembersSlicesAndFilteredElements) {
  const Json root =
      ParseJson(R"({"a.b": 1, "list": [{"k": "x]", "n": 1}, {"k": "y", "n": 2, "on": true}, {"n": 3}]})").value();
  const std::pair<std::string_view, std::string_view> cases[] = {{R"(.a\.b)", "1"},
                                                                 {R"(['a\.b'])", "1"},
                                                                 {"['a.b']", ""},
                                                                 {".list[*].n", "123"},
                                                                 {"..n", "123"},
                                                                 {".list[-1].*", "3"},
                                                                 {".list[1:].n", "23"},
                                                                 {".list[:-1].n", "12"},
                                                                 {".list[9].n", ""},
                                                                 {".absent.n", ""},
                                                                 {R"(.list[?(@.k=="x]")].n)", "1"},
                                                                 {".list[?(@.k != 'y')].n", "1"},
                                                                 {".list[?(@.n>=2)].n", "23"},
                                                                 {".list[?(@.on)].n", "2"},
                                                                 {".list[?(@.on==true)].n", "2"}};
  for (const auto& [path, expected] : cases) {
    std::string found;
    for (const Json* value : SelectJsonPath(root, path).value()) found += JsonText(*value);
    EXPECT_EQ(found, expected) << path;
  }
  for (const char* path : {"list", ".list[", ".list[a]", ".list[?(k)]", ".list[?(@.k=1)]", ".list[?(@.k==x)]"}) {
    EXPECT_TRUE(SelectJsonPath(root, path).Is(Reason::kBadRequest)) << path;
  }
}

}  // namespace
}  // namespace skiff::api
