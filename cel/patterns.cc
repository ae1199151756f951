#include <re2/re2.h>

#include <algorithm>

#include "base/re2_view.h"
#include "base/text.h"
#include "cel/library.h"

namespace skiff::cel {
namespace {

template <Value (*kUse)(const Arguments&, const RE2&)>
Value WithPattern(const Arguments& a) {
  const size_t pattern_size = a[1].text().size();
  if (!a.meter.ChargeScan((a[0].text().size() + 1) * (pattern_size / 4 + 1))) return OverBudget();
  if (a.pattern) return kUse(a, *a.pattern);
  const Result<std::shared_ptr<const RE2>> pattern = CompilePattern(a[1].text());
  if (!a.meter.Charge(100 + (pattern.ok() ? (*pattern)->ProgramSize() : 10'000))) return OverBudget();
  return pattern.ok() ? kUse(a, **pattern) : Value::Failure(pattern.error().message);
}

// The first match at or after an offset.
std::optional<std::string_view> NextMatch(const RE2& pattern, std::string_view text, size_t from) {
  re2::StringPiece match;
  if (from > text.size() || !pattern.Match(Re2View(text), from, text.size(), RE2::UNANCHORED, &match, 1))
    return std::nullopt;
  return text.substr(match.data() - text.data(), match.size());
}

Value MatchesPattern(const Arguments& a, const RE2& pattern) {
  return Value::Bool(RE2::PartialMatch(Re2View(a[0].text()), pattern));
}

Value FirstMatch(const Arguments& a, const RE2& pattern) {
  return Value::String(std::string(NextMatch(pattern, a[0].text(), 0).value_or("")));
}

Value AllMatches(const Arguments& a, const RE2& pattern) {
  const std::string_view text = a[0].text();
  const Wide limit = a.size() == 3 ? a[2].count() : -1;
  std::vector<Value> found;
  size_t from = 0;
  size_t last_end = std::string_view::npos;
  // A search may read all that is left, however short its match.
  while (static_cast<Wide>(found.size()) != limit && a.meter.ChargeScan(10 + (text.size() + 1 - from) / 100)) {
    const std::optional<std::string_view> match = NextMatch(pattern, text, from);
    if (!match) break;
    const size_t end = match->data() + match->size() - text.data();
    if (end != last_end) found.push_back(Value::String(std::string(*match)));  // No empty match right after another.
    last_end = end;
    from = end + (match->empty() ? std::max<size_t>(1, OffsetOfCodePoint(text.substr(end), 1)) : 0);
  }
  return Value::List(std::move(found));
}

}  // namespace

Result<std::shared_ptr<const RE2>> CompilePattern(std::string_view pattern) {
  auto compiled = std::make_shared<const RE2>(Re2View(pattern), RE2::Quiet);
  if (compiled->error_code() == RE2::ErrorBadPerlOp) {
    // Go also names a group without the P.
    static const LazyRE2 kNamedGroup = {R"(\(\?(<\w+>))"};
    std::string respelt(pattern);
    RE2::GlobalReplace(&respelt, *kNamedGroup, R"((?P\1)");
    compiled = std::make_shared<const RE2>(respelt, RE2::Quiet);
  }
  if (!compiled->ok()) return Fail(Reason::kInvalid, "error parsing regexp: {}", compiled->error());
  return compiled;
}

Library PatternLibrary() {
  using enum Kind;
  using enum Form;
  const auto finding_all = [](std::initializer_list<Type> parameters) {
    Overload overload = Typed(kMethod, "findAll", parameters, ListOf(kString), WithPattern<AllMatches>);
    overload.takes_pattern = true;
    return overload;
  };
  return {
      {kFunction, "matches", {kString, kString}, kBool, WithPattern<MatchesPattern>, true},
      {kMethod, "matches", {kString, kString}, kBool, WithPattern<MatchesPattern>, true},
      {kMethod, "find", {kString, kString}, kString, WithPattern<FirstMatch>, true},
      finding_all({kString, kString}),
      finding_all({kString, kString, kInt}),
  };
}

}  // namespace skiff::cel
