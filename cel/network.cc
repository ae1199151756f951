#include <algorithm>
#include <map>

#include "base/text.h"
#include "cel/addresses.h"
#include "cel/library.h"

namespace skiff::cel {
namespace {

// IPs and CIDRs are kept as canonical text, and URLs as they were given but for the scheme's case.
Value IpValue(const Address& address) { return Value::Textual(Kind::kIp, address.Text()); }

Value CidrValue(const Address& range) {
  return Value::Textual(Kind::kCidr, fmt::format("{}/{}", range.Text(), range.prefix));
}

Address AddressOf(const Value& value) {
  return *(value.kind() == Kind::kIp ? Address::ParseIp(value.text()) : Address::ParseCidr(value.text()));
}

bool InRanges(const Address& address, std::string_view ranges) {
  return std::ranges::any_of(Split(ranges, ' '),
                             [&](auto range) { return Address::ParseCidr(range)->Covers(address); });
}

template <Kind kWanted>
Value ParseAddress(const Value& text) {
  const auto address = kWanted == Kind::kIp ? Address::ParseIp(text.text()) : Address::ParseCidr(text.text());
  if (!address) return Value::Failure(fmt::format("{:?} is not a valid {}", text.text(), KindName(kWanted)));
  if (InRanges({address->bytes, address->width, address->width}, "::ffff:0:0/96"))
    return Value::Failure("an IPv4-mapped IPv6 address is not allowed");
  return kWanted == Kind::kIp ? IpValue(*address) : CidrValue(*address);
}

Value IsCanonicalIp(const Arguments& a) {
  const Value ip = ParseAddress<Kind::kIp>(a[0]);
  return ip.failed() ? ip : Value::Bool(ip.text() == a[0].text());
}

Value IpWithin(const Arguments& a, std::string_view ranges) { return Value::Bool(InRanges(AddressOf(a[0]), ranges)); }

Value IsGlobalUnicast(const Arguments& a) {
  constexpr std::string_view kOthers =
      "0.0.0.0/32 127.0.0.0/8 169.254.0.0/16 224.0.0.0/4 255.255.255.255/32 ::/127 fe80::/10 ff00::/8";
  return Value::Bool(!InRanges(AddressOf(a[0]), kOthers));
}

Value IsLinkLocalMulticast(const Arguments& a) {
  const Address ip = AddressOf(a[0]);
  return Value::Bool(InRanges(ip, "224.0.0.0/24") || (InRanges(ip, "ff00::/8") && (ip.bytes[1] & 0xf) == 2));
}

template <Kind kInner>
Value RangeContains(const Arguments& a) {
  const Value inner = a[1].kind() == Kind::kString ? ParseAddress<kInner>(a[1]) : a[1];
  return inner.failed() ? inner : Value::Bool(AddressOf(a[0]).Covers(AddressOf(inner)));
}

Url UrlOf(const Arguments& a) { return *Url::Parse(a.Scan(0)); }

Value ParseUrl(const Arguments& a) {
  const std::optional<Url> url = Url::Parse(a.Scan(0));
  if (!url) return Value::Failure(fmt::format("{:?} is not an absolute URL or path", a[0].text()));
  return Value::Textual(Kind::kUrl, url->scheme + std::string(a[0].text().substr(url->scheme.size())));
}

// As it was written, if that is a valid encoding.
Value EscapedPath(const Arguments& a) {
  const std::string path = UrlOf(a).path;
  if (IsAlphanumericBut(path, "-._~!$&'()*+,;=:@/%[]")) return Value::String(path);
  std::string escaped;
  for (const char c : PercentDecoded(path).value_or("")) {
    const bool plain = IsAlphanumericBut({&c, 1}, "-._~$&+,;=:@/");
    escaped += plain ? std::string(1, c) : fmt::format("%{:02X}", static_cast<uint8_t>(c));
  }
  return Value::String(std::move(escaped));
}

Value QueryOf(const Arguments& a) {
  Url url = UrlOf(a);
  std::ranges::replace(url.query, '+', ' ');
  std::map<std::string, std::vector<Value>> parameters;
  for (const std::string_view parameter : Split(url.query, '&')) {
    const std::optional<std::string> name = PercentDecoded(Cut(parameter, '=').first);
    const std::optional<std::string> value = PercentDecoded(Cut(parameter, '=').second);
    if (parameter.empty() || Contains(parameter, ';') || !name || !value) continue;
    parameters[*name].push_back(Value::String(*value));
  }
  std::vector<Value> entries;
  for (auto& [name, values] : parameters) entries.insert(entries.end(), {Value::String(name), Value::List(values)});
  return Value::Map(std::move(entries));
}

}  // namespace

Library NetworkLibrary() {
  using enum Kind;
  using enum Form;
  using A = const Arguments&;
  return {
      {kFunction, "ip", {kString}, kIp, [](A a) { return ParseAddress<kIp>(a[0]); }},
      {kFunction, "isIP", {kString}, kBool, [](A a) { return Value::Bool(!ParseAddress<kIp>(a[0]).failed()); }},
      {kFunction, "ip.isCanonical", {kString}, kBool, IsCanonicalIp},
      {kMethod, "family", {kIp}, kInt, [](A a) { return Value::Int(AddressOf(a[0]).width == 32 ? 4 : 6); }},
      {kMethod, "isUnspecified", {kIp}, kBool, [](A a) { return IpWithin(a, "0.0.0.0/32 ::/128"); }},
      {kMethod, "isLoopback", {kIp}, kBool, [](A a) { return IpWithin(a, "127.0.0.0/8 ::1/128"); }},
      {kMethod, "isLinkLocalUnicast", {kIp}, kBool, [](A a) { return IpWithin(a, "169.254.0.0/16 fe80::/10"); }},
      {kMethod, "isLinkLocalMulticast", {kIp}, kBool, IsLinkLocalMulticast},
      {kMethod, "isGlobalUnicast", {kIp}, kBool, IsGlobalUnicast},
      {kFunction, "cidr", {kString}, kCidr, [](A a) { return ParseAddress<kCidr>(a[0]); }},
      {kFunction, "isCIDR", {kString}, kBool, [](A a) { return Value::Bool(!ParseAddress<kCidr>(a[0]).failed()); }},
      {kMethod, "containsIP", {kCidr, kIp}, kBool, RangeContains<kIp>},
      {kMethod, "containsIP", {kCidr, kString}, kBool, RangeContains<kIp>},
      {kMethod, "containsCIDR", {kCidr, kCidr}, kBool, RangeContains<kCidr>},
      {kMethod, "containsCIDR", {kCidr, kString}, kBool, RangeContains<kCidr>},
      {kMethod, "ip", {kCidr}, kIp, [](A a) { return IpValue(AddressOf(a[0])); }},
      {kMethod, "masked", {kCidr}, kCidr, [](A a) { return CidrValue(AddressOf(a[0]).Masked()); }},
      {kMethod, "prefixLength", {kCidr}, kInt, [](A a) { return Value::Int(AddressOf(a[0]).prefix); }},
      {kFunction, "url", {kString}, kUrl, ParseUrl},
      {kFunction, "isURL", {kString}, kBool, [](A a) { return Value::Bool(Url::Parse(a.Scan(0)).has_value()); }},
      {kMethod, "getScheme", {kUrl}, kString, [](A a) { return Value::String(UrlOf(a).scheme); }},
      {kMethod, "getHost", {kUrl}, kString, [](A a) { return Value::String(UrlOf(a).host); }},
      {kMethod, "getHostname", {kUrl}, kString, [](A a) { return Value::String(std::string(UrlOf(a).Hostname())); }},
      {kMethod, "getPort", {kUrl}, kString, [](A a) { return Value::String(std::string(UrlOf(a).Port())); }},
      {kMethod, "getEscapedPath", {kUrl}, kString, EscapedPath},
      Typed(kMethod, "getQuery", {kUrl}, MapOf(kString, ListOf(kString)), QueryOf),
  };
}

}  // namespace skiff::cel
