#include "kubectl-lite/program.h"

#include <ostream>

#include "base/text.h"
#include "kubectl-lite/commands/commands.h"
#include "kubectl-lite/completion.h"
#include "kubectl-lite/output.h"
#include "kubectl-lite/session.h"

namespace skiff::lite {
namespace {

std::string FlagsHelp(std::span<const Flag> flags) {
  Grid grid("  ");
  for (const Flag& flag : flags) {
    std::string spelling =
        flag.letter != 0 ? fmt::format("-{}, --{}", flag.letter, flag.name) : fmt::format("    --{}", flag.name);
    const bool listed = !flag.Choices().empty();
    const std::string_view value = listed ? "CHOICE" : flag.value;
    if (!value.empty()) spelling += flag.implied.empty() ? fmt::format(" {}", value) : fmt::format("[={}]", value);
    grid.Add({spelling,
              listed ? fmt::format("{}: {}", flag.help, fmt::join(flag.Choices(), ", ")) : std::string(flag.help)});
  }
  return grid.Take();
}

std::string UsageOf(const Command& command) {
  return std::string(Trim(fmt::format("kubectl-lite {} {}", command.name, command.usage)));
}

// Those whose names start with the words of `group`.
std::string CommandsHelp(std::string_view group) {
  Grid grid("  ");
  for (const Command& command : Commands()) {
    if (group.empty() || command.name.starts_with(fmt::format("{} ", group))) {
      grid.Add({std::string(command.name), std::string(command.summary)});
    }
  }
  return grid.Take();
}

std::string CommandHelp(const Command& command) {
  std::string text = fmt::format("{}.\n\nUsage: {}\n", command.summary, UsageOf(command));
  if (const std::string more = CommandsHelp(command.name); !more.empty()) text += "\nCommands:\n" + more;
  if (!command.flags.empty()) text += "\nFlags:\n" + FlagsHelp(command.flags);
  return text + "\nGlobal flags:\n" + FlagsHelp(GlobalFlags());
}

// For words that name no command: help on the group that they name, or on everything.
Result<> ShowOverview(Session& session) {
  const std::vector<std::string>& words = session.arguments().operands;
  const std::string group = fmt::format("{}", fmt::join(words, " "));
  if (const std::string commands = CommandsHelp(group); !commands.empty()) {
    session.Print("Usage: kubectl-lite COMMAND [FLAGS]\n\nCommands:\n{}\nGlobal flags:\n{}", commands,
                  FlagsHelp(GlobalFlags()));
    return {};
  }
  if (CommandsHelp(words[0]).empty()) return Misuse("unknown command \"{}\"; see `kubectl-lite --help`", words[0]);
  return Misuse("unknown command \"{}\"; see `kubectl-lite {} --help`", group, words[0]);
}

Result<> Dispatch(Session& session) {
  const Arguments& arguments = session.arguments();
  if (arguments.command == nullptr) return ShowOverview(session);
  const Command& command = *arguments.command;
  if (arguments.On("help")) {
    session.Print("{}", CommandHelp(command));
    return {};
  }
  if (arguments.operands.size() < command.least_operands)
    return Misuse("too few arguments; usage: {}", UsageOf(command));
  if (arguments.operands.size() > command.most_operands) {
    return Misuse("unexpected argument \"{}\"; usage: {}", arguments.operands[command.most_operands], UsageOf(command));
  }
  return command.run(session);
}

}  // namespace

std::span<const Command> Commands() {
  static const std::vector<Command> commands = [] {
    std::vector<Command> all;
    for (const auto add : {AddGetCommand, AddDescribeCommand, AddEventsCommand, AddLogsCommand, AddTopCommands,
                           AddApplyCommands, AddCreateCommands, AddDeleteCommand, AddEditCommands, AddDrainCommands,
                           AddRolloutStatusCommand, AddRolloutCommands, AddControlCommands, AddAboutCommands}) {
      add(all);
    }
    return all;
  }();
  return commands;
}

int Run(const std::vector<std::string>& words, const Environment& environment) {
  if (!words.empty() && words[0] == kCompleteCommand) {
    for (const std::string& word : Complete(std::span(words).subspan(1), environment)) environment.out << word << '\n';
    return 0;
  }
  std::vector<std::string> line = words;
  if (!line.empty() && line[0] == "help") line[0] = "--help";
  if (!line.empty() && line[0] == "--version") line[0] = "version";
  const Result<Arguments> arguments = ParseArguments(Commands(), line);
  Session session(environment, arguments.value_or({}));
  const Result<> outcome = arguments.ok() ? Dispatch(session) : arguments.error();
  if (!outcome.ok()) session.Report(outcome.error());
  if (!environment.out.flush()) session.Report(Fail(Reason::kInternalError, "cannot write the output"));
  return session.status();
}

}  // namespace skiff::lite
