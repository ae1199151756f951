#include "apiserver/auth/jwt.h"

#include <algorithm>

#include "base/text.h"
#include "net/tls/crypto.h"

namespace skiff::apiserver {
namespace {

std::string EncodeJwtPart(std::string_view bytes) {
  std::string text = EncodeBase64(bytes);
  std::ranges::replace(text, '+', '-');
  std::ranges::replace(text, '/', '_');
  std::erase(text, '=');
  return text;
}

std::optional<std::string> DecodeJwtPart(std::string text) {
  std::ranges::replace(text, '-', '+');
  std::ranges::replace(text, '_', '/');
  text.append((4 - text.size() % 4) % 4, '=');
  return DecodeBase64(text);
}

std::string WithJwtSignature(std::string_view signed_part, std::string_view key) {
  return fmt::format("{}.{}", signed_part, EncodeJwtPart(net::HmacSha256(key, signed_part)));
}

}  // namespace

std::string SignJwt(const api::Json& claims, std::string_view key) {
  return WithJwtSignature(EncodeJwtPart(R"({"alg":"HS256","typ":"JWT"})") + '.' + EncodeJwtPart(api::JsonText(claims)),
                          key);
}

std::optional<api::Json> VerifyJwt(std::string_view token, std::string_view key) {
  const std::string_view signed_part = token.substr(0, token.rfind('.'));
  if (key.empty() || !net::EqualInConstantTime(token, WithJwtSignature(signed_part, key))) return std::nullopt;
  Result<api::Json> claims = api::ParseJson(DecodeJwtPart(std::string(Cut(signed_part, '.').second)).value_or(""));
  if (!claims.ok()) return std::nullopt;
  return *std::move(claims);
}

}  // namespace skiff::apiserver
