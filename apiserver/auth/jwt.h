#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "api/json.h"

// JSON Web Tokens signed with HMAC-SHA256.
namespace skiff::apiserver {

std::string SignJwt(const api::Json& claims, std::string_view key);

// The claims, if SignJwt made this token with this key. Nothing of a token is parsed before that is known.
std::optional<api::Json> VerifyJwt(std::string_view token, std::string_view key);

}  // namespace skiff::apiserver
