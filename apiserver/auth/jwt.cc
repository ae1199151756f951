#include "apiserver/auth/jwt.h"

#include "base/text.h"
#include "net/tls/crypto.h"

namespace skiff::apiserver {
namespace {

std::string WithJwtSignature(std::string_view signed_part, std::string_view key) {
  return fmt::format("{}.{}", signed_part, EncodeBase64Url(net::HmacSha256(key, signed_part)));
}

}  // namespace

std::string SignJwt(const api::Json& claims, std::string_view key) {
  return WithJwtSignature(
      EncodeBase64Url(R"({"alg":"HS256","typ":"JWT"})") + '.' + EncodeBase64Url(api::JsonText(claims)), key);
}

std::optional<api::Json> VerifyJwt(std::string_view token, std::string_view key) {
  const std::string_view signed_part = token.substr(0, token.rfind('.'));
  if (key.empty() || !net::EqualInConstantTime(token, WithJwtSignature(signed_part, key))) return std::nullopt;
  Result<api::Json> claims = api::ParseJson(DecodeBase64Url(Cut(signed_part, '.').second).value_or(""));
  if (!claims.ok()) return std::nullopt;
  return *std::move(claims);
}

}  // namespace skiff::apiserver
