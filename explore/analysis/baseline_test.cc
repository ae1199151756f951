#include "explore/analysis/baseline.h"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "explore/analysis/testing/recordings.h"

namespace skiff::explore {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;

std::vector<std::string> Departures(std::vector<Recording> undisturbed, const Story& disturbed) {
  std::vector<std::string> lines;
  for (const Difference& difference : Baseline::Learn(std::move(undisturbed)).value().Compare(disturbed.run)) {
    lines.push_back(difference.object.name + " " + difference.what);
  }
  return lines;
}

TEST(Baseline, NamesWhatIsMissingLeftOverOrDifferent) {
  const Story usual = Story().Write("maps/a").Write("maps/b", "{data: {gone: 1, port: 80}}");
  EXPECT_THAT(Departures({usual.run}, usual), IsEmpty());
  EXPECT_THAT(Departures({usual.run}, Story().Write("maps/b", "{data: {new: 2, port: 81}}").Write("maps/c")),
              ElementsAre("a is missing", "b lacks data.gone: 1", "b also has data.new: 2",
                          "b has data.port: 81, and not 80", "c is left over"));
}

TEST(Baseline, ComparesOnlyWhatTheControllerOrTheWorkloadWrote) {
  const Story usual = Story().Write("pods/a", "{}", Author::kCluster).Write("pods/b", "{}", Author::kCluster);
  EXPECT_THAT(Departures({usual.run}, Story().Write("pods/c", "{}", Author::kCluster)), IsEmpty());
  EXPECT_THAT(Departures({usual.run}, Story(usual).Delete("pods/b")), ElementsAre("b is missing"));
}

TEST(Baseline, MasksWhatTheServerChoosesWhereverItStands) {
  const auto story = [](char digit) {
    const std::string pod = "web-" + std::string(5, digit);
    return Story()
        .Write("pods/" + pod, fmt::format("{{metadata: {{generateName: web-}}, status: {{podIP: 10.0.0.{}}}}}", digit))
        .Write("deployments.apps/web", fmt::format("{{status: {{replicas: {}}}}}", digit))
        .Write("maps/web", fmt::format("{{observedGeneration: {0}, note: '{1} at 10.0.0.{0}:80, since "
                                       "2030-01-01T00:00:0{0}Z, for 0000000{0}-0000-0000-0000-000000000000'}}",
                                       digit, pod));
  };
  EXPECT_THAT(Departures({story('1').run}, story('2')), IsEmpty());
  EXPECT_THAT(Departures({story('1').run}, story('2').Write("pods/web-bbbbb", "{metadata: {generateName: web-}}")),
              ElementsAre("web-* matches 2 objects, and not 1"));
}

TEST(Baseline, LearnsWhichNamesKeysAndValuesDifferByChance) {
  const auto story = [](std::string_view word, int port = 80) {
    return Story()
        .Write(fmt::format("maps/key-{}", word), fmt::format("{{token: {0}, ids: {{{0}: 1}}, port: {1}}}", word, port))
        .Write("maps/key-ring");
  };
  const std::vector<Recording> usual = {story("abc").run, story("abd").run, story("abe").run};
  EXPECT_THAT(Departures(usual, story("xyz")), IsEmpty());
  EXPECT_THAT(Departures(usual, story("xyz", 81)), ElementsAre("key-* has port: 81, and not 80"));
  EXPECT_THAT(Departures(usual, story("xyz").Delete("maps/key-ring")), ElementsAre("key-ring is missing"));
  EXPECT_THAT(Departures(usual, story("xyz").Write("maps/key-xyz", "{port: 80}")),
              ElementsAre(R"(key-* lacks token: "abc")"));
}

TEST(Baseline, TakesNoPartOfAClockForAPrefix) {
  EXPECT_THAT(Departures({Story().Write("maps/b-20300101-0958").run, Story().Write("maps/b-20300101-0959").run},
                         Story().Write("maps/b-20300102-0000")),
              IsEmpty());
}

TEST(Baseline, IgnoresOrderInListsAndWithholdsSecrets) {
  const Story usual = Story().Write("maps/a", "{list: [1, 2]}").Write("secrets/b", "{data: {key: YQ==}}");
  EXPECT_THAT(
      Departures({usual.run}, Story().Write("maps/a", "{list: [2, 1]}").Write("secrets/b", "{data: {key: Yg==}}")),
      ElementsAre("b has data.key: (withheld), and not (withheld)"));
}

TEST(Baseline, RefusesRunsThatEndWithDifferentObjects) {
  EXPECT_THAT(Baseline::Learn({Story().Write("maps/a").run, Story().Write("maps/a").Write("maps/b").run}),
              api::FailsSaying(Reason::kInvalid, "maps/default/b (how many: 0, 1)"));
}

}  // namespace
}  // namespace skiff::explore
