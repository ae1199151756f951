#pragma once

#include <nghttp2/nghttp2.h>

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "net/socket.h"
#include "net/tls/stream.h"

namespace skiff::net {

// An nghttp2 session's way to its socket, for a server or a client. The frames of many streams share TLS records, and
// many records one write. Not thread-safe. Nothing here throws: a failure leaves it broken.
class Http2Wire {
 public:
  // Takes over the session.
  Http2Wire(nghttp2_session* session, Socket& socket, TlsStream& tls)
      : session_(session, nghttp2_session_del), socket_(socket), tls_(tls) {}

  nghttp2_session* session() const { return session_.get(); }
  bool broken() const { return broken_; }
  void Break() { broken_ = true; }

  // Takes the frames that the session has to send. True if it stopped since they are enough for one write.
  bool Gather();
  // The work of nghttp2's send_data_callback, by which a body is copied only once before it is encrypted.
  int GatherData(const uint8_t* frame_header, std::string_view data);
  // Waits until the socket has taken what was gathered.
  void Flush(std::chrono::milliseconds patience);
  // Gives back the memory that a large write needed.
  void Shrink();

 private:
  void Append(std::string_view bytes);
  void EndRecord();
  bool full() const;

  const std::unique_ptr<nghttp2_session, void (*)(nghttp2_session*)> session_;
  Socket& socket_;
  TlsStream& tls_;
  std::string frames_;   // Less than a record holds.
  std::string records_;  // Encrypted.
  bool broken_ = false;
};

inline std::string_view TextOf(const uint8_t* bytes, size_t size) {
  return {reinterpret_cast<const char*>(bytes), size};
}

// nghttp2 copies both as they are submitted, and puts the name in lower case.
inline nghttp2_nv Http2Header(std::string_view name, std::string_view value) {
  const auto bytes = [](std::string_view text) { return reinterpret_cast<uint8_t*>(const_cast<char*>(text.data())); };
  return {bytes(name), bytes(value), name.size(), value.size(), NGHTTP2_NV_FLAG_NONE};
}

}  // namespace skiff::net
