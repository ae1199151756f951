#include "net/http/http2_wire.h"

#include <new>

namespace skiff::net {
namespace {

constexpr size_t kTlsRecordBytes = 16 << 10;
constexpr size_t kGatheredBytes = 192 << 10;
constexpr size_t kFrameHeaderBytes = 9;

}  // namespace

bool Http2Wire::Gather() {
  while (!broken_ && !full()) {
    const uint8_t* bytes = nullptr;
    const auto size = nghttp2_session_mem_send(session(), &bytes);
    if (size < 0) broken_ = true;
    if (size <= 0) break;
    Append(TextOf(bytes, size));
  }
  return !broken_ && full();
}

int Http2Wire::GatherData(const uint8_t* frame_header, std::string_view data) {
  Append(TextOf(frame_header, kFrameHeaderBytes));
  Append(data);
  return broken_ || full() ? NGHTTP2_ERR_PAUSE : 0;
}

void Http2Wire::Flush(std::chrono::milliseconds patience) try {
  if (!frames_.empty()) EndRecord();
  if (!broken_ && !records_.empty()) broken_ = !socket_.Write(records_, After(patience)).ok();
  records_.clear();
} catch (const std::bad_alloc&) {
  broken_ = true;
}

void Http2Wire::Shrink() {
  if (records_.capacity() <= kTlsRecordBytes) return;
  frames_.shrink_to_fit();
  records_.shrink_to_fit();
}

void Http2Wire::Append(std::string_view bytes) try {
  while (!bytes.empty() && !broken_) {
    const std::string_view fitting = bytes.substr(0, kTlsRecordBytes - frames_.size());
    frames_ += fitting;
    bytes.remove_prefix(fitting.size());
    if (frames_.size() == kTlsRecordBytes) EndRecord();
  }
} catch (const std::bad_alloc&) {
  broken_ = true;
}

void Http2Wire::EndRecord() {
  broken_ = broken_ || !tls_.Encrypt(frames_, records_).ok();
  frames_.clear();
}

bool Http2Wire::full() const { return records_.size() >= kGatheredBytes; }

}  // namespace skiff::net
