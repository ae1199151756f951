#include "kubectl-lite/command.h"

#include <algorithm>
#include <array>

#include "base/text.h"

namespace skiff::lite {
namespace {

bool IsFlagWord(std::string_view word) {
  // "-5m" is an operand, so that the command can say what is wrong with it.
  return word.size() > 1 && word[0] == '-' && (word[1] < '0' || word[1] > '9');
}

bool WantsNextWord(const Flag* flag, std::string_view word) {
  const bool bare = word.starts_with("--") ? word.find('=') == std::string_view::npos : word.size() == 2;
  return flag != nullptr && bare && !flag->value.empty() && flag->implied.empty();
}

const Flag* FindFlagOfAny(std::span<const Command> commands, std::string_view word) {
  for (const Command& command : commands) {
    if (const Flag* flag = FindFlag(&command, word)) return flag;
  }
  return nullptr;
}

// The command with the longest name that the leading operands spell.
const Command* FindCommand(std::span<const Command> commands, std::span<const std::string> words) {
  const Command* found = nullptr;
  std::string spelt;
  for (size_t i = 0; i < words.size() && words[i] != "--"; ++i) {
    if (IsFlagWord(words[i])) {
      const Flag* flag = found != nullptr ? FindFlag(found, words[i]) : nullptr;
      if (WantsNextWord(flag != nullptr ? flag : FindFlagOfAny(commands, words[i]), words[i])) ++i;
      continue;
    }
    spelt += (spelt.empty() ? "" : " ") + words[i];
    for (const Command& command : commands) {
      if (command.name == spelt || Contains(command.aliases, spelt)) found = &command;
    }
  }
  return found;
}

Result<> AddFlag(Arguments& arguments, const Flag& flag, std::optional<std::string_view> given) {
  const std::string_view value = given.value_or(flag.value.empty() ? "true" : flag.implied);
  const std::vector<std::string_view> choices = flag.value.empty() ? Split("true|false", '|') : flag.Choices();
  const auto fits = [&](std::string_view choice) {
    return choice.ends_with('=') ? value.starts_with(choice) : value == choice;
  };
  if (!choices.empty() && std::none_of(choices.begin(), choices.end(), fits)) {
    return Misuse("--{} cannot be \"{}\"; it takes {}", flag.name, value, fmt::join(choices, ", "));
  }
  arguments.flags.emplace_back(flag.name, value);
  return {};
}

// Reads the flag in words[at], moving `at` on if its value is the next word.
Result<> ReadFlag(Arguments& arguments, std::span<const std::string> words, size_t& at) {
  std::string word = words[at];
  while (true) {
    const Flag* flag = FindFlag(arguments.command, word);
    const bool is_long = word.starts_with("--");
    if (flag == nullptr) {
      return Misuse("unknown flag {}; see `kubectl-lite {}{}--help`",
                    is_long ? Cut(word, '=').first : word.substr(0, 2),
                    arguments.command ? arguments.command->name : "", arguments.command ? " " : "");
    }
    if (WantsNextWord(flag, word)) {
      if (++at == words.size()) return Misuse("--{} needs a value", flag->name);
      return AddFlag(arguments, *flag, words[at]);
    }
    const size_t name_end = is_long ? std::min(word.find('='), word.size()) : 2;
    const std::string_view rest = std::string_view(word).substr(name_end);
    if (rest.empty()) return AddFlag(arguments, *flag, std::nullopt);
    if (rest[0] == '=') return AddFlag(arguments, *flag, rest.substr(1));
    if (!flag->value.empty()) return AddFlag(arguments, *flag, rest);
    // Switches may share a dash, as in -Aw.
    SKIFF_TRY(AddFlag(arguments, *flag, std::nullopt));
    word.erase(1, 1);
  }
}

}  // namespace

std::vector<std::string_view> Flag::Choices() const {
  const bool placeholder = std::any_of(value.begin(), value.end(), [](char c) { return c >= 'A' && c <= 'Z'; });
  return placeholder ? std::vector<std::string_view>() : Split(value, '|');
}

std::span<const Flag> GlobalFlags() {
  static constexpr auto kFlags = std::to_array<Flag>({
      {"namespace", 'n', "NAME", "The namespace, in place of the kubeconfig's"},
      {"kubeconfig", 0, "FILE", "In place of KUBECONFIG, or the default data folder's"},
      {"context", 0, "NAME", "The kubeconfig's context to use"},
      {"token", 0, "TOKEN", "A bearer token, in place of the kubeconfig's credentials"},
      {"as", 0, "USER", "Impersonate a user"},
      {"as-group", 0, "GROUP", "Impersonate a group too; may be repeated"},
      {"help", 'h', "", "Show help"},
  });
  return kFlags;
}

const Flag* FindFlag(const Command* command, std::string_view word) {
  if (!IsFlagWord(word)) return nullptr;
  for (const std::span<const Flag> flags : {command ? command->flags : std::span<const Flag>(), GlobalFlags()}) {
    for (const Flag& flag : flags) {
      if (word[1] == '-' ? Cut(word.substr(2), '=').first == flag.name : word[1] == flag.letter) return &flag;
    }
  }
  return nullptr;
}

bool Arguments::Has(std::string_view flag) const { return !All(flag).empty(); }

std::string Arguments::Text(std::string_view flag, std::string_view fallback) const {
  const std::vector<std::string> values = All(flag);
  return values.empty() ? std::string(fallback) : values.back();
}

std::vector<std::string> Arguments::All(std::string_view flag) const {
  std::vector<std::string> values;
  for (const auto& [name, value] : flags) {
    if (name == flag) values.push_back(value);
  }
  return values;
}

Result<std::optional<int32_t>> Arguments::Count(std::string_view flag) const {
  if (!Has(flag)) return std::nullopt;
  const std::optional<int32_t> count = ParseInteger<int32_t>(Text(flag));
  if (count && *count >= 0) return count;
  return Misuse("--{} takes a whole number from 0 to {}, not \"{}\"", flag, INT32_MAX, Text(flag));
}

Result<std::optional<Duration>> Arguments::Span(std::string_view flag) const {
  if (!Has(flag)) return std::nullopt;
  const Result<Duration> duration = ParseDuration(Text(flag));
  if (duration.ok() && *duration >= Duration::zero()) return *duration;
  return Misuse("--{} takes a duration such as 30s or 1h30m, not \"{}\"", flag, Text(flag));
}

Result<Deadline> Arguments::Timeout(Duration fallback) const {
  constexpr auto kAsGoodAsNever = std::chrono::years(100);
  const Duration timeout = SKIFF_TRY(Span("timeout")).value_or(fallback);
  return timeout == Duration::zero() || timeout > kAsGoodAsNever ? kNever : After(timeout);
}

Result<Arguments> ParseArguments(std::span<const Command> commands, std::span<const std::string> words) {
  Arguments arguments{FindCommand(commands, words)};
  bool flags_ended = false;
  for (size_t at = 0; at < words.size(); ++at) {
    if (flags_ended || !IsFlagWord(words[at])) {
      arguments.operands.push_back(words[at]);
    } else if (words[at] == "--") {
      flags_ended = true;
    } else if (const Result<> read = ReadFlag(arguments, words, at); !read.ok()) {
      // An unknown command is the greater mistake.
      if (arguments.command == nullptr && !arguments.operands.empty()) break;
      return read.error();
    }
  }
  if (arguments.command != nullptr) {
    const auto name_words =
        static_cast<ptrdiff_t>(std::min(Split(arguments.command->name, ' ').size(), arguments.operands.size()));
    arguments.operands.erase(arguments.operands.begin(), arguments.operands.begin() + name_words);
  }
  return arguments;
}

}  // namespace skiff::lite
