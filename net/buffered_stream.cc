#include "net/buffered_stream.h"

#include <algorithm>
#include <cstring>

namespace skiff::net {
namespace {

constexpr size_t kSmallBuffer = 4 << 10;
constexpr size_t kBulkBuffer = 64 << 10;

}  // namespace

Result<size_t> BufferedStream::Read(std::span<char> into, Deadline deadline) {
  if (buffered().empty()) return inner_->Read(into, deadline);
  return Take(into.size()).copy(into.data(), into.size());
}

std::string_view BufferedStream::Take(size_t count) {
  const std::string_view taken = buffered().substr(0, count);
  begin_ += taken.size();
  return taken;
}

Result<bool> BufferedStream::Fill(Deadline deadline) {
  MakeRoom();
  const size_t count = SKIFF_TRY(inner_->Read({buffer_.get() + end_, capacity_ - end_}, deadline));
  end_ += count;
  return count > 0;
}

Result<> BufferedStream::FillOrFail(Deadline deadline) {
  if (SKIFF_TRY(Fill(deadline))) return {};
  return Fail(Reason::kServiceUnavailable, "the connection was closed");
}

void BufferedStream::Shrink() {
  if (capacity_ <= kSmallBuffer || !buffered().empty()) return;
  buffer_.reset();
  capacity_ = begin_ = end_ = 0;
}

// A read that filled the buffer suggests that much more is coming.
void BufferedStream::MakeRoom() {
  const std::string_view kept = buffered();
  if (kept.size() == capacity_ || (end_ == capacity_ && capacity_ < kBulkBuffer)) {
    capacity_ = std::max(kSmallBuffer, capacity_ * 2);
    auto larger = std::make_unique_for_overwrite<char[]>(capacity_);
    kept.copy(larger.get(), kept.size());
    buffer_ = std::move(larger);
  } else if (begin_ > 0) {
    std::memmove(buffer_.get(), kept.data(), kept.size());
  }
  begin_ = 0;
  end_ = kept.size();
}

}  // namespace skiff::net
