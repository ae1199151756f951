#pragma once

#include <algorithm>
#include <cstddef>
#include <string>
#include <string_view>
#include <utility>

#include "base/copy_bytes.h"

namespace skiff::api {

// Builds a string from very short pieces. std::string's own appends are calls, and each writes a terminator.
class ByteBuffer {
 public:
  explicit ByteBuffer(size_t expected_size, std::string start = {}) : bytes_(std::move(start)), size_(bytes_.size()) {
    Grow(expected_size);
  }

  size_t size() const { return size_; }
  char& operator[](size_t index) { return bytes_[index]; }
  char& back() { return bytes_[size_ - 1]; }

  // Adds so many bytes, for the caller to fill.
  char* Extend(size_t count) {
    if (bytes_.size() - size_ < count) Grow(count);
    return bytes_.data() + std::exchange(size_, size_ + count);
  }
  void operator+=(char byte) { *Extend(1) = byte; }
  void operator+=(std::string_view piece) { CopyBytes(piece, Extend(piece.size())); }
  void Truncate(size_t size) { size_ = size; }

  std::string Finish() {
    bytes_.resize(std::exchange(size_, 0));
    return std::exchange(bytes_, {});
  }

 private:
  // By what this buffer has added, not by the whole string, which may be a long list's.
  [[gnu::noinline]] void Grow(size_t count) {
    step_ = std::max(2 * step_, count);
    bytes_.resize(size_ + step_);
  }

  std::string bytes_;
  size_t size_;
  size_t step_ = 0;
};

}  // namespace skiff::api
