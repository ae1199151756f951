#include "explore/run/process.h"

#include <gtest/gtest.h>

#include <csignal>
#include <thread>

#include "base/text.h"

namespace skiff::explore {
namespace {

int StatusOf(Process& process) {
  while (!process.Poll()) std::this_thread::yield();
  return process.Poll().value_or(-1);
}

TEST(Process, GivesItsStatusAndItsLines) {
  std::vector<std::string> lines;
  auto process =
      Process::Start(R"(echo "$WORD"; printf unfinished >&2; exit 3)", {{"WORD", "a $b"}}, [&](std::string_view line) {
        lines.emplace_back(line);
      }).value();
  EXPECT_EQ(StatusOf(*process), 3);
  process.reset();
  EXPECT_EQ(lines, (std::vector<std::string>{"a $b", "unfinished"}));
}

TEST(Process, TakesEvenADaemonWithIt) {
  auto process = Process::Start("setsid tail -f /dev/null & echo $!", {}).value();
  EXPECT_EQ(StatusOf(*process), 0);
  const pid_t daemon = ParseInteger<pid_t>(Trim(process->output())).value();
  EXPECT_EQ(kill(daemon, 0), 0);
  process.reset();
  EXPECT_EQ(kill(daemon, 0), -1);
}

}  // namespace
}  // namespace skiff::explore
