#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "apiserver/http/reply_encoding.h"
#include "net/http/gzip.h"
#include "net/http/server.h"

namespace skiff::apiserver {

// Replies are written in pieces of about this size, which stay in the processor's cache.
inline constexpr size_t kReplyChunkBytes = 128 << 10;

// Sends a body as it is made, so that a client that does not read holds only a piece of it. One that turns out to be
// short is sent whole, with its length.
class ReplyWriter {
 public:
  struct Encoding {
    bool indented = false;
    bool compressed = false;  // As in Kubernetes, only if it is long.

    static Encoding AskedFor(const net::HttpRequest& request, std::string_view content_type);
  };

  ReplyWriter(net::Exchange& exchange, int status, net::Fields headers, Encoding encoding);

  // What is appended here is sent by the next two.
  std::string& pending() { return pending_; }
  // Sends what is pending, if that is enough for a piece. False once the client has gone.
  bool Drain();
  void Finish();

 private:
  bool TakePending();
  void SendPiece(std::string_view piece, bool last);

  net::Exchange& exchange_;
  const int status_;
  net::Fields headers_;
  const Encoding encoding_;
  std::string pending_;
  std::string indented_;
  JsonIndenter indenter_;
  std::optional<net::GzipEncoder> gzip_;
  bool streaming_ = false;
  bool gone_ = false;
};

}  // namespace skiff::apiserver
