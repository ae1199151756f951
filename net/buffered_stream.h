#pragma once

#include <memory>
#include <string_view>
#include <utility>

#include "net/stream.h"

namespace skiff::net {

// A stream whose input can be looked at before it is taken. Views of the input last until the next Fill or Read.
class BufferedStream final : public Stream {
 public:
  explicit BufferedStream(std::unique_ptr<Stream> inner) : inner_(std::move(inner)) {}

  Result<size_t> Read(std::span<char> into, Deadline deadline) override;
  Result<> Write(std::string_view bytes, Deadline deadline) override { return inner_->Write(bytes, deadline); }
  void CloseWrite() override { inner_->CloseWrite(); }
  void Shutdown() override { inner_->Shutdown(); }

  std::string_view buffered() const { return {buffer_.get() + begin_, end_ - begin_}; }
  // At most `count` of the buffered bytes.
  std::string_view Take(size_t count);
  // Buffers more. False at the end of the stream.
  Result<bool> Fill(Deadline deadline);
  // The same, where an end is an error.
  Result<> FillOrFail(Deadline deadline);
  // Gives back the memory that a large message needed.
  void Shrink();

 private:
  void MakeRoom();

  std::unique_ptr<Stream> inner_;
  std::unique_ptr<char[]> buffer_;
  size_t capacity_ = 0;
  size_t begin_ = 0;
  size_t end_ = 0;
};

}  // namespace skiff::net
