#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "cel/shape.h"

// The receiver of format(), for checking a call as well as making it.
namespace skiff::cel {

struct FormatString {
  // Such as "%.2f", with the plain text before it.
  struct Clause {
    std::string before;
    char verb;
    int precision;
  };

  static Result<FormatString> Parse(std::string_view text);

  std::vector<Clause> clauses;
  std::string rest;
};

bool ClauseTakes(char verb, Kind kind);
std::string ClauseRefusal(char verb, std::string_view type);

}  // namespace skiff::cel
