#include "apiserver/http/reply_encoding.h"

#include <optional>
#include <string>
#include <string_view>

#include "base/text.h"
#include "net/http/gzip.h"

namespace skiff::apiserver {
namespace {

// Works on the compact text, so that numbers keep their spelling and a long list is never parsed.
std::string IndentedJson(std::string_view json) {
  std::string out;
  size_t depth = 0;
  bool quoted = false;
  const auto break_line = [&] { out.append(1, '\n').append(2 * depth, ' '); };
  for (size_t at = 0; at < json.size(); ++at) {
    const char c = json[at];
    const std::string_view pair = json.substr(at, 2);
    if (quoted ? c == '\\' : (pair == "{}" || pair == "[]")) {
      out += pair;
      ++at;
      continue;
    }
    if (c == '"') quoted = !quoted;
    if (!quoted && (c == '}' || c == ']')) {
      --depth;
      break_line();
    }
    out += c;
    if (quoted) continue;
    if (c == '{' || c == '[') ++depth;
    if (c == '{' || c == '[' || c == ',') break_line();
    if (c == ':') out += ' ';
  }
  return out;
}

}  // namespace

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
    response.body = IndentedJson(response.body);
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
