#include "net/http/wire.h"

#include <algorithm>
#include <charconv>
#include <iterator>
#include <limits>
#include <utility>

#include "base/text.h"
#include "net/http/url.h"

namespace skiff::net {
namespace {

constexpr size_t kMaxHeaders = 1000;
constexpr size_t kMaxTrailers = 64;
constexpr size_t kMaxChunkLineBytes = 4 << 10;

Error WireRefusal(int status, std::string message) {
  return {.reason = Reason::kBadRequest, .message = std::move(message), .code = status};
}

Error MalformedHttp(std::string_view what) { return Fail(Reason::kBadRequest, "malformed HTTP: {}", what); }

// Looks at every character, without stopping early, so that it compiles to vector instructions.
bool HasControlCharacter(std::string_view text) {
  unsigned char found = 0;
  for (const unsigned char c : text) found |= ((c < ' ') & (c != '\t')) | (c == 0x7f);
  return found != 0;
}

bool IsHttpToken(std::string_view text) {
  return !text.empty() && std::all_of(text.begin(), text.end(), [](char c) {
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') ||
           std::string_view("-!#$%&'*+.^_`|~").find(c) != std::string_view::npos;
  });
}

std::string_view TakeHeadLine(std::string_view& text) {
  auto [line, rest] = Cut(text, '\n');
  text = rest;
  if (line.ends_with('\r')) line.remove_suffix(1);
  return line;
}

// A message never quotes a header's value, which may be a credential.
Result<Fields> ParseHeaderLines(std::string_view text) {
  Fields headers;
  headers.reserve(8);
  for (std::string_view line = TakeHeadLine(text); !line.empty(); line = TakeHeadLine(text)) {
    const auto [name, value] = Cut(line, ':');
    if (name.size() == line.size() || !IsHttpToken(name)) {
      return MalformedHttp(fmt::format("header {} has no valid name", headers.size() + 1));
    }
    if (HasControlCharacter(value)) return MalformedHttp(fmt::format("header {} has a control character", name));
    if (headers.size() == kMaxHeaders) return WireRefusal(431, fmt::format("more than {} headers", kMaxHeaders));
    headers.emplace_back(name, Trim(value));
  }
  return headers;
}

// Refuses whatever two readers could understand differently.
Result<std::optional<Framing>> StatedFraming(const Fields& headers) {
  std::optional<Framing> framing;
  for (const auto& [name, value] : headers) {
    Framing stated;
    if (EqualIgnoringCase(name, "Content-Length")) {
      const std::optional<uint64_t> length = ParseInteger<uint64_t>(value);
      if (!length) return MalformedHttp("Content-Length is not a number");
      stated.length = *length;
    } else if (EqualIgnoringCase(name, "Transfer-Encoding")) {
      if (!EqualIgnoringCase(value, "chunked")) return WireRefusal(501, "the only Transfer-Encoding known is chunked");
      stated.kind = Framing::Kind::kChunked;
    } else {
      continue;
    }
    if (framing && (framing->kind != stated.kind || framing->length != stated.length)) {
      return MalformedHttp("the length of the body is stated in two ways");
    }
    framing = stated;
  }
  return framing;
}

// Just past the first empty line that ends at or after `from`; or zero.
size_t FindEndOfHead(std::string_view text, size_t from) {
  for (size_t end = text.find('\n', from); end != std::string_view::npos; end = text.find('\n', end + 1)) {
    const std::string_view before = text.substr(0, end);
    if (before.ends_with("\n\r") || before.ends_with('\n')) return end + 1;
  }
  return 0;
}

std::string_view StatusPhrase(int status) {
  static constexpr std::pair<int, std::string_view> kPhrases[] = {
      {200, "OK"},
      {201, "Created"},
      {101, "Switching Protocols"},
      {202, "Accepted"},
      {204, "No Content"},
      {301, "Moved Permanently"},
      {302, "Found"},
      {304, "Not Modified"},
      {400, "Bad Request"},
      {401, "Unauthorized"},
      {403, "Forbidden"},
      {404, "Not Found"},
      {405, "Method Not Allowed"},
      {406, "Not Acceptable"},
      {408, "Request Timeout"},
      {409, "Conflict"},
      {410, "Gone"},
      {413, "Request Entity Too Large"},
      {415, "Unsupported Media Type"},
      {417, "Expectation Failed"},
      {422, "Unprocessable Entity"},
      {429, "Too Many Requests"},
      {431, "Request Header Fields Too Large"},
      {500, "Internal Server Error"},
      {501, "Not Implemented"},
      {502, "Bad Gateway"},
      {503, "Service Unavailable"},
      {504, "Gateway Timeout"},
      {505, "HTTP Version Not Supported"},
  };
  for (const auto& [code, phrase] : kPhrases) {
    if (code == status) return phrase;
  }
  return "";
}

}  // namespace

Result<std::string_view> ReadHead(BufferedStream& stream, size_t max_bytes, Deadline deadline) {
  size_t searched = 0;
  while (true) {
    const std::string_view text = stream.buffered().substr(0, max_bytes);
    if (const size_t end = FindEndOfHead(text, searched); end > 0) return stream.Take(end);
    if (text.size() == max_bytes) return WireRefusal(431, fmt::format("the headers exceed {} bytes", max_bytes));
    searched = text.size();
    SKIFF_TRY(stream.FillOrFail(deadline));
  }
}

Result<RequestHead> ParseRequestHead(std::string_view head) {
  std::string_view line = TakeHeadLine(head);
  if (line.empty()) line = TakeHeadLine(head);  // Some clients end a body with a line break.
  const auto [method, rest] = Cut(line, ' ');
  auto [target, version] = Cut(rest, ' ');
  if (!IsHttpToken(method) || !version.starts_with("HTTP/") || HasControlCharacter(line)) {
    return MalformedHttp("the first line is not \"METHOD TARGET HTTP/1.1\"");
  }
  if (version != "HTTP/1.1" && version != "HTTP/1.0") return WireRefusal(505, "only HTTP/1.1 and 1.0 are served");

  RequestHead parsed;
  HttpRequest& request = parsed.request;
  request.method = method;
  request.target = target;
  if (!target.starts_with('/')) request.target = SKIFF_TRY(ParseUrl(target)).target;
  if (request.target.empty()) request.target = "/";
  const auto [path, query] = Cut(request.target, '?');
  request.path = Unescape(path);
  request.query = ParseQuery(query);
  request.headers = SKIFF_TRY(ParseHeaderLines(head));
  parsed.framing = SKIFF_TRY(StatedFraming(request.headers)).value_or(Framing());
  parsed.version_1_0 = version == "HTTP/1.0";
  return parsed;
}

Result<ResponseHead> ParseResponseHead(std::string_view head, std::string_view request_method) {
  const auto [version, rest] = Cut(TakeHeadLine(head), ' ');
  ResponseHead parsed;
  parsed.status = ParseInteger<int>(Cut(rest, ' ').first).value_or(0);
  if (!version.starts_with("HTTP/1.") || parsed.status < 100 || parsed.status > 999) {
    return MalformedHttp("the reply does not start with \"HTTP/1.1 STATUS\"");
  }
  parsed.headers = SKIFF_TRY(ParseHeaderLines(head));
  if (StatusHasBody(parsed.status) && request_method != "HEAD") {
    parsed.framing = SKIFF_TRY(StatedFraming(parsed.headers)).value_or(Framing{Framing::Kind::kUntilClosed});
  }
  parsed.keep_alive = version == "HTTP/1.1" && parsed.status != 101 &&
                      parsed.framing.kind != Framing::Kind::kUntilClosed &&
                      !HeaderHasToken(parsed.headers, "Connection", "close");
  return parsed;
}

BodyReader::BodyReader(BufferedStream& stream, Framing framing)
    : stream_(stream),
      kind_(framing.kind),
      remaining_(kind_ == Framing::Kind::kUntilClosed ? std::numeric_limits<uint64_t>::max() : framing.length),
      state_(kind_ == Framing::Kind::kChunked ? State::kChunkSize
             : remaining_ > 0                 ? State::kData
                                              : State::kFinished) {}

Result<std::string_view> BodyReader::Next(Deadline deadline) {
  while (state_ != State::kData && !finished()) SKIFF_TRY(ReadChunkLine(deadline));
  if (!finished() && stream_.buffered().empty() && !SKIFF_TRY(stream_.Fill(deadline))) {
    if (kind_ != Framing::Kind::kUntilClosed) return Fail(Reason::kServiceUnavailable, "the body was cut short");
    state_ = State::kFinished;
  }
  if (finished()) return std::string_view();
  const std::string_view piece = stream_.Take(remaining_);
  remaining_ -= piece.size();
  if (remaining_ == 0) state_ = kind_ == Framing::Kind::kChunked ? State::kChunkEnd : State::kFinished;
  return piece;
}

Result<> BodyReader::ReadChunkLine(Deadline deadline) {
  const size_t end = stream_.buffered().substr(0, kMaxChunkLineBytes).find("\r\n");
  if (end == std::string_view::npos) {
    if (stream_.buffered().size() >= kMaxChunkLineBytes) return MalformedHttp("a chunk's header is too long");
    return stream_.FillOrFail(deadline);
  }
  const std::string_view line = stream_.Take(end + 2).substr(0, end);
  if (HasControlCharacter(line)) return MalformedHttp("a chunk's header has a control character");
  if (state_ == State::kChunkEnd) {
    if (!line.empty()) return MalformedHttp("a chunk is longer than its stated size");
    state_ = State::kChunkSize;
  } else if (state_ == State::kTrailers) {
    if (++trailers_ > kMaxTrailers) return MalformedHttp("too many trailers");
    if (line.empty()) state_ = State::kFinished;
  } else {
    const std::string_view size = Trim(Cut(line, ';').first);
    const auto [stop, failure] = std::from_chars(size.data(), size.data() + size.size(), remaining_, 16);
    if (failure != std::errc() || stop != size.data() + size.size()) return MalformedHttp("a chunk has no valid size");
    state_ = remaining_ > 0 ? State::kData : State::kTrailers;
  }
  return {};
}

bool StatusHasBody(int status) { return status >= 200 && status != 204 && status != 304; }

void AppendStatusLine(std::string& out, int status) {
  out.append("HTTP/1.1 ").append(std::to_string(status)).append(" ").append(StatusPhrase(status)).append("\r\n");
}

void AppendHeader(std::string& out, std::string_view name, std::string_view value) {
  if (HasControlCharacter(name) || HasControlCharacter(value)) {
    out.append(Printable(name)).append(": ").append(Printable(value)).append("\r\n");
  } else {
    out.append(name).append(": ").append(value).append("\r\n");
  }
}

void AppendHeaders(std::string& out, const Fields& headers) {
  for (const auto& [name, value] : headers) {
    if (EqualIgnoringCase(name, "Content-Length") || EqualIgnoringCase(name, "Transfer-Encoding")) continue;
    AppendHeader(out, name, value);
  }
}

}  // namespace skiff::net
