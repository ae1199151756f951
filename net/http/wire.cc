#include "net/http/wire.h"

#include <boost/beast/http/basic_parser.hpp>
#include <boost/beast/http/error.hpp>
#include <boost/beast/http/status.hpp>
#include <chrono>
#include <ctime>
#include <utility>

#include "base/text.h"
#include "net/http/refusals.h"
#include "net/http/url.h"

namespace skiff::net {
namespace {

namespace http = boost::beast::http;
using BeastError = boost::beast::error_code;
using BeastText = boost::beast::string_view;

constexpr size_t kMaxTrailers = 63;
constexpr size_t kMaxChunkHeaderBytes = 4 << 10;  // The last one's includes the trailers.

Error WireRefusal(int status, std::string message) {
  return {.reason = Reason::kBadRequest, .message = std::move(message), .code = status};
}

Error MalformedHttp(std::string_view what) { return Fail(Reason::kBadRequest, "malformed HTTP: {}", what); }

// Keeps what Beast's parser reports. Limits on bytes are the caller's to enforce.
template <bool kIsRequest>
class MessageParser : public http::basic_parser<kIsRequest> {
 public:
  MessageParser() {
    this->header_limit(UINT32_MAX);
    this->body_limit(boost::none);
  }

  // A message never quotes a header's value, which may be a credential.
  Result<> ParseHead(std::string_view head) {
    // Like Go, and unlike Beast, this takes a bare LF. Beast would also join a folded header to the one before it.
    std::string lines;
    lines.reserve(head.size() + 1);
    while (!head.empty()) {
      auto [line, rest] = Cut(head, '\n');
      head = rest;
      if (line.ends_with('\r')) line.remove_suffix(1);
      if (line.starts_with(' ') || line.starts_with('\t')) return MalformedHttp("a header is folded");
      if (line.empty() && lines.empty()) continue;  // Some clients end a body with a line break.
      // Beast wants a space after the status, even where no phrase follows.
      const bool status_line = !kIsRequest && lines.empty();
      lines.append(line).append(status_line ? " \r\n" : "\r\n");
    }
    headers.reserve(8);
    BeastError error;
    this->put(boost::asio::buffer(lines), error);
    if (refusal) return *refusal;
    if (kIsRequest && error == http::error::bad_version &&
        Cut(Cut(lines, ' ').second, ' ').second.starts_with("HTTP/")) {
      return WireRefusal(505, "only HTTP/1.1 and 1.0 are served");
    }
    if (error == http::error::need_more) return MalformedHttp("the first line is incomplete");
    if (error) return MalformedHttp(error.message());
    return {};
  }

  Framing framing() const {
    if (this->is_done()) return {};
    if (this->chunked()) return {Framing::Kind::kChunked};
    if (this->need_eof()) return {Framing::Kind::kUntilClosed};
    return {Framing::Kind::kLength, *this->content_length()};
  }

  std::string method;
  std::string target;
  int status = 0;
  bool version_1_0 = false;
  Fields headers;  // Or, after the head, trailers.
  std::optional<Error> refusal;
  std::string_view piece;              // Of the body.
  std::optional<uint64_t> chunk_left;  // Nothing before the first chunk.

 private:
  void on_request_impl(http::verb, BeastText verb, BeastText path, int version, BeastError&) override {
    method = verb;
    target = path;
    version_1_0 = version == 10;
  }

  void on_response_impl(int code, BeastText, int version, BeastError&) override {
    status = code;
    version_1_0 = version == 10;
  }

  // Beast passes over codings that it does not know, and takes a list of lengths. Two readers could differ on either.
  void on_field_impl(http::field field, BeastText name, BeastText value, BeastError& error) override {
    if (field == http::field::transfer_encoding && !EqualIgnoringCase(value, "chunked")) {
      refusal = WireRefusal(501, "the only Transfer-Encoding known is chunked");
    } else if (field == http::field::content_length && !ParseInteger<uint64_t>(value)) {
      refusal = MalformedHttp("Content-Length is not a number");
    } else if (headers.size() == kMaxHeaders) {
      refusal = TooManyHeaders(kMaxHeaders);
    }
    if (refusal) error = http::error::bad_field;
    headers.emplace_back(name, value);
  }

  // An override from Boost 1.90. Before that, trailers go to on_field_impl.
  void on_trailer_field_impl(http::field field, BeastText name, BeastText value, BeastError& error) {
    on_field_impl(field, name, value, error);
  }

  void on_chunk_header_impl(uint64_t size, BeastText extensions, BeastError& error) override {
    if (HasControlCharacter(extensions)) error = http::error::bad_chunk_extension;
    if (size > 0) chunk_left = size;
  }

  size_t on_chunk_body_impl(uint64_t left, BeastText bytes, BeastError& error) override {
    chunk_left = left - bytes.size();
    return on_body_impl(bytes, error);
  }

