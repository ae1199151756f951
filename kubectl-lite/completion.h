#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "kubectl-lite/program.h"

// The shells' scripts only ask the program, so they are never out of date.
namespace skiff::lite {

inline constexpr std::string_view kCompleteCommand = "__complete";

// What the last word, which may be empty, could become. Nothing where a shell should offer files.
std::vector<std::string> Complete(std::span<const std::string> words, const Environment& environment);

Result<std::string> CompletionScript(std::string_view shell);

}  // namespace skiff::lite
