#pragma once

#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>

// Reads and splices protobuf bytes in place, where parsing a whole message would cost far more.
namespace skiff::api::wire {

enum class Encoding { kVarint = 0, kFixed64 = 1, kDelimited = 2, kFixed32 = 5 };

struct Field {
  uint32_t number = 0;
  Encoding encoding = Encoding::kVarint;
  uint64_t integer = 0;    // Of a varint.
  std::string_view bytes;  // Of a delimited field.
  std::string_view whole;  // With its tag.
};

// Safe on any input.
class Reader {
 public:
  explicit Reader(std::string_view message) : at_(message.data()), end_(at_ + message.size()) {}

  // False at the end, or where the bytes stop making sense.
  bool Next(Field& field) {
    const char* start = at_;
    if (start == end_) return false;
    if (!ReadShortField(field) && !ReadField(field)) {
      at_ = end_;
      malformed_ = true;
      return false;
    }
    field.whole = {start, at_};
    return true;
  }

  bool malformed() const { return malformed_; }

 private:
  bool ReadVarint(uint64_t& value) {
    value = 0;
    for (int shift = 0; shift < 64 && at_ != end_; shift += 7) {
      const auto byte = static_cast<unsigned char>(*at_++);
      value |= uint64_t{byte & 0x7fU} << shift;
      if (byte < 0x80) return true;
    }
    return false;
  }

  // Most fields are delimited, with one byte each of tag and length.
  bool ReadShortField(Field& field) {
    if (end_ - at_ < 2) return false;
    const auto tag = static_cast<unsigned char>(at_[0]);
    const auto size = static_cast<unsigned char>(at_[1]);
    const bool delimited = (tag & 7) == static_cast<unsigned>(Encoding::kDelimited);
    if ((tag | size) >= 0x80 || tag < 8 || !delimited || size > end_ - at_ - 2) return false;
    field = {static_cast<uint32_t>(tag >> 3), Encoding::kDelimited, 0, {at_ + 2, size}};
    at_ += 2 + size;
    return true;
  }

  bool ReadField(Field& field) {
    uint64_t tag = 0;
    if (!ReadVarint(tag) || tag < 8 || tag > UINT32_MAX) return false;
    field = {static_cast<uint32_t>(tag >> 3), static_cast<Encoding>(tag & 7)};
    if (field.encoding == Encoding::kVarint) return ReadVarint(field.integer);
    uint64_t size = field.encoding == Encoding::kFixed64 ? 8 : 4;
    const bool fixed = field.encoding == Encoding::kFixed64 || field.encoding == Encoding::kFixed32;
    if (!fixed && (field.encoding != Encoding::kDelimited || !ReadVarint(size))) return false;
    if (size > static_cast<uint64_t>(end_ - at_)) return false;
    field.bytes = {at_, size};
    at_ += size;
    return true;
  }

  const char* at_;
  const char* end_;
  bool malformed_ = false;
};

// The first field of this number; one numbered 0 if there is none.
inline Field Find(std::string_view message, uint32_t number) {
  Reader reader(message);
  for (Field field; reader.Next(field);) {
    if (field.number == number) return field;
  }
  return {};
}

// The bytes of a nested field. Empty if it is absent.
inline std::string_view Dig(std::string_view message, std::initializer_list<uint32_t> path) {
  for (const uint32_t number : path) message = Find(message, number).bytes;
  return message;
}

inline void AppendVarint(std::string& out, uint64_t value) {
  for (; value >= 0x80; value >>= 7) out += static_cast<char>(value | 0x80);
  out += static_cast<char>(value);
}

inline void AppendDelimited(std::string& out, uint32_t number, std::string_view bytes) {
  AppendVarint(out, uint64_t{number} << 3 | static_cast<uint64_t>(Encoding::kDelimited));
  AppendVarint(out, bytes.size());
  out += bytes;
}

// A canonical message with one delimited field replaced. Empty bytes remove the field, however often it occurs.
inline std::string Replace(std::string_view message, uint32_t number, std::string_view bytes) {
  size_t before = 0;
  size_t replaced = 0;
  Reader reader(message);
  for (Field field; reader.Next(field) && field.number <= number;) {
    (field.number < number ? before : replaced) += field.whole.size();
  }
  constexpr size_t kTagAndLength = 8;
  std::string out;
  out.reserve(message.size() - replaced + bytes.size() + kTagAndLength);
  out += message.substr(0, before);
  if (!bytes.empty()) AppendDelimited(out, number, bytes);
  out += message.substr(before + replaced);
  return out;
}

}  // namespace skiff::api::wire
