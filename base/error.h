#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <fmt/format.h>

namespace skiff {

// Why something failed. These are the reasons of a Kubernetes Status, so an error crosses every layer unchanged.
enum class Reason {
  kBadRequest,
  kUnauthorized,
  kForbidden,
  kNotFound,
  kMethodNotAllowed,
  kNotAcceptable,
  kAlreadyExists,
  kConflict,
  kExpired,
  kRequestEntityTooLarge,
  kUnsupportedMediaType,
  kInvalid,
  kTooManyRequests,
  kInternalError,
  kNotImplemented,
  kServiceUnavailable,
  kTimeout,
  kUnknown,
};

// One thing wrong with one field.
struct Cause {
  std::string reason;
  std::string message;
  std::string field;
};

// The object that an error is about.
struct ErrorDetails {
  std::string group;
  std::string kind;
  std::string name;
  std::vector<Cause> causes;
  int retry_after_seconds = 0;
};

struct Error {
  Reason reason = Reason::kInternalError;
  std::string message;
  ErrorDetails details;
  int code = 0;  // Overrides the reason's HTTP status, as a webhook's denial may.

  int HttpStatus() const;
};

// The reason as a Status spells it, such as "NotFound". Empty for kUnknown.
std::string_view ReasonName(Reason reason);
Reason ReasonNamed(std::string_view name);
Reason ReasonForHttpStatus(int status);

template <typename... Args>
Error Fail(Reason reason, fmt::format_string<Args...> format, Args&&... args) {
  return {reason, fmt::format(format, std::forward<Args>(args)...)};
}

// The same error, with "context: " before its message.
Error Within(std::string_view context, Error error);

// "what: <the text of errno>".
Error SystemError(std::string_view what);

// Ends the process. For broken invariants only, never for outside input.
[[noreturn]] void Fatal(std::string_view message);

}  // namespace skiff
