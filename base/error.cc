#include "base/error.h"

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <system_error>

namespace skiff {
namespace {

struct ReasonInfo {
  Reason reason;
  std::string_view name;
  int status;
};

// Where two reasons share a status, the first is the one that a bare status stands for.
constexpr ReasonInfo kReasons[] = {
    {Reason::kBadRequest, "BadRequest", 400},
    {Reason::kUnauthorized, "Unauthorized", 401},
    {Reason::kForbidden, "Forbidden", 403},
    {Reason::kNotFound, "NotFound", 404},
    {Reason::kMethodNotAllowed, "MethodNotAllowed", 405},
    {Reason::kNotAcceptable, "NotAcceptable", 406},
    {Reason::kConflict, "Conflict", 409},
    {Reason::kAlreadyExists, "AlreadyExists", 409},
    {Reason::kExpired, "Expired", 410},
    {Reason::kRequestEntityTooLarge, "RequestEntityTooLarge", 413},
    {Reason::kUnsupportedMediaType, "UnsupportedMediaType", 415},
    {Reason::kInvalid, "Invalid", 422},
    {Reason::kTooManyRequests, "TooManyRequests", 429},
    {Reason::kInternalError, "InternalError", 500},
    {Reason::kNotImplemented, "NotImplemented", 501},
    {Reason::kServiceUnavailable, "ServiceUnavailable", 503},
    {Reason::kTimeout, "Timeout", 504},
};
constexpr ReasonInfo kUnknownReason{Reason::kUnknown, "", 500};

template <typename T>
const ReasonInfo& FindReason(T ReasonInfo::* member, T wanted) {
  for (const ReasonInfo& info : kReasons) {
    if (info.*member == wanted) return info;
  }
  return kUnknownReason;
}

}  // namespace

int Error::HttpStatus() const { return code != 0 ? code : FindReason(&ReasonInfo::reason, reason).status; }

std::string_view ReasonName(Reason reason) { return FindReason(&ReasonInfo::reason, reason).name; }

Reason ReasonNamed(std::string_view name) { return FindReason(&ReasonInfo::name, name).reason; }

Reason ReasonForHttpStatus(int status) { return FindReason(&ReasonInfo::status, status).reason; }

Error Within(std::string_view context, Error error) {
  error.message = fmt::format("{}: {}", context, error.message);
  return error;
}

Error SystemError(std::string_view what) {
  return Fail(Reason::kInternalError, "{}: {}", what, std::generic_category().message(errno));
}

void Fatal(std::string_view message) {
  fmt::print(stderr, "skiff: fatal: {}\n", message);
  std::abort();
}

}  // namespace skiff
