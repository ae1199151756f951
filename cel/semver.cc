#include <re2/re2.h>

#include <algorithm>
#include <compare>
#include <tuple>

#include "base/re2_view.h"
#include "base/text.h"
#include "cel/library.h"

namespace skiff::cel {
namespace {

// "v1.02" becomes "1.2.0".
std::string NormalizedVersion(std::string_view text) {
  if (text.starts_with('v')) text.remove_prefix(1);
  const size_t end = std::min(text.find_first_of("-+"), text.size());
  std::vector<std::string_view> numbers = Split(text.substr(0, end), '.');
  for (std::string_view& number : numbers) {
    while (number.size() > 1 && number[0] == '0') number.remove_prefix(1);
  }
  if (!numbers.empty() && numbers.size() < 3 && end == text.size()) numbers.resize(3, "0");
  return fmt::format("{}{}", fmt::join(numbers, "."), text.substr(end));
}

// Kept as its text, less the build metadata, which no comparison heeds.
Value ParseVersion(const Arguments& a) {
  static const LazyRE2 kVersion = {
      R"(((?:0|[1-9]\d{0,17})(?:\.(?:0|[1-9]\d{0,17})){2})"
      R"((?:-(?:0|[1-9]\d*|\d*[-A-Za-z][-[:alnum:]]*)(?:\.(?:0|[1-9]\d*|\d*[-A-Za-z][-[:alnum:]]*))*)?))"
      R"((?:\+[-[:alnum:]]+(?:\.[-[:alnum:]]+)*)?)"};
  const std::string text = a.size() == 2 && a[1].Is(true) ? NormalizedVersion(a.Scan(0)) : std::string(a.Scan(0));
  std::string version;
  if (!RE2::FullMatch(Re2View(text), *kVersion, &version))
    return Value::Failure(fmt::format("{:?} is no semantic version", text));
  return Value::Textual(Kind::kSemver, std::move(version));
}

// Numbers come before words, and are ordered by their length first.
using VersionParts = std::vector<std::tuple<bool, size_t, std::string_view>>;

VersionParts PartsOfVersion(std::string_view dotted) {
  VersionParts parts;
  for (const std::string_view part : Split(dotted, '.')) {
    const bool word = part.find_first_not_of("0123456789") != std::string_view::npos;
    parts.emplace_back(word, word ? 0 : part.size(), part);
  }
  return parts;
}

int CompareVersions(const Arguments& a) {
  const auto key = [&](size_t index) {
    const auto [release, preview] = Cut(a.Scan(index), '-');
    return std::tuple(PartsOfVersion(release), preview.empty(), PartsOfVersion(preview));
  };
  const auto order = key(0) <=> key(1);
  return std::is_gt(order) - std::is_lt(order);
}

template <size_t kIndex>
Value VersionNumber(const Arguments& a) {
  return Value::Int(*ParseInteger(Split(Cut(a.Scan(0), '-').first, '.')[kIndex]));
}

Value IsVersion(const Arguments& a) { return Value::Bool(!ParseVersion(a).failed()); }

}  // namespace

Library SemverLibrary() {
  using enum Kind;
  using enum Form;
  using A = const Arguments&;
  return {
      {kFunction, "semver", {kString}, kSemver, ParseVersion},
      {kFunction, "semver", {kString, kBool}, kSemver, ParseVersion},
      {kFunction, "isSemver", {kString}, kBool, IsVersion},
      {kFunction, "isSemver", {kString, kBool}, kBool, IsVersion},
      {kMethod, "major", {kSemver}, kInt, VersionNumber<0>},
      {kMethod, "minor", {kSemver}, kInt, VersionNumber<1>},
      {kMethod, "patch", {kSemver}, kInt, VersionNumber<2>},
      {kMethod, "compareTo", {kSemver, kSemver}, kInt, [](A a) { return Value::Int(CompareVersions(a)); }},
      {kMethod, "isLessThan", {kSemver, kSemver}, kBool, [](A a) { return Value::Bool(CompareVersions(a) < 0); }},
      {kMethod, "isGreaterThan", {kSemver, kSemver}, kBool, [](A a) { return Value::Bool(CompareVersions(a) > 0); }},
  };
}

}  // namespace skiff::cel
