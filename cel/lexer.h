#pragma once

#include <string_view>
#include <vector>

#include "base/result.h"
#include "cel/value.h"

namespace skiff::cel {

struct Token {
  enum Type { kEnd, kSymbol, kWord, kLiteral };

  Type type = kEnd;
  std::string_view text;
  size_t position = 0;
  Value literal;          // For the magnitude of the least int, a failure: it is valid only after a minus sign.
  bool misspelt = false;  // A literal whose meaning is plain, but which CEL does not have, such as 0XFF.
};

// Ends with a token of type kEnd.
Result<std::vector<Token>> Tokenize(std::string_view source);

// kInvalid, with the line and column of this offset, and that line marked.
Error MistakeAt(std::string_view source, size_t position, std::string_view what);

}  // namespace skiff::cel
