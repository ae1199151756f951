#include "api/text/json_parser.h"

#include <charconv>

#include "base/text.h"

namespace skiff::api {

Result<> JsonParser::Read(Json& into) {
  if (!ReadValue(into, FieldPath(), 0)) return Failure();
  return {};
}

Result<> JsonParser::ReadAll(Json& into) {
  SKIFF_TRY(Read(into));
  if (AtEnd()) return {};
  Expected("nothing more");
  return Failure();
}

bool JsonParser::AtEnd() {
  for (; at_ < text_.size(); ++at_) {
    const char next = text_[at_];
    if (next == '\n') {
      ++line_;
      line_start_ = at_ + 1;
    } else if (next != ' ' && next != '\t' && next != '\r') {
      return false;
    }
  }
  return true;
}

bool JsonParser::ReadValue(Json& into, const FieldPath& path, int depth) {
  if (AtEnd()) return Expected("a value");
  const char next = Peek();
  if (next == '"') {
    std::string_view text;
    if (!ReadString(text)) return false;
    into.emplace_string().assign(text.data(), text.size());
    return true;
  }
  if (next == '{' || next == '[') {
    if (depth == kMaxJsonDepth) return Stop(fmt::format("nested more than {} levels deep", kMaxJsonDepth));
    ++at_;
    return next == '{' ? ReadObject(into.emplace_object(), path, depth + 1)
                       : ReadArray(into.emplace_array(), path, depth + 1);
  }
  if (TakeWord("true") || TakeWord("false")) {
    into = next == 't';
    return true;
  }
  if (!TakeWord("null")) return ReadNumber(into);
  into = nullptr;
  return true;
}

bool JsonParser::ReadObject(JsonObject& into, const FieldPath& path, int depth) {
  if (Take('}')) return true;
  into.reserve(4);
  do {
    if (AtEnd() || Peek() != '"') return Expected("a quoted key");
    std::string_view key;
    if (!ReadString(key)) return false;
    const auto [member, fresh] = into.emplace(key, nullptr);
    const FieldPath here = path.Key(member->key());
    if (!fresh) here.Warn(options_.warnings, "duplicate");
    RecordLine(here);
    if (!Take(':')) return Expected("':'");
    if (!ReadValue(member->value(), here, depth)) return false;
  } while (Take(','));
  return Take('}') || Expected("',' or '}'");
}

bool JsonParser::ReadArray(JsonArray& into, const FieldPath& path, int depth) {
  if (Take(']')) return true;
  do {
    const FieldPath here = path.Index(into.size());
    if (!AtEnd()) RecordLine(here);
    if (!ReadValue(into.emplace_back(nullptr), here, depth)) return false;
  } while (Take(','));
  return Take(']') || Expected("',' or ']'");
}

// The result lasts until the next string is read.
bool JsonParser::ReadString(std::string_view& into) {
  unescaped_.clear();
  for (++at_;;) {
    size_t end = at_;
    unsigned char all_bits = 0;
    for (; end < text_.size(); ++end) {
      const auto byte = static_cast<unsigned char>(text_[end]);
      if (byte == '"' || byte == '\\' || byte < ' ') break;
      all_bits |= byte;
    }
    into = text_.substr(at_, end - at_);
    if (all_bits >= 0x80 && !IsUtf8(into)) return Stop("the string is not valid UTF-8");
    at_ = end;
    if (Peek() != '\\') break;
    unescaped_ += into;
    if (!ReadEscape()) return false;
  }
  if (Peek() != '"') return Expected("a closing quote");
  ++at_;
  if (!unescaped_.empty()) into = unescaped_ += into;
  return true;
}

bool JsonParser::ReadEscape() {
  if (!TakeWord("\\u")) {
    ++at_;
    const size_t which = std::string_view("\"\\/bfnrt").find(Peek());
    if (which == std::string_view::npos) return Expected("an escape");
    unescaped_ += "\"\\/\b\f\n\r\t"[which];
    ++at_;
    return true;
  }
  char32_t character = 0;
  if (!ReadHex(character)) return false;
  // A surrogate pair is two escapes. Half of one reads as U+FFFD, as in Go.
  if (const size_t second = at_; (character & 0xfc00) == 0xd800 && TakeWord("\\u")) {
    char32_t low = 0;
    if (!ReadHex(low)) return false;
    if ((low & 0xfc00) == 0xdc00) {
      character = 0x10000 + ((character & 0x3ff) << 10 | (low & 0x3ff));
    } else {
      at_ = second;
    }
  }
  if (!AppendUtf8(unescaped_, character)) unescaped_ += "\uFFFD";
  return true;
}

bool JsonParser::ReadHex(char32_t& unit) {
  const std::string_view digits = text_.substr(at_, 4);
  uint32_t value = 0;
  if (std::from_chars(digits.begin(), digits.end(), value, 16).ptr - digits.begin() != 4) {
    return Expected("four hexadecimal digits");
  }
  at_ += digits.size();
  unit = value;
  return true;
}

bool JsonParser::ReadNumber(Json& into) {
  const size_t start = at_;
  TakeWord("-");
  if (!TakeWord("0") && !SkipDigits()) return Expected("a value");
  if (TakeWord(".") && !SkipDigits()) return Expected("a digit");
  if (TakeWord("e") || TakeWord("E")) {
    if (!TakeWord("+")) TakeWord("-");
    if (!SkipDigits()) return Expected("a digit");
  }
  const std::string_view number = text_.substr(start, at_ - start);
  if (const std::optional<int64_t> integer = ParseInteger(number)) {
    into = *integer;
    return true;
  }
  return std::from_chars(number.begin(), number.end(), into.emplace_double()).ec == std::errc() ||
         Stop("the number is out of range");
}

bool JsonParser::SkipDigits() {
  const size_t start = at_;
  while (Peek() >= '0' && Peek() <= '9') ++at_;
  return at_ > start;
}

bool JsonParser::Take(char expected) {
  if (AtEnd() || Peek() != expected) return false;
  ++at_;
  return true;
}

bool JsonParser::TakeWord(std::string_view word) {
  if (!text_.substr(at_).starts_with(word)) return false;
  at_ += word.size();
  return true;
}

void JsonParser::RecordLine(const FieldPath& path) {
  if (options_.lines != nullptr) (*options_.lines)[path.Text()] = line_;
}

bool JsonParser::Expected(std::string_view what) {
  if (at_ == text_.size()) return Stop(fmt::format("expected {}, but the text ends", what));
  return Stop(fmt::format("expected {}, found '{}'", what, Printable(WellFormed(text_.substr(at_, 1)))));
}

bool JsonParser::Stop(std::string why) {
  problem_ = std::move(why);
  return false;
}

Error JsonParser::Failure() const {
  return Fail(Reason::kBadRequest, "invalid JSON at line {}, column {}: {}", line_, at_ - line_start_ + 1, problem_);
}

Result<Json> ParseJson(std::string_view text, FieldWarnings* warnings) {
  Json value;
  SKIFF_TRY(JsonParser(text, {warnings}).ReadAll(value));
  return value;
}

}  // namespace skiff::api
