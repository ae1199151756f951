#pragma once

#include <nghttp2/nghttp2.h>

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "net/http/http2_wire.h"
#include "net/http/testing/served.h"

namespace skiff::net {

// A client that sends whatever frames a test spells out, and keeps what comes back.
class Http2Peer {
 public:
  struct Reply {
    Fields headers;
    std::string body;
    bool ended = false;
    std::optional<uint32_t> reset;

    std::string status() const { return std::string(Header(headers, ":status")); }
  };

  // The window of each stream is so large. That of the connection does not run out.
  explicit Http2Peer(const Served& served, uint32_t window = 1 << 30,
                     const TlsContext& context = *TestCredentials::Get().trusting)
      : tls_(context, ConnectTcpSocket("127.0.0.1", served.server->port(), Eventually(), {}).value()) {
    nghttp2_hd_inflater* inflater = nullptr;
    nghttp2_hd_inflate_new(&inflater);
    inflater_.reset(inflater);
    tls_.OfferProtocols("\10http/1.1\2h2");
    tls_.Connect("localhost", Eventually()).value();
    Send(NGHTTP2_CLIENT_MAGIC + Frame(NGHTTP2_SETTINGS, 0, 0, std::string("\0\4", 2) + Number(window)) +
         Frame(NGHTTP2_WINDOW_UPDATE, 0, 0, Number(1 << 30)));
    if (Ping()) Send(Frame(NGHTTP2_SETTINGS, NGHTTP2_FLAG_ACK, 0));
  }

  static std::string Number(uint32_t value) {
    return {static_cast<char>(value >> 24), static_cast<char>(value >> 16), static_cast<char>(value >> 8),
            static_cast<char>(value)};
  }

  static std::string Frame(uint8_t type, uint8_t flags, int32_t id, std::string_view payload = {}) {
    return Number(payload.size() << 8 | type) + static_cast<char>(flags) + Number(id) + std::string(payload);
  }

  static std::string Reset(int32_t id) { return Frame(NGHTTP2_RST_STREAM, 0, id, Number(NGHTTP2_CANCEL)); }

  // HPACK's form for a header that is not indexed, or else for one that the next may refer to by kLastIndexed.
  static std::string Literal(std::string_view name, std::string_view value, bool indexed = false) {
    std::string bytes(1, indexed ? '\x40' : '\0');
    for (const std::string_view text : {name, value}) {
      bytes += static_cast<char>(std::min<size_t>(text.size(), 127));
      size_t rest = text.size() - std::min<size_t>(text.size(), 127);
      for (; rest >= 128; rest /= 128) bytes += static_cast<char>(rest % 128 + 128);
      if (text.size() >= 127) bytes += static_cast<char>(rest);
      bytes += text;
    }
    return bytes;
  }
  static constexpr char kLastIndexed = '\xbe';

  static std::string Head(int32_t id, std::string_view method, std::string_view target, std::string_view more = {},
                          uint8_t flags = NGHTTP2_FLAG_END_HEADERS) {
    return Frame(NGHTTP2_HEADERS, flags, id,
                 Literal(":method", method) + Literal(":scheme", "https") + Literal(":authority", "here") +
                     Literal(":path", target) + std::string(more));
  }

  static std::string Get(int32_t id, std::string_view target = "/", std::string_view more = {}) {
    return Head(id, "GET", target, more, NGHTTP2_FLAG_END_HEADERS | NGHTTP2_FLAG_END_STREAM);
  }

  static std::string Data(int32_t id, std::string_view body, bool last = true) {
    constexpr size_t kFrameBytes = 16 << 10;
    std::string frames;
    for (size_t at = 0; at < body.size(); at += kFrameBytes)
      frames += Frame(NGHTTP2_DATA, 0, id, body.substr(at, kFrameBytes));
    return last ? frames + Frame(NGHTTP2_DATA, NGHTTP2_FLAG_END_STREAM, id) : frames;
  }

  bool Send(std::string_view frames) { return tls_.Write(frames, Eventually()).ok(); }

  void CloseWrite() { tls_.CloseWrite(); }

  // False if the connection ended first.
  bool ReadUntil(const std::function<bool()>& enough) {
    while (!enough()) {
      const Result<std::string> header = ReadExactly(tls_, 9, Eventually());
      timed_out_ = header.Is(Reason::kTimeout);
      if (!header.ok()) return false;
      const Result<std::string> payload = ReadExactly(tls_, NumberAt(*header, 0) >> 8, Eventually());
      if (!payload.ok()) return false;
      Note((*header)[3], (*header)[4], static_cast<int32_t>(NumberAt(*header, 5)), *payload);
    }
    return true;
  }

  const Reply& Await(int32_t id) {
    ReadUntil([&] { return replies[id].ended || replies[id].reset; });
    return replies[id];
  }

  const Reply& Ask(int32_t id, std::string_view frames) {
    Send(frames);
    return Await(id);
  }

  // Until the server has read all that was sent.
  bool Ping() {
    Send(Frame(NGHTTP2_PING, 0, 0, "12345678"));
    return ReadUntil([this, before = pongs_] { return pongs_ > before; });
  }

  bool Closes() {
    return !ReadUntil([] { return false; }) && !timed_out_;
  }

  std::map<int32_t, Reply> replies;
  std::optional<uint32_t> goaway;  // Its error code.

 private:
  static uint32_t NumberAt(std::string_view bytes, size_t at) {
    uint32_t value = 0;
    for (const unsigned char byte : bytes.substr(at, 4)) value = value << 8 | byte;
    return value;
  }

  void Note(uint8_t type, uint8_t flags, int32_t id, std::string_view payload) {
    if (type == NGHTTP2_PING) ++pongs_;
    if (type == NGHTTP2_GOAWAY) goaway = NumberAt(payload, 4);
    if (type == NGHTTP2_RST_STREAM) replies[id].reset = NumberAt(payload, 0);
    if (type == NGHTTP2_DATA) replies[id].body += payload;
    if (type == NGHTTP2_HEADERS) replies[id].headers = Inflate(payload);
    if (type == NGHTTP2_DATA || type == NGHTTP2_HEADERS) replies[id].ended = (flags & NGHTTP2_FLAG_END_STREAM) != 0;
  }

  Fields Inflate(std::string_view block) {
    Fields headers;
    for (int flags = 0; (flags & NGHTTP2_HD_INFLATE_FINAL) == 0;) {
      nghttp2_nv header{};
      block = block.substr(nghttp2_hd_inflate_hd2(inflater_.get(), &header, &flags,
                                                  reinterpret_cast<const uint8_t*>(block.data()), block.size(), 1));
      if ((flags & NGHTTP2_HD_INFLATE_EMIT) == 0) continue;
      headers.emplace_back(TextOf(header.name, header.namelen), TextOf(header.value, header.valuelen));
    }
    nghttp2_hd_inflate_end_headers(inflater_.get());
    return headers;
  }

  TlsStream tls_;
  std::unique_ptr<nghttp2_hd_inflater, void (*)(nghttp2_hd_inflater*)> inflater_{nullptr, nghttp2_hd_inflate_del};
  size_t pongs_ = 0;
  bool timed_out_ = false;
};

}  // namespace skiff::net