  size_t on_body_impl(BeastText bytes, BeastError&) override { return (piece = bytes).size(); }
  void on_header_impl(BeastError&) override {}
  void on_body_init_impl(const boost::optional<uint64_t>&, BeastError&) override {}
  void on_finish_impl(BeastError&) override {}
};

// Just past the first empty line that ends at or after `from`; or zero.
size_t FindEndOfHead(std::string_view text, size_t from) {
  for (size_t end = text.find('\n', from); end != std::string_view::npos; end = text.find('\n', end + 1)) {
    const std::string_view before = text.substr(0, end);
    if (before.ends_with("\n\r") || before.ends_with('\n')) return end + 1;
  }
  return 0;
}

// As Go words it.
std::string_view StatusPhrase(int status) {
  if (status == 413) return "Request Entity Too Large";
  const http::status known = http::int_to_status(status);
  return known == http::status::unknown ? "" : http::obsolete_reason(known);
}

}  // namespace

Result<std::string_view> ReadHead(BufferedStream& stream, size_t max_bytes, Deadline deadline) {
  size_t searched = 0;
  while (true) {
    const std::string_view text = stream.buffered().substr(0, max_bytes);
    if (const size_t end = FindEndOfHead(text, searched); end > 0) return stream.Take(end);
    if (text.size() == max_bytes) return HeadersTooLarge(max_bytes);
    searched = text.size();
    SKIFF_TRY(stream.FillOrFail(deadline));
  }
}

Result<RequestHead> ParseRequestHead(std::string_view head) {
  MessageParser<true> parser;
  SKIFF_TRY(parser.ParseHead(head));
  RequestHead parsed{.framing = parser.framing(), .version_1_0 = parser.version_1_0};
  HttpRequest& request = parsed.request;
  request.method = std::move(parser.method);
  request.target = std::move(parser.target);
  if (!request.target.starts_with('/')) request.target = SKIFF_TRY(ParseUrl(request.target)).target;
  if (request.target.empty()) request.target = "/";
  DecodeTarget(request);
  request.headers = std::move(parser.headers);
  return parsed;
}

void DecodeTarget(HttpRequest& request) {
  const auto [path, query] = Cut(request.target, '?');
  request.path = Unescape(path);
  request.query = ParseQuery(query);
}

Result<ResponseHead> ParseResponseHead(std::string_view head, std::string_view request_method) {
  MessageParser<false> parser;
  parser.skip(request_method == "HEAD");
  SKIFF_TRY(parser.ParseHead(head));
  if (parser.status < 100) return MalformedHttp("bad status");
  const bool keep_alive = parser.keep_alive() && !parser.version_1_0 && parser.status != 101;
  return ResponseHead{parser.status, std::move(parser.headers), parser.framing(), keep_alive};
}

class BodyReader::Parser : public MessageParser<false> {
 public:
  // Beast learns a framing only from a head.
  explicit Parser(Framing framing) {
    std::string head = "HTTP/1.1 200 OK\r\n";
    if (framing.kind == Framing::Kind::kChunked) AppendHeader(head, "Transfer-Encoding", "chunked");
    if (framing.kind == Framing::Kind::kLength) AppendHeader(head, "Content-Length", std::to_string(framing.length));
    ParseHead(head + "\r\n").value();
    headers.clear();
  }

  // How many of the bytes it has used: none if it needs more.
  Result<size_t> Parse(std::string_view bytes) {
    if (chunked() && chunk_left.value_or(0) == 0) {
      bytes = bytes.substr(0, kMaxChunkHeaderBytes);
      // Beast would wait for four bytes to say so.
      const bool overrun = chunk_left && !bytes.empty() && bytes[0] != '\r';
      if (overrun) return MalformedHttp("a chunk is longer than its stated size");
      // Beast 1.81 asserts that it has all of "0\r\n\r\n".
      if (bytes.starts_with('0') && bytes.size() < 5) return size_t{0};
    }
    BeastError error;
    const size_t used = put(boost::asio::buffer(bytes), error);
    if (error && error != http::error::need_more) return MalformedHttp(error.message());
    if (error && bytes.size() == kMaxChunkHeaderBytes) return MalformedHttp("a chunk's header is too long");
    if (headers.size() > kMaxTrailers) return MalformedHttp("too many trailers");
    return used;
  }
};

BodyReader::BodyReader(BufferedStream& stream, Framing framing)
    : stream_(stream), parser_(std::make_shared<Parser>(framing)) {}

bool BodyReader::finished() const { return parser_->is_done(); }

Result<std::string_view> BodyReader::Next(Deadline deadline) {
  while (!finished() && parser_->piece.empty()) {
    if (!stream_.Take(SKIFF_TRY(parser_->Parse(stream_.buffered()))).empty()) continue;
    if (SKIFF_TRY(stream_.Fill(deadline))) continue;
    BeastError error;
    parser_->put_eof(error);
    if (error) return Fail(Reason::kServiceUnavailable, "the body was cut short");
  }
  return std::exchange(parser_->piece, {});
}

bool StatusHasBody(int status) { return status >= 200 && status != 204 && status != 304; }

// Looks at every character, without stopping early, so that it compiles to vector instructions.
bool HasControlCharacter(std::string_view text) {
  unsigned char found = 0;
  for (const unsigned char c : text) found |= ((c < ' ') & (c != '\t')) | (c == 0x7f);
  return found != 0;
}

// Formatted once a second on each thread.
std::string_view HttpDateNow() {
  thread_local std::time_t formatted = 0;
  thread_local char text[32] = "";
  const std::time_t now = std::chrono::system_clock::to_time_t(std::chrono::system_clock::now());
  if (std::exchange(formatted, now) != now) {
    std::tm parts{};
    std::strftime(text, sizeof text, "%a, %d %b %Y %H:%M:%S GMT", gmtime_r(&now, &parts));
  }
  return text;
}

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
