#pragma once

#include <memory>
#include <string>
#include <string_view>

struct z_stream_s;

namespace skiff::net {

// Compresses one body with gzip, piece by piece, for speed before size.
class GzipEncoder {
 public:
  GzipEncoder();
  GzipEncoder(const GzipEncoder&) = delete;
  ~GzipEncoder();

  // The output so far, which may lag behind the input until the last piece.
  std::string Encode(std::string_view piece, bool last);

 private:
  const std::unique_ptr<z_stream_s> stream_;
};

}  // namespace skiff::net
