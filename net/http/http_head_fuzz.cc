#include <cstdint>

#include "net/http/url.h"
#include "net/http/wire.h"
#include "net/testing/trickle_stream.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using skiff::Fatal;
  namespace net = skiff::net;
  const std::string_view text(reinterpret_cast<const char*>(data), size);
  if (net::Unescape(net::Escape(text)) != text) Fatal("escaping lost something");
  if (const auto url = net::ParseUrl(text); url.ok() && (url->port < 0 || url->port > 65535)) Fatal("no such port");

  const std::string head = std::string(text) + "\r\n\r\n";
  if (const auto request = net::ParseRequestHead(head); !request.ok() && request.error().HttpStatus() < 400) {
    Fatal("a refusal must be an error status");
  }
  if (const auto response = net::ParseResponseHead(head, "GET"); response.ok()) {
    for (const auto& [name, value] : response->headers) {
      std::string line;
      net::AppendHeader(line, name, value);
      if (line.find_first_of("\r\n") != line.size() - 2) Fatal("a header's text started another header");
    }
  }

  net::BufferedStream stream(std::make_unique<net::TrickleStream>(text));
  for (net::BodyReader body(stream, {net::Framing::Kind::kChunked}); !body.finished();) {
    const auto piece = body.Next(skiff::kNever);
    if (!piece.ok()) break;
    if (piece->empty() && !body.finished()) Fatal("only the end of a body is empty");
  }
  return 0;
}
