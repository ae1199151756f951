#pragma once

#include <algorithm>
#include <span>
#include <string_view>

#include "base/random.h"
#include "net/stream.h"

namespace skiff::net {

// Gives its text a byte at a time, or in pieces of random sizes, and drops what is written.
class TrickleStream final : public Stream {
 public:
  explicit TrickleStream(std::string_view text) : text_(text) {}
  TrickleStream(std::string_view text, Random& random) : text_(text), random_(&random) {}

  Result<size_t> Read(std::span<char> into, Deadline /*deadline*/) override {
    const size_t piece = random_ == nullptr ? 1 : 1 + random_->Below(40);
    const size_t count = text_.copy(into.data(), std::min(into.size(), piece));
    text_.remove_prefix(count);
    return count;
  }
  Result<> Write(std::string_view /*bytes*/, Deadline /*deadline*/) override { return {}; }
  void CloseWrite() override {}
  void Shutdown() override {}

 private:
  std::string_view text_;
  Random* random_ = nullptr;
};

}  // namespace skiff::net
