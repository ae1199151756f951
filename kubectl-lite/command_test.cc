#include "kubectl-lite/command.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <set>
#include <sstream>

#include "base/random.h"
#include "base/text.h"
#include "kubectl-lite/completion.h"
#include "kubectl-lite/program.h"

namespace skiff::lite {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

std::vector<std::string> WordsOf(std::string_view line) {
  const std::vector<std::string_view> words = Split(line, ' ');
  return {words.begin(), words.end()};
}

Result<Arguments> ParseLine(std::string_view line) { return ParseArguments(Commands(), WordsOf(line)); }

std::vector<std::string> CompletionsOf(std::string_view line) {
  std::stringstream unused;
  return Complete(WordsOf(line), {unused, unused, unused});
}

TEST(ArgumentsTest, FlagsMayStandAnywhereInAnySpelling) {
  for (const char* line : {"--namespace x get pods -o wide", "get -n x pods --output=wide", "-o wide get pods -nx",
                           "get pods -n=x -owide"}) {
    const Arguments arguments = ParseLine(line).value();
    EXPECT_EQ(arguments.command->name, "get") << line;
    EXPECT_THAT(arguments.operands, ElementsAre("pods")) << line;
    EXPECT_EQ(arguments.Text("namespace") + arguments.Text("output"), "xwide") << line;
  }
}

TEST(ArgumentsTest, SwitchesShareADashAndCanBeTurnedOff) {
  const Arguments arguments = ParseLine("get pods -Awoname --no-headers=false").value();
  EXPECT_TRUE(arguments.On("all-namespaces") && arguments.On("watch"));
  EXPECT_EQ(arguments.Text("output"), "name");
  EXPECT_FALSE(arguments.On("no-headers", true));
}

TEST(ArgumentsTest, ALetterMeansWhatItsCommandSays) {
  EXPECT_THAT(ParseLine("logs -f web")->operands, ElementsAre("web"));
  EXPECT_EQ(ParseLine("apply -f web")->Text("filename"), "web");
}

TEST(ArgumentsTest, AnOptionalValueNeedsAnEqualsSign) {
  const Arguments arguments = ParseLine("rollout undo --dry-run deployment/web").value();
  EXPECT_EQ(arguments.Text("dry-run"), "server");
  EXPECT_THAT(arguments.operands, ElementsAre("deployment/web"));
}

TEST(ArgumentsTest, TheLongestNameWinsAndTwoDashesEndFlags) {
  const Arguments arguments = ParseLine("create deploy web --image=app -- sh -c true").value();
  EXPECT_EQ(arguments.command->name, "create deployment");
  EXPECT_THAT(arguments.operands, ElementsAre("web", "sh", "-c", "true"));
}

TEST(ArgumentsTest, MistakesAreNamed) {
  EXPECT_THAT(ParseLine("get pods --colour=red").error().message, HasSubstr("unknown flag --colour;"));
  EXPECT_THAT(ParseLine("get pods -n").error().message, HasSubstr("--namespace needs a value"));
  EXPECT_THAT(ParseLine("rollout undo --via=magic").error().message, HasSubstr("subresource, spec-field"));
  EXPECT_THAT(ParseLine("scale --replicas=-1")->Count("replicas").error().message, HasSubstr("not \"-1\""));
  EXPECT_THAT(ParseLine("settle --timeout=5")->Span("timeout").error().message, HasSubstr("not \"5\""));
}

TEST(ArgumentsTest, NoWordIsInventedOrFatal) {
  const std::vector<std::string> pool =
      WordsOf("get rollout undo create -- - -n -o= --via --dry-run -Aw -= --= x -5m --help ");
  Random random(1);
  for (int round = 0; round < 3000; ++round) {
    std::vector<std::string> words;
    for (uint64_t count = random.Below(6); count > 0; --count) words.push_back(pool[random.Below(pool.size())]);
    const Result<Arguments> arguments = ParseArguments(Commands(), words);
    for (const std::string& operand : arguments.value_or({}).operands) EXPECT_TRUE(Contains(words, operand));
  }
}

TEST(CommandTableTest, NoCommandHasTwoFlagsOfOneSpelling) {
  for (const Command& command : Commands()) {
    std::vector<Flag> flags = command.flags;
    flags.insert(flags.end(), GlobalFlags().begin(), GlobalFlags().end());
    std::set<std::string> spellings;
    for (const Flag& flag : flags) {
      EXPECT_TRUE(spellings.emplace(flag.name).second) << command.name << " --" << flag.name;
      EXPECT_TRUE(flag.letter == 0 || spellings.emplace(1, flag.letter).second) << command.name << " -" << flag.letter;
    }
  }
}

TEST(CommandTableTest, EveryCommandHasHelpWithoutACluster) {
  for (const Command& command : Commands()) {
    std::stringstream text;
    EXPECT_EQ(lite::Run(WordsOf(fmt::format("{} --help", command.name)), {text, text, text}), 0);
    EXPECT_THAT(text.str(), HasSubstr(fmt::format("Usage: kubectl-lite {}", command.name)));
  }
}

TEST(CompletionTest, OffersCommandsFlagsAndChoices) {
  EXPECT_THAT(CompletionsOf("roll"), ElementsAre("rollout"));
  EXPECT_THAT(CompletionsOf("-n x rollout re"), ElementsAre("restart", "resume"));
  EXPECT_THAT(CompletionsOf("rollout undo --to"), ElementsAre("--to-revision", "--token"));
  EXPECT_THAT(CompletionsOf("rollout undo --via sub"), ElementsAre("subresource", "subresource-deferred"));
  EXPECT_THAT(CompletionsOf("rollout undo --via=c"), ElementsAre("--via=client"));
  EXPECT_THAT(CompletionsOf("apply -f "), ElementsAre());
}

}  // namespace
}  // namespace skiff::lite
