#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

#include "base/bytes.h"

namespace skiff::apiserver {

// A protobuf message in pieces, of which the objects are shared with the store or with other calls. gRPC takes a
// message whole, so this is what keeps a client that does not read from holding a copy.
class SharedMessage {
 public:
  // Whole fields, copied or shared.
  void Append(std::string_view fields) { own_ += fields; }
  void Append(const Bytes& fields);
  void AppendField(uint32_t number, const Bytes& bytes);
  // A field that is a message: its `other_fields`, and `bytes` at the end of a path of field numbers within it.
  void AppendNested(uint32_t number, std::string_view other_fields, std::initializer_list<uint32_t> path,
                    const Bytes& bytes);

  size_t size() const { return size_ + own_.size(); }
  // What this message holds that no other does.
  size_t own_bytes() const;
  std::vector<Bytes> Take();

 private:
  void CloseOwnPiece();

  std::vector<Bytes> pieces_;
  size_t size_ = 0;  // Of the pieces.
  size_t copied_ = 0;
  std::string own_;  // What follows them.
};

}  // namespace skiff::apiserver
