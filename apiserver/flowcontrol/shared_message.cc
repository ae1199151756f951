#include "apiserver/flowcontrol/shared_message.h"

#include <iterator>
#include <utility>

#include "api/wire.h"

namespace skiff::apiserver {
namespace {

// About what a shared piece costs here and inside gRPC. Fewer bytes than that are copied.
constexpr size_t kPieceOverhead = 256;

std::string FieldHeader(uint32_t number, size_t size) {
  std::string header;
  api::wire::AppendVarint(header, uint64_t{number} << 3 | static_cast<uint64_t>(api::wire::Encoding::kDelimited));
  api::wire::AppendVarint(header, size);
  return header;
}

}  // namespace

void SharedMessage::AppendField(uint32_t number, const Bytes& bytes) {
  own_ += FieldHeader(number, bytes->size());
  Append(bytes);
}

void SharedMessage::AppendNested(uint32_t number, std::string_view other_fields, std::initializer_list<uint32_t> path,
                                 const Bytes& bytes) {
  std::string headers;
  for (auto inner = std::rbegin(path); inner != std::rend(path); ++inner) {
    headers.insert(0, FieldHeader(*inner, headers.size() + bytes->size()));
  }
  own_.append(FieldHeader(number, other_fields.size() + headers.size() + bytes->size()))
      .append(other_fields)
      .append(headers);
  Append(bytes);
}

size_t SharedMessage::own_bytes() const { return copied_ + own_.size() + pieces_.size() * kPieceOverhead / 2; }

std::vector<Bytes> SharedMessage::Take() {
  CloseOwnPiece();
  size_ = copied_ = 0;
  return std::exchange(pieces_, {});
}

void SharedMessage::Append(const Bytes& fields) {
  if (fields->size() < kPieceOverhead) return Append(*fields);
  CloseOwnPiece();
  size_ += fields->size();
  pieces_.push_back(fields);
}

void SharedMessage::CloseOwnPiece() {
  if (own_.empty()) return;
  size_ += own_.size();
  copied_ += own_.size();
  pieces_.push_back(Share(std::exchange(own_, {})));
}

}  // namespace skiff::apiserver
