#include "skiff/commands/kept_flags.h"

#include <CLI/CLI.hpp>

#include "base/text.h"

namespace skiff {
namespace {

bool IsKeptFlag(std::string_view flag) {
  constexpr std::string_view kNeverKept[] = {"--name", "--data-dir", "--detach", "--help"};
  return !Contains(kNeverKept, flag);
}

}  // namespace

Result<> ApplyKeptFlags(CLI::App& command, const clusters::KeptFlags& kept) {
  for (const auto& [flag, values] : kept) {
    CLI::Option* option = command.get_option_no_throw(flag);
    if (option == nullptr || !IsKeptFlag(flag))
      return Fail(Reason::kBadRequest, "{} is no flag that a cluster keeps", flag);
    if (option->count() > 0) continue;
    try {
      option->add_result(values)->run_callback();
    } catch (const CLI::Error& error) {
      return Fail(Reason::kBadRequest, "{}", error.what());
    }
  }
  return {};
}

clusters::KeptFlags FlagsToKeep(const CLI::App& command) {
  clusters::KeptFlags flags;
  for (const CLI::Option* option : command.get_options()) {
    if (option->count() > 0 && IsKeptFlag(option->get_name())) flags[option->get_name()] = option->reduced_results();
  }
  return flags;
}

}  // namespace skiff
