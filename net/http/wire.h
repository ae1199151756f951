#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "base/fiber.h"
#include "base/result.h"
#include "net/buffered_stream.h"
#include "net/http/message.h"

// HTTP/1.1 as bytes, over Boost.Beast, for the server and the client alike. A refusal's HttpStatus() is the one to
// answer with.
namespace skiff::net {

inline constexpr size_t kMaxHeaders = 1000;

// How the end of a body is known.
struct Framing {
  enum class Kind { kLength, kChunked, kUntilClosed };
  Kind kind = Kind::kLength;
  uint64_t length = 0;
};

struct RequestHead {
  HttpRequest request;  // All but its body and peer.
  Framing framing;
  bool version_1_0 = false;
};

struct ResponseHead {
  int status = 0;
  Fields headers;
  Framing framing;
  bool keep_alive = true;
};

// Everything up to the first empty line, valid until the stream is read again.
Result<std::string_view> ReadHead(BufferedStream& stream, size_t max_bytes, Deadline deadline);
Result<RequestHead> ParseRequestHead(std::string_view head);
// Fills in the path and the query.
void DecodeTarget(HttpRequest& request);
Result<ResponseHead> ParseResponseHead(std::string_view head, std::string_view request_method);

// Undoes a body's framing.
class BodyReader {
 public:
  BodyReader(BufferedStream& stream, Framing framing);

  bool finished() const;
  // The next piece, valid until the stream is read again. Empty at the end. May be called again after kTimeout.
  Result<std::string_view> Next(Deadline deadline);

 private:
  class Parser;

  BufferedStream& stream_;
  std::shared_ptr<Parser> parser_;
};

bool StatusHasBody(int status);
// Other than a tab.
bool HasControlCharacter(std::string_view text);
// For a Date header. Valid until the caller next waits.
std::string_view HttpDateNow();
void AppendStatusLine(std::string& out, int status);
// Escapes control characters, so that no text can start a header of its own.
void AppendHeader(std::string& out, std::string_view name, std::string_view value);
// Leaves out Content-Length and Transfer-Encoding, which only the sender of the body can state truly.
void AppendHeaders(std::string& out, const Fields& headers);

}  // namespace skiff::net
