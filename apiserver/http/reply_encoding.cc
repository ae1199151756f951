#include "apiserver/http/reply_encoding.h"

#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "base/text.h"
#include "net/http/gzip.h"

namespace skiff::apiserver {

void JsonIndenter::Append(std::string& out, std::string_view piece) {
  const auto break_line = [&] { out.append(1, '\n').append(2 * depth_, ' '); };
  for (const char c : piece) {
    if (quoted_) {
      out += c;
      if (std::exchange(escaped_, false)) continue;
      escaped_ = c == '\\';
      quoted_ = c != '"';
      continue;
    }
    const bool closes = c == '}' || c == ']';
    if (closes) --depth_;
    if (closes != just_opened_) break_line();
    out += c;
    quoted_ = c == '"';
    just_opened_ = c == '{' || c == '[';
    if (just_opened_) ++depth_;
    if (c == ',') break_line();
    if (c == ':') out += ' ';
  }
}

bool WantsPrettyJson(const net::HttpRequest& request) {
  if (const std::string_view asked = net::Parameter(request.query, "pretty").value_or(""); !asked.empty()) {
    constexpr std::string_view kTrue[] = {"1", "t", "T", "true", "True", "TRUE"};
    return Contains(kTrue, asked);
  }
  const std::string_view agent = net::Header(request.headers, "User-Agent");
  return agent.starts_with("curl") || agent.starts_with("Wget") || agent.starts_with("Mozilla");
}

bool AcceptsGzip(const net::HttpRequest& request) {
  return net::HeaderHasToken(request.headers, "Accept-Encoding", "gzip");
}

void AddGzipHeaders(net::Fields& headers) {
  headers.emplace_back("Content-Encoding", "gzip");
  headers.emplace_back("Vary", "Accept-Encoding");
}

net::HttpResponse EncodedFor(const net::HttpRequest& request, net::HttpResponse response) {
  constexpr size_t kMaxPlainBytes = 128 << 10;
  if (WantsPrettyJson(request) && net::Header(response.headers, "Content-Type").starts_with("application/json")) {
    const std::string compact = std::exchange(response.body, {});
    JsonIndenter().Append(response.body, compact);
  }
  if (response.body.size() > kMaxPlainBytes && AcceptsGzip(request)) {
    response.body = net::GzipEncoder().Encode(response.body, /*last=*/true);
    AddGzipHeaders(response.headers);
  }
  return response;
}

std::string WarningHeader(std::string_view warning) {
  constexpr size_t kMaxWarningLength = 2048;
  std::string value = "299 - \"";
  for (const char character : Printable(WellFormed(warning.substr(0, kMaxWarningLength)))) {
    if (character == '"' || character == '\\') value += '\\';
    value += character;
  }
  return value + '"';
}

}  // namespace skiff::apiserver
