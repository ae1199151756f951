#pragma once

#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>

#include "api/codec/byte_buffer.h"
#include "api/schema.h"
#include "api/wire.h"
#include "base/rfc3339.h"

namespace skiff::api {

// How deep JSON within a message may nest. It may be a whole object, or the set of one's fields.
inline constexpr int kMaxEmbeddedDepth = kMaxObjectDepth + 16;

// Whether a zero or empty value is written. It is in a list or map, and for a member whose presence has meaning.
enum class Zero { kDropped, kKept };

inline Zero ZeroOf(const Schema::Member& member) {
  using enum Schema::Kind;
  // These show as null when they are set but empty, which reads back as none.
  const Schema::Kind kind = member.schema->kind;
  const bool nullable = kind == kTime || kind == kMicroTime || kind == kRawJson || kind == kFieldSet;
  return member.has_presence() && !nullable ? Zero::kKept : Zero::kDropped;
}

// Writes each value in its one canonical form, whether it came as JSON or as protobuf. Callers keep fields in the order
// of their numbers and map entries in the order of their keys.
class CanonicalWriter {
 public:
  struct Opened {
    size_t tag;
    size_t body;
  };

  explicit CanonicalWriter(size_t expected_size) : out_(expected_size) {}

  std::string Finish() { return out_.Finish(); }

  // Fields that are canonical as they stand.
  void Copy(std::string_view fields) { out_ += fields; }

  void Integer(uint32_t number, int64_t value, Zero zero) {
    if (value == 0 && zero == Zero::kDropped) return;
    Varint(uint64_t{number} << 3);
    Varint(static_cast<uint64_t>(value));
  }

  void Text(uint32_t number, std::string_view text, Zero zero) {
    if (text.empty() && zero == Zero::kDropped) return;
    Delimit(number, text.size());
    out_ += text;
  }

  // Starts a nested message, guessing that one byte will hold its size.
  Opened Open(uint32_t number) {
    const size_t tag = out_.size();
    Delimit(number, 0);
    return {tag, out_.size()};
  }

  void Close(Opened opened, Zero zero) {
    const size_t size = out_.size() - opened.body;
    if (size == 0 && zero == Zero::kDropped) {
      out_.Truncate(opened.tag);
    } else if (size < 0x80) {
      out_[opened.body - 1] = static_cast<char>(size);
    } else {
      std::string prefix;
      wire::AppendVarint(prefix, size);
      out_.Extend(prefix.size() - 1);
      char* const start = &out_[opened.body - 1];
      std::memmove(start + prefix.size(), start + 1, size);
      prefix.copy(start, prefix.size());
    }
  }

  // The fields of a Time or MicroTime.
  void TimeFields(Schema::Kind kind, Instant instant) {
    constexpr int64_t kGoZeroTime = -62135596800;
    instant.nanos = kind == Schema::Kind::kTime ? 0 : instant.nanos / 1000 * 1000;
    if (instant.seconds == kGoZeroTime && instant.nanos == 0) return;
    // An empty message means null, so the start of 1970 carries one nanosecond, which every reader rounds away.
    if (instant.seconds == 0 && instant.nanos == 0) instant.nanos = 1;
    Integer(1, instant.seconds, Zero::kDropped);
    Integer(2, instant.nanos, Zero::kDropped);
  }

  // The field of a Quantity. One that is always shown is "0" when absent.
  void QuantityField(std::string_view canonical, Zero zero) {
    if (canonical != "0" || zero == Zero::kKept) Text(1, canonical, Zero::kKept);
  }

  // The fields of an IntOrString.
  void IntOrStringFields(int32_t integer) { Integer(2, integer, Zero::kDropped); }
  void IntOrStringFields(std::string_view text) {
    Integer(1, 1, Zero::kKept);
    Text(3, text, Zero::kDropped);
  }

 private:
  void Varint(uint64_t value) {
    for (; value >= 0x80; value >>= 7) out_ += static_cast<char>(value | 0x80);
    out_ += static_cast<char>(value);
  }

  void Delimit(uint32_t number, size_t size) {
    Varint(uint64_t{number} << 3 | static_cast<uint64_t>(wire::Encoding::kDelimited));
    Varint(size);
  }

  ByteBuffer out_;
};

}  // namespace skiff::api
