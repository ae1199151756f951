#include "net/http/gzip.h"

#include <zlib.h>

#include <new>

namespace skiff::net {

GzipEncoder::GzipEncoder() : stream_(std::make_unique<z_stream>()) {
  constexpr int kGzipWrapper = 16;
  constexpr int kMemoryLevel = 8;
  if (deflateInit2(stream_.get(), Z_BEST_SPEED, Z_DEFLATED, MAX_WBITS + kGzipWrapper, kMemoryLevel,
                   Z_DEFAULT_STRATEGY) != Z_OK) {
    throw std::bad_alloc();
  }
}

GzipEncoder::~GzipEncoder() { deflateEnd(stream_.get()); }

std::string GzipEncoder::Encode(std::string_view piece, bool last) {
  constexpr uInt kRoom = 32 << 10;
  stream_->next_in = reinterpret_cast<Bytef*>(const_cast<char*>(piece.data()));
  stream_->avail_in = static_cast<uInt>(piece.size());
  std::string output;
  do {
    output.resize(output.size() + kRoom);
    stream_->next_out = reinterpret_cast<Bytef*>(output.data() + output.size() - kRoom);
    stream_->avail_out = kRoom;
    deflate(stream_.get(), last ? Z_FINISH : Z_NO_FLUSH);
  } while (stream_->avail_out == 0);
  output.resize(output.size() - stream_->avail_out);
  return output;
}

}  // namespace skiff::net
