#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/clock.h"
#include "base/fiber.h"
#include "base/result.h"

// Commands are rows of a table, from which parsing, help and completion all follow.
namespace skiff::lite {

class Session;

struct Flag {
  std::string_view name;
  char letter = 0;
  std::string_view value;  // A WORD for it, or its choices as "a|b|c". Empty for a switch.
  std::string_view help;
  std::string_view implied;  // If set, the value may be left out, and so needs "=" when it is given.

  std::vector<std::string_view> Choices() const;
};

// What a command's operands are, for completion.
enum class Operands { kOther, kObjects, kPods, kControllers, kSnapshots };

struct Command {
  std::string_view name;  // One or more words.
  std::string_view usage;
  std::string_view summary;
  Result<> (*run)(Session&) = nullptr;
  size_t least_operands = 0;
  size_t most_operands = 0;
  std::vector<Flag> flags;
  Operands operands = Operands::kOther;
  int failure_status = 1;
  std::vector<std::string_view> aliases;  // Each of as many words as the name.
};

inline constexpr size_t kAnyNumber = std::numeric_limits<size_t>::max();

inline constexpr Flag kTimeoutFlag{"timeout", 0, "DURATION", "Give up after this long; by default, never"};

// Flags that every command takes.
std::span<const Flag> GlobalFlags();

// A command line, checked against its command.
struct Arguments {
  const Command* command = nullptr;  // Null if the words name none, or only a group such as "rollout".
  std::vector<std::string> operands;
  std::vector<std::pair<std::string_view, std::string>> flags;

  bool Has(std::string_view flag) const;
  // Of a repeated flag the last value counts.
  std::string Text(std::string_view flag, std::string_view fallback = "") const;
  std::vector<std::string> All(std::string_view flag) const;
  bool On(std::string_view flag, bool fallback = false) const { return Has(flag) ? Text(flag) == "true" : fallback; }

  // Neither may be negative.
  Result<std::optional<int32_t>> Count(std::string_view flag) const;
  Result<std::optional<Duration>> Span(std::string_view flag) const;
  // When --timeout runs out. Zero means never.
  Result<Deadline> Timeout(Duration fallback = Duration::zero()) const;
};

// As with kubectl, flags may stand anywhere, even before the command; and "--" ends them.
Result<Arguments> ParseArguments(std::span<const Command> commands, std::span<const std::string> words);

// The flag that a word such as "--output", "--output=json" or "-o" names: the command's own, or a global one.
const Flag* FindFlag(const Command* command, std::string_view word);

template <typename... Args>
Error Misuse(fmt::format_string<Args...> format, Args&&... args) {
  return Fail(Reason::kBadRequest, format, std::forward<Args>(args)...);
}

}  // namespace skiff::lite
