#include "containers/engine/output.h"

#include <utility>

#include "base/text.h"

namespace skiff::containers {

// A frame's header has the stream's number, three zeros, and the size in four big-endian bytes.
OutputDecoder::Piece OutputDecoder::Take(std::string_view& input) {
  constexpr size_t kHeaderBytes = 8;
  constexpr char kEngineStream = 3;
  constexpr size_t kMaxErrorBytes = 1024;
  if (tty_) return {false, std::exchange(input, {})};
  const std::string_view taken = input.substr(0, remaining_ > 0 ? remaining_ : kHeaderBytes - header_.size());
  input.remove_prefix(taken.size());
  if (remaining_ > 0) {
    remaining_ -= taken.size();
    if (from_engine_ && engine_error_.size() < kMaxErrorBytes) engine_error_ += taken;
    return {error_, taken};
  }
  header_ += taken;
  if (header_.size() == kHeaderBytes) {
    error_ = header_[0] > 1;
    from_engine_ = header_[0] == kEngineStream;
    for (const unsigned char byte : header_.substr(4)) remaining_ = remaining_ << 8 | byte;
    header_.clear();
  }
  return {};
}

std::string OutputDecoder::TakeAll(std::string_view input) {
  std::string output;
  while (!input.empty()) output += Take(input).bytes;
  return output;
}

Result<> OutputDecoder::Finish() const {
  if (!engine_error_.empty()) return Fail(Reason::kInternalError, "the engine failed: {}", Printable(engine_error_));
  if (remaining_ > 0 || !header_.empty()) return Fail(Reason::kInternalError, "the engine's output was cut short");
  return {};
}

Result<std::string> CollectOutput(net::Stream& stream, size_t max_bytes, Deadline deadline) {
  OutputDecoder decoder(/*tty=*/false);
  std::string output;
  char buffer[4096];
  while (const size_t count = SKIFF_TRY(stream.Read(buffer, deadline))) {
    if (After({}) > deadline) return Fail(Reason::kTimeout, "timed out");
    output += decoder.TakeAll({buffer, count}).substr(0, max_bytes - output.size());
  }
  return output;
}

}  // namespace skiff::containers
