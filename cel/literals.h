#pragma once

#include <optional>
#include <span>
#include <string>

#include "cel/syntax.h"

namespace skiff::cel {

struct LiteralMistake {
  size_t position;
  std::string what;
};

// Takes a tree that has its types. Computes what is constant, compiles its patterns, and gives the first literal that
// Kubernetes refuses: a list of mixed types, a format that its arguments do not fit, a conversion that must fail.
std::optional<LiteralMistake> PrepareLiterals(Node& root, std::span<const Variable> variables);

}  // namespace skiff::cel
