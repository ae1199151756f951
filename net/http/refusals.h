#pragma once

#include <chrono>
#include <cstddef>

#include "base/error.h"
#include "net/http/server.h"

// What the server itself answers, in the same words over either protocol.
namespace skiff::net {

// For so long, a connection that has been refused twice in a row is not read.
inline constexpr std::chrono::milliseconds kPauseAfterRefusals(100);

Error TooManyHeaders(size_t limit);
Error HeadersTooLarge(size_t limit);
Error BodyTooLarge(size_t limit);
Error TooMuchArriving();
Error TooManyAtOnce();
Error RequestTooLate();

HttpResponse RefusalFor(const HttpServerOptions& options, const Error& error);
HttpResponse NotAnswered();
bool AsksToComeBackLater(int status, const Fields& headers);

}  // namespace skiff::net
