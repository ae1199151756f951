#include "cel/lexer.h"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <string>

#include "base/text.h"
#include "cel/library.h"

namespace skiff::cel {
namespace {

constexpr std::string_view kDecimalDigits = "0123456789";

template <typename Number>
bool ReadWhole(std::string_view text, Number& number, int base) {
  const auto [end, failure] = std::from_chars(text.data(), text.data() + text.size(), number, base);
  return failure == std::errc() && end == text.data() + text.size();
}

class Lexer {
 public:
  explicit Lexer(std::string_view source) : source_(source) {}

  Result<Token> Next() {
    SkipBlanks();
    start_ = at_;
    misspelt_ = false;
    if (at_ == source_.size()) return Finish(Token::kEnd);
    if (std::isdigit(Peek()) || (Peek() == '.' && std::isdigit(Peek(1)))) return Number();
    while (std::isalnum(Peek()) || Peek() == '_') ++at_;
    const std::string_view word = source_.substr(start_, at_ - start_);
    const bool quote = Peek() == '\'' || Peek() == '"';
    if (quote && word.size() <= 2 && word.find_first_not_of("rRbB") == std::string_view::npos) return Quoted(word);
    if (!word.empty()) return Finish(Token::kWord);
    for (const std::string_view pair : {"&&", "||", "==", "!=", "<=", ">="}) {
      if (Take(pair)) return Finish(Token::kSymbol);
    }
    if (TakeOneOf("+-*/%!<>?:.,()[]{}")) return Finish(Token::kSymbol);
    return Refuse(fmt::format("unexpected character {:?}", source_.substr(at_, 1)));
  }

 private:
  unsigned char Peek(size_t ahead = 0) const { return at_ + ahead < source_.size() ? source_[at_ + ahead] : '\0'; }

  bool Take(std::string_view text) {
    const bool found = source_.substr(at_).starts_with(text);
    if (found) at_ += text.size();
    return found;
  }

  bool TakeOneOf(std::string_view characters) {
    const bool found = at_ < source_.size() && characters.find(source_[at_]) != std::string_view::npos;
    if (found) ++at_;
    return found;
  }

  void Skip(std::string_view characters) { at_ = std::min(source_.find_first_not_of(characters, at_), source_.size()); }

  void SkipBlanks() {
    for (Skip(" \t\r\n\f"); Take("//"); Skip(" \t\r\n\f")) at_ = std::min(source_.find('\n', at_), source_.size());
  }

  Token Finish(Token::Type type, Value literal = {}) const {
    return {type, source_.substr(start_, at_ - start_), start_, std::move(literal), misspelt_};
  }

  Error Refuse(std::string_view what) const {
    return MistakeAt(source_, start_, fmt::format("Syntax error: {}", what));
  }

  Result<Token> Number() {
    misspelt_ = Take("0X");
    const bool hex = misspelt_ || Take("0x");
    const size_t first = at_;
    Skip(hex ? "0123456789abcdefABCDEF" : kDecimalDigits);
    const size_t whole_end = at_;
    if (!hex && std::isdigit(Peek(1)) && Take(".")) Skip(kDecimalDigits);
    if (!hex && TakeOneOf("eE")) {
      TakeOneOf("+-");
      Skip(kDecimalDigits);
    }
    const std::string_view digits = source_.substr(first, at_ - first);
    if (at_ != whole_end) {
      const std::optional<double> real = ParseReal(digits);
      if (!real) return Refuse("invalid double literal");
      return Finish(Token::kLiteral, Value::Double(*real));
    }
    uint64_t whole = 0;
    const Kind kind = TakeOneOf("uU") ? Kind::kUint : Kind::kInt;
    if (!ReadWhole(digits, whole, hex ? 16 : 10) || (kind == Kind::kInt && whole > uint64_t{1} << 63)) {
      return Refuse("invalid int literal");
    }
    return Finish(Token::kLiteral, Value::Counted(kind, whole));
  }

  Result<Token> Quoted(std::string_view prefix) {
    const bool raw = prefix.find_first_of("rR") != std::string_view::npos;
    const bool bytes = prefix.find_first_of("bB") != std::string_view::npos;
    const std::string_view quote = source_.substr(at_, Peek(1) == Peek() && Peek(2) == Peek() ? 3 : 1);
    at_ += quote.size();
    misspelt_ = prefix.size() == 2 && !EqualIgnoringCase(prefix, "br");
    std::string text;
    while (!Take(quote)) {
      if (at_ == source_.size() || (Peek() == '\n' && quote.size() == 1)) return Refuse("the string is not closed");
      if (Take("\r\n") || Take("\r")) {
        misspelt_ |= quote.size() == 1;
        text += '\n';
      } else if (raw || !Take("\\")) {
        text += source_[at_++];
      } else if (!Unescape(bytes, text)) {
        return Refuse("the string has an invalid escape sequence");
      }
    }
    return Finish(Token::kLiteral, Value::Textual(bytes ? Kind::kBytes : Kind::kString, std::move(text)));
  }

  bool Unescape(bool bytes, std::string& text) {
    constexpr std::string_view kNamed = "abfnrtv\\?\"'`";
    constexpr std::string_view kMeant = "\a\b\f\n\r\t\v\\?\"'`";
    if (TakeOneOf(kNamed)) {
      text += kMeant[kNamed.find(source_[at_ - 1])];
      return true;
    }
    const size_t length = TakeOneOf("xX") ? 2 : Take("u") ? 4 : Take("U") ? 8 : 3;
    uint32_t code = 0;
    if (at_ + length > source_.size() || !ReadWhole(source_.substr(at_, length), code, length == 3 ? 8 : 16)) {
      return false;
    }
    at_ += length;
    if (length <= 3 && code > 0xff) return false;
    if (!bytes) return AppendUtf8(text, code);
    text += static_cast<char>(code);
    return length <= 3;
  }

  const std::string_view source_;
  size_t start_ = 0;
  size_t at_ = 0;
  bool misspelt_ = false;
};

}  // namespace

Result<std::vector<Token>> Tokenize(std::string_view source) {
  Lexer lexer(source);
  std::vector<Token> tokens;
  while (tokens.empty() || tokens.back().type != Token::kEnd) tokens.push_back(SKIFF_TRY(lexer.Next()));
  return tokens;
}

Error MistakeAt(std::string_view source, size_t position, std::string_view what) {
  const std::string_view before = source.substr(0, position);
  const size_t start = before.rfind('\n') + 1;
  const size_t column = CountCodePoints(before.substr(start));
  return Fail(Reason::kInvalid, "ERROR: <input>:{}:{}: {}\n | {}\n | {}^", std::ranges::count(before, '\n') + 1,
              column + 1, what, Cut(source.substr(start), '\n').first, std::string(column, '.'));
}

}  // namespace skiff::cel
