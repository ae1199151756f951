#include "containers/engine/engine.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "base/random.h"
#include "containers/engine/output.h"
#include "containers/engine/runtime.h"
#include "containers/testing/mock_engine.h"

namespace skiff::containers {
namespace {

using ::testing::HasSubstr;

TEST(Engine, AMissingOneIsOneLineThatNamesTheSocket) {
  const TemporaryFolder folder = TemporaryFolder::Create().value();
  const std::string socket = folder.path() / "nothing";
  const std::string message = Runtime::Open({socket, "mine", folder.path()}).error().message;
  EXPECT_THAT(message, HasSubstr("no container engine answers at " + socket));
  EXPECT_THAT(message, ::testing::Not(HasSubstr("\n")));
  EXPECT_THAT(Engine::Connect("ssh://engine.invalid").error().message, HasSubstr("not a Unix socket"));
}

TEST(Engine, APullFailsIfItsProgressSaysSo) {
  const MockEngine mock([](net::Exchange& exchange) {
    EXPECT_EQ(exchange.request().path, "/v1.44/images/create");
    EXPECT_EQ(net::Parameter(exchange.request().query, "fromImage"), "registry.invalid:5000/app:latest");
    exchange.Respond({.body = "{\"status\":\"Pulling\"}\n{\"error\":\"manifest unknown\"}\n"});
  });
  const Engine engine = Engine::Connect(mock.options().container_host).value();
  EXPECT_EQ(engine.version(), "docker://29.0.0");
  EXPECT_EQ(engine.PullImage("registry.invalid:5000/app").error().message, "manifest unknown");
  EXPECT_TRUE(engine.InspectImage("a/../../containers/x").Is(Reason::kInvalid));
}

TEST(Engine, ReadsTimesInAnyZone) {
  const MockEngine mock([](net::Exchange& exchange) {
    exchange.Respond(
        {.body = R"({"State": {"StartedAt": "2030-01-01T02:00:00.25+02:00", "FinishedAt": "0001-01-01T00:00:00Z"}})"});
  });
  const InspectedContainer container = Engine::Connect(mock.options().container_host)->Inspect("id").value();
  EXPECT_EQ(FormatTime(container.started.value(), 2), "2030-01-01T00:00:00.25Z");
  EXPECT_FALSE(container.finished.has_value());
}

TEST(Runtime, RemovesOnlyItsOwnEvenIfTheEngineListsMore) {
  std::vector<std::string> deleted;
  const MockEngine mock([&](net::Exchange& exchange) {
    if (exchange.request().method == "DELETE") deleted.push_back(exchange.request().path);
    exchange.Respond({.body = R"([
        {"Id": "sandbox", "Labels": {"skiff.cluster": "mine", "skiff.owner": "pod"}},
        {"Id": "app", "Labels": {"skiff.cluster": "mine", "skiff.owner": "pod", "skiff.container": "app"}},
        {"Id": "other-cluster", "Labels": {"skiff.cluster": "theirs", "skiff.owner": "pod"}},
        {"Id": "climber", "Labels": {"skiff.cluster": "mine", "skiff.owner": ".."}},
        {"Id": "unlabelled"}])"});
  });
  EXPECT_EQ(Runtime::Open(mock.options())->RemoveEverything().value(), 2);
  EXPECT_THAT(deleted, ::testing::ElementsAre("/v1.44/containers/app", "/v1.44/containers/sandbox",
                                              "/v1.44/networks/skiff-mine"));
}

TEST(OutputDecoder, SeparatesTheStreamsHoweverTheyAreCut) {
  for (uint64_t seed = 0; seed < 200; ++seed) {
    Random random(seed);
    std::string written[2];
    std::string framed;
    for (int frame = 0; frame < 6; ++frame) {
      const std::string bytes = random.Suffix(static_cast<int>(random.Below(300)));
      const uint64_t stream = random.Below(2);
      written[stream] += bytes;
      framed += OutputFrame(static_cast<char>(stream + 1), bytes);
    }
    OutputDecoder decoder(/*tty=*/false);
    std::string read[2];
    for (std::string_view rest = framed; !rest.empty();) {
      std::string_view input = rest.substr(0, 1 + random.Below(20));
      rest.remove_prefix(input.size());
      while (!input.empty()) {
        const OutputDecoder::Piece piece = decoder.Take(input);
        read[piece.error ? 1 : 0] += piece.bytes;
      }
    }
    EXPECT_THAT(read, ::testing::ElementsAreArray(written)) << seed;
  }
}

}  // namespace
}  // namespace skiff::containers
