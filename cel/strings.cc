#include <re2/re2.h>

#include <algorithm>
#include <cstring>
#include <limits>

#include "base/re2_view.h"
#include "base/text.h"
#include "cel/library.h"

namespace skiff::cel {
namespace {

constexpr size_t kNowhere = std::string_view::npos;

// In linear time, which string_view::find does not promise.
size_t Search(std::string_view text, std::string_view part, size_t from = 0) {
  const void* found = memmem(text.data() + from, text.size() - from, part.data(), part.size());
  return found ? static_cast<const char*>(found) - text.data() : kNowhere;
}

// Where the code point lies that an argument counts to. It may count to the end, but no further.
std::optional<size_t> OffsetIn(std::string_view text, const Value& index) {
  if (index.count() < 0 || index.count() > static_cast<Wide>(CountCodePoints(text))) return std::nullopt;
  return OffsetOfCodePoint(text, static_cast<size_t>(index.count()));
}

Value OutOfRange(const Value& index) { return Value::Failure(fmt::format("index out of range: {}", index.count())); }

Value PositionIn(std::string_view text, size_t offset) {
  return offset == kNowhere ? Value::Int(-1) : Value::Counted(Kind::kInt, CountCodePoints(text.substr(0, offset)));
}

// An optional last argument that limits a count. Negative for no limit.
size_t LimitAt(const Arguments& a, size_t index) {
  return a.size() > index && a[index].count() >= 0 ? static_cast<size_t>(a[index].count()) : kNowhere;
}

Value CharAt(const Arguments& a) {
  const std::optional<size_t> offset = OffsetIn(a.Scan(0), a[1]);
  if (!offset) return OutOfRange(a[1]);
  const std::string_view rest = a[0].text().substr(*offset);
  return Value::String(std::string(rest.substr(0, OffsetOfCodePoint(rest, 1))));
}

// The answer, if the place from which a search is told to start settles it.
std::optional<Value> SettledByStart(const Arguments& a) {
  if (a.size() < 3) return std::nullopt;
  if (a[1].text().empty()) return a[2];
  if (a[2].count() < 0) return OutOfRange(a[2]);
  if (a[2].count() >= static_cast<Wide>(CountCodePoints(a[0].text()))) return Value::Int(-1);
  return std::nullopt;
}

Value FirstIndexInText(const Arguments& a) {
  const std::string_view text = a.Scan(0);
  if (std::optional<Value> settled = SettledByStart(a)) return *settled;
  return PositionIn(text, Search(text, a.Scan(1), a.size() == 3 ? *OffsetIn(text, a[2]) : 0));
}

Value LastIndexInText(const Arguments& a) {
  const std::string_view text = a.Scan(0);
  if (std::optional<Value> settled = SettledByStart(a)) return *settled;
  if (!a.meter.ChargeScan(text.size() * a[1].text().size() / 100)) return OverBudget();
  return PositionIn(text, text.rfind(a[1].text(), a.size() == 3 ? *OffsetIn(text, a[2]) : text.size()));
}

Value Substring(const Arguments& a) {
  const std::string_view text = a.Scan(0);
  const std::optional<size_t> start = OffsetIn(text, a[1]);
  const std::optional<size_t> end = a.size() == 3 ? OffsetIn(text, a[2]) : text.size();
  if (!start || !end) return OutOfRange(a[start ? 2 : 1]);
  if (*start > *end)
    return Value::Failure(fmt::format("invalid substring range. start: {}, end: {}", a[1].count(), a[2].count()));
  return Value::String(std::string(text.substr(*start, *end - *start)));
}

// At most `most` pieces, the last of which is all that is left. An empty separator lies between code points.
std::vector<std::string_view> PiecesOf(std::string_view text, std::string_view separator, size_t most) {
  std::vector<std::string_view> pieces;
  if (most == 0 || (text.empty() && separator.empty())) return pieces;
  while (pieces.size() + 1 < most) {
    const size_t end = separator.empty() ? OffsetOfCodePoint(text, 1) : Search(text, separator);
    if (end >= text.size()) break;
    pieces.push_back(text.substr(0, end));
    text.remove_prefix(end + separator.size());
  }
  pieces.push_back(text);
  return pieces;
}

Value JoinPieces(const std::vector<std::string_view>& pieces, std::string_view separator, Meter& meter) {
  size_t size = pieces.size() * separator.size();
  for (const std::string_view piece : pieces) size += piece.size();
  return meter.ChargeScan(size) ? Value::String(fmt::format("{}", fmt::join(pieces, separator))) : OverBudget();
}

Value SplitText(const Arguments& a) {
  const std::vector<std::string_view> pieces = PiecesOf(a.Scan(0), a[1].text(), LimitAt(a, 2));
  if (!a.meter.Charge(pieces.size())) return OverBudget();
  std::vector<Value> items;
  for (const std::string_view piece : pieces) items.push_back(Value::String(std::string(piece)));
  return Value::List(std::move(items));
}

Value ReplaceInText(const Arguments& a) {
  const size_t limit = LimitAt(a, 3);
  if (limit == 0) return a[0];
  if (!a[1].text().empty()) {
    return JoinPieces(PiecesOf(a.Scan(0), a[1].text(), limit == kNowhere ? limit : limit + 1), a[2].text(), a.meter);
  }
  // The empty string is also found at either end.
  std::vector<std::string_view> pieces = PiecesOf(a.Scan(0), "", limit);
  pieces.insert(pieces.begin(), "");
  if (pieces.size() <= limit) pieces.emplace_back();
  return JoinPieces(pieces, a[2].text(), a.meter);
}

Value JoinItems(const Arguments& a) {
  const std::vector<Value> items = ItemsIn(a[0], a.meter);
  std::vector<std::string_view> pieces;
  for (const Value& item : items) {
    if (item.kind() != Kind::kString) return NoOverload();
    pieces.push_back(item.text());
  }
  return JoinPieces(pieces, a.size() == 2 ? a[1].text() : "", a.meter);
}

Value UpperAscii(const Arguments& a) {
  std::string text(a.Scan(0));
  for (char& c : text) c = c >= 'a' && c <= 'z' ? static_cast<char>(c - 'a' + 'A') : c;
  return Value::String(std::move(text));
}

Value TrimBlanks(const Arguments& a) {
  static const LazyRE2 kTrimmed = {R"([^\t-\r\x{85}\pZ](?s:.*[^\t-\r\x{85}\pZ])?)"};
  const std::string_view text = a.Scan(0);
  re2::StringPiece kept;
  const bool any = kTrimmed->Match(Re2View(text), 0, text.size(), RE2::UNANCHORED, &kept, 1);
  return Value::String(any ? std::string(kept.data(), kept.size()) : "");
}

Value QuoteText(const Arguments& a) {
  constexpr std::string_view kSpecial = "\a\b\f\n\r\t\v\\\"";
  std::string quoted = "\"";
  for (const char c : a.Scan(0)) {
    const size_t special = kSpecial.find(c);
    if (special != kNowhere) quoted += '\\';
    quoted += special == kNowhere ? c : "abfnrtv\\\""[special];
  }
  return Value::String(quoted + '"');
}

}  // namespace

Library StringLibrary() {
  using enum Kind;
  using enum Form;
  using A = const Arguments&;
  return {
      {kMethod,
       "contains",
       {kString, kString},
       kBool,
       [](A a) { return Value::Bool(Search(a.Scan(0), a.Scan(1)) != kNowhere); }},
      {kMethod,
       "startsWith",
       {kString, kString},
       kBool,
       [](A a) { return Value::Bool(a[0].text().starts_with(a.Scan(1))); }},
      {kMethod,
       "endsWith",
       {kString, kString},
       kBool,
       [](A a) { return Value::Bool(a[0].text().ends_with(a.Scan(1))); }},
      {kMethod, "charAt", {kString, kInt}, kString, CharAt},
      {kMethod, "indexOf", {kString, kString}, kInt, FirstIndexInText},
      {kMethod, "indexOf", {kString, kString, kInt}, kInt, FirstIndexInText},
      {kMethod, "lastIndexOf", {kString, kString}, kInt, LastIndexInText},
      {kMethod, "lastIndexOf", {kString, kString, kInt}, kInt, LastIndexInText},
      {kMethod, "substring", {kString, kInt}, kString, Substring},
      {kMethod, "substring", {kString, kInt, kInt}, kString, Substring},
      Typed(kMethod, "split", {kString, kString}, ListOf(kString), SplitText),
      Typed(kMethod, "split", {kString, kString, kInt}, ListOf(kString), SplitText),
      {kMethod, "replace", {kString, kString, kString}, kString, ReplaceInText},
      {kMethod, "replace", {kString, kString, kString, kInt}, kString, ReplaceInText},
      Typed(kMethod, "join", {ListOf(kString)}, kString, JoinItems),
      Typed(kMethod, "join", {ListOf(kString), kString}, kString, JoinItems),
      {kMethod, "lowerAscii", {kString}, kString, [](A a) { return Value::String(Lower(a.Scan(0))); }},
      {kMethod, "upperAscii", {kString}, kString, UpperAscii},
      {kMethod, "trim", {kString}, kString, TrimBlanks},
      {kMethod, "format", {kString, kList}, kString, Interpolate},
      {kFunction, "strings.quote", {kString}, kString, QuoteText},
  };
}

}  // namespace skiff::cel
