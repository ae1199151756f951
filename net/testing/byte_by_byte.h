#pragma once

#include <span>
#include <string_view>

#include "net/stream.h"

namespace skiff::net {

// Reads this text a byte at a time, and drops what is written.
class ByteByByte final : public Stream {
 public:
  explicit ByteByByte(std::string_view text) : text_(text) {}

  Result<size_t> Read(std::span<char> into, Deadline /*deadline*/) override {
    const size_t count = text_.copy(into.data(), 1);
    text_.remove_prefix(count);
    return count;
  }
  Result<> Write(std::string_view /*bytes*/, Deadline /*deadline*/) override { return {}; }
  void CloseWrite() override {}
  void Shutdown() override {}

 private:
  std::string_view text_;
};

}  // namespace skiff::net
