#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "containers/engine/output.h"
#include "containers/streaming/spdy.h"
#include "net/testing/trickle_stream.h"

// The two framings of a container's streams: a client's SPDY, and the engine's own.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  namespace containers = skiff::containers;
  const std::string_view bytes(reinterpret_cast<const char*>(data), size);

  skiff::net::TrickleStream stream(bytes);
  containers::SpdySession session(stream);
  size_t received = 0;
  for (auto event = session.Next(); event.ok(); event = session.Next()) received += event->data.size();
  if (received > size) skiff::Fatal("a session received more than was sent");

  containers::OutputDecoder whole(false);
  containers::OutputDecoder pieces(false);
  std::string output;
  for (size_t i = 0; i < size; ++i) output += pieces.TakeAll(bytes.substr(i, 1));
  if (output != whole.TakeAll(bytes)) skiff::Fatal("output depends on how it was cut");
  return 0;
}
