#include "cel/formats.h"

#include <re2/re2.h>

#include <algorithm>
#include <iterator>
#include <utility>

#include "base/re2_view.h"
#include "base/text.h"
#include "cel/addresses.h"
#include "cel/library.h"
#include "cel/time.h"

namespace skiff::cel {
namespace {

// Lets a regular expression be a template argument, so that each is compiled when it is first needed.
template <size_t kSize>
struct Spelling {
  constexpr Spelling(const char (&literal)[kSize]) { std::copy_n(literal, kSize, text); }
  char text[kSize];
};

template <Spelling kPattern, size_t kMaxLength = std::string_view::npos>
bool Spells(std::string_view text) {
  static const auto* const pattern = new RE2(kPattern.text);
  return text.size() <= kMaxLength && RE2::FullMatch(Re2View(text), *pattern);
}

constexpr FormatTest kIsDnsLabel = Spells<"[a-z0-9]([-a-z0-9]*[a-z0-9])?", 63>;
constexpr FormatTest kIsDns1035Label = Spells<"[a-z]([-a-z0-9]*[a-z0-9])?", 63>;
constexpr FormatTest kIsDnsSubdomain =
    Spells<R"([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*)", 253>;
constexpr FormatTest kIsLabelValue = Spells<R"(([[:alnum:]]([-.\w]*[[:alnum:]])?)?)", 63>;

// Of a name to which more will be appended.
template <FormatTest kTest>
bool IsPrefixFor(std::string_view text) {
  return text.size() > 1 && text.ends_with('-') ? kTest(std::string(text.substr(0, text.size() - 1)) + 'a')
                                                : kTest(text);
}

bool IsQualifiedName(std::string_view text) {
  const size_t slash = text.find('/');
  const std::string_view name = text.substr(slash + 1);
  return !name.empty() && kIsLabelValue(name) && (name.size() == text.size() || kIsDnsSubdomain(text.substr(0, slash)));
}

bool IsHostname(std::string_view text) {
  constexpr FormatTest kIsPart = Spells<R"([\pL\pS\d]([-\pL\pS\d]*[\pL\pS\d])?)", 63>;
  const std::vector<std::string_view> parts = Split(text, '.');
  // A lone label can have a dash only as its second character.
  if (parts.size() == 1) return Spells<R"([\pL\pS\d]-?[\pL\pS\d]*)", 63>(text);
  if (parts.empty() || text.size() > 255 || !std::ranges::all_of(parts, kIsPart)) return false;
  return Spells<R"(\pL{2,})">(parts.back());
}

// Kubernetes reads an IPv4 address or a range as Go once did, leading zeros and all.
std::string WithoutLeadingZeros(std::string_view text) {
  static const auto* const zeros = new RE2(R"((^|[.:/])0+([[:xdigit:]]))");
  std::string plain(text);
  RE2::GlobalReplace(&plain, *zeros, R"(\1\2)");
  return plain;
}

bool IsIpv4(std::string_view text) { return Contains(text, '.') && Address::ParseIp(WithoutLeadingZeros(text)); }
bool IsIpv6(std::string_view text) { return Contains(text, ':') && Address::ParseIp(text); }

bool IsBase64(std::string_view text) {
  return !text.empty() && text.find_first_of("\r\n") == std::string_view::npos && DecodeBase64(text);
}

std::string WithoutSeparators(std::string_view text) {
  std::string digits(text);
  std::erase_if(digits, [](char c) { return c == '-' || c == ' '; });
  return digits;
}

bool IsIsbn10(std::string_view text) {
  const std::string digits = WithoutSeparators(text);
  if (!Spells<R"(\d{9}[\dX])">(digits)) return false;
  int sum = 0;
  for (int i = 0; i < 10; ++i) sum += (i + 1) * (digits[i] == 'X' ? 10 : digits[i] - '0');
  return sum % 11 == 0;
}

bool IsIsbn13(std::string_view text) {
  const std::string digits = WithoutSeparators(text);
  if (!Spells<R"(\d{13})">(digits)) return false;
  int sum = 0;
  for (int i = 0; i < 13; ++i) sum += (i % 2 == 0 ? 1 : 3) * (digits[i] - '0');
  return sum % 10 == 0;
}

// By Luhn's check.
bool IsCardNumber(std::string_view text) {
  const std::string digits = WithoutSeparators(text);
  if (!Spells<R"([2-6]\d{12,15})">(digits)) return false;
  int sum = 0;
  for (size_t i = 0; i < digits.size(); ++i) {
    const int weighted = (digits[digits.size() - 1 - i] - '0') * (i % 2 == 0 ? 1 : 2);
    sum += weighted / 10 + weighted % 10;
  }
  return sum % 10 == 0;
}

using NamedTest = std::pair<std::string_view, FormatTest>;
using Text = std::string_view;

// Names are without their hyphens.
constexpr NamedTest kSchemaFormats[] = {
    {"bsonobjectid", Spells<"[[:xdigit:]]{24}">},
    {"byte", IsBase64},
    {"cidr", [](Text text) { return Address::ParseCidr(WithoutLeadingZeros(text)).has_value(); }},
    {"creditcard", IsCardNumber},
    {"date", [](Text text) { return !ParseDate(text).failed(); }},
    {"datetime", [](Text text) { return !ParseTimestamp(text).failed(); }},
    {"duration", [](Text text) { return !ParseSchemaDuration(text).failed(); }},
    {"email", Spells<R"([^@<>\s]+@[^@<>\s]+|[^@<>]*<[^@<>\s]+@[^@<>\s]+>)">},
    {"hexcolor", Spells<"#?([[:xdigit:]]{3}){1,2}">},
    {"hostname", IsHostname},
    {"ipv4", IsIpv4},
    {"ipv6", IsIpv6},
    {"isbn", [](Text text) { return IsIsbn10(text) || IsIsbn13(text); }},
    {"isbn10", IsIsbn10},
    {"isbn13", IsIsbn13},
    {"mac",
     Spells<
         R"((?i)[\da-f]{2}([-:][\da-f]{2}){5}(([-:][\da-f]{2}){2}|([-:][\da-f]{2}){14})?|[\da-f]{4}(\.[\da-f]{4}){2,3})">},
    {"rgbcolor",
     Spells<R"(rgb\((\s*(25[0-5]|2[0-4]\d|1\d\d|[1-9]?\d)\s*,){2}\s*(25[0-5]|2[0-4]\d|1\d\d|[1-9]?\d)\s*\))">},
    {"ssn", Spells<R"(\d{3}[- ]\d{2}[- ]\d{4})">},
    {"uri", [](Text text) { return Url::Parse(text).has_value(); }},
    {"uuid", Spells<R"((?i)[\da-f]{8}(-?[\da-f]{4}){3}-?[\da-f]{12})">},
    {"uuid3", Spells<R"((?i)[\da-f]{8}-?[\da-f]{4}-?3[\da-f]{3}-?[\da-f]{4}-?[\da-f]{12})">},
    {"uuid4", Spells<R"((?i)[\da-f]{8}-?[\da-f]{4}-?4[\da-f]{3}-?[89ab][\da-f]{3}-?[\da-f]{12})">},
    {"uuid5", Spells<R"((?i)[\da-f]{8}-?[\da-f]{4}-?5[\da-f]{3}-?[89ab][\da-f]{3}-?[\da-f]{12})">},
};

// Those without a test are the schema's formats of the same name.
constexpr NamedTest kFormatFunctions[] = {
    {"format.dns1123Label", kIsDnsLabel},
    {"format.dns1123Subdomain", kIsDnsSubdomain},
    {"format.dns1035Label", kIsDns1035Label},
    {"format.dns1123LabelPrefix", IsPrefixFor<kIsDnsLabel>},
    {"format.dns1123SubdomainPrefix", IsPrefixFor<kIsDnsSubdomain>},
    {"format.dns1035LabelPrefix", IsPrefixFor<kIsDns1035Label>},
    {"format.qualifiedName", IsQualifiedName},
    {"format.labelValue", kIsLabelValue},
    {"format.uri", nullptr},
    {"format.uuid", nullptr},
    {"format.byte", nullptr},
    {"format.date", nullptr},
    {"format.datetime", nullptr},
};

FormatTest TestBehind(std::string_view function) {
  const auto* found = std::ranges::find(kFormatFunctions, function, &NamedTest::first);
  if (found == std::end(kFormatFunctions)) return nullptr;
  return found->second ? found->second : FindFormat(Cut(function, '.').second);
}

Value FormatNamed(const Arguments& a) {
  const std::string function = fmt::format("format.{}", a.Scan(0));
  return Value::Optional(TestBehind(function) ? std::optional(Value::Textual(Kind::kFormat, function)) : std::nullopt);
}

// Nothing if the text has the format, and else a list of complaints.
Value ValidateFormat(const Arguments& a) {
  if (TestBehind(a[0].text())(a.Scan(1))) return Value::Optional(std::nullopt);
  return Value::Optional(Value::List({Value::String(fmt::format("must be a valid {}", Cut(a[0].text(), '.').second))}));
}

template <size_t kIndex>
Value FormatAt(const Arguments& /*none*/) {
  return Value::Textual(Kind::kFormat, std::string(kFormatFunctions[kIndex].first));
}

template <size_t... kIndex>
Library FormatConstants(std::index_sequence<kIndex...> /*indexes*/) {
  return {{Form::kFunction, kFormatFunctions[kIndex].first, {}, Kind::kFormat, FormatAt<kIndex>}...};
}

}  // namespace

FormatTest FindFormat(std::string_view name) {
  const auto* found = std::ranges::find(kSchemaFormats, WithoutSeparators(name), &NamedTest::first);
  return found == std::end(kSchemaFormats) ? nullptr : found->second;
}

Library FormatLibrary() {
  Library library = FormatConstants(std::make_index_sequence<std::size(kFormatFunctions)>());
  library.push_back(Typed(Form::kFunction, "format.named", {Kind::kString}, OptionalOf(Kind::kFormat), FormatNamed));
  library.push_back(Typed(Form::kMethod, "validate", {Kind::kFormat, Kind::kString}, OptionalOf(ListOf(Kind::kString)),
                          ValidateFormat));
  return library;
}

}  // namespace skiff::cel
