#pragma once

#include <string>
#include <string_view>

#include "base/result.h"
#include "net/http/message.h"

namespace skiff::net {

struct Url {
  std::string scheme;  // "http" or "https".
  std::string host;    // An IPv6 address has no brackets.
  int port = 0;        // The scheme's, if the URL names none.
  std::string target;  // The path and query as written, which may be empty.
};

Result<Url> ParseUrl(std::string_view text);

// Percent-encodes all but letters, digits and "-._~": fit for a path segment or either half of a parameter.
std::string Escape(std::string_view text);
// A percent sign that starts no escape stands for itself.
std::string Unescape(std::string_view text);

// Accepts anything, since real clients leave characters such as '=', '!' and '(' unescaped. '+' is a space.
Fields ParseQuery(std::string_view query);
// The path, and after it the escaped query if there is one.
std::string Target(std::string_view path, const Fields& query);

}  // namespace skiff::net
