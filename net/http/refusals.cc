#include "net/http/refusals.h"

namespace skiff::net {
namespace {

Error ComeBackLater(std::string_view why) {
  Error busy = Fail(Reason::kTooManyRequests, "{}", why);
  busy.details.retry_after_seconds = 1;
  return busy;
}

}  // namespace

Error TooManyHeaders(size_t limit) {
  return {.reason = Reason::kBadRequest, .message = fmt::format("more than {} headers", limit), .code = 431};
}

Error HeadersTooLarge(size_t limit) {
  return {.reason = Reason::kBadRequest, .message = fmt::format("the headers exceed {} bytes", limit), .code = 431};
}

Error BodyTooLarge(size_t limit) {
  return Fail(Reason::kRequestEntityTooLarge, "Request entity too large: limit is {}", limit);
}

Error TooMuchArriving() { return ComeBackLater("too many large requests are arriving at once"); }

Error TooManyAtOnce() { return ComeBackLater("too many requests are being served at once"); }

Error RequestTooLate() {
  return {.reason = Reason::kTimeout, .message = "the request did not arrive in time", .code = 408};
}

HttpResponse RefusalFor(const HttpServerOptions& options, const Error& error) {
  if (options.refuse) return options.refuse(error);
  return {error.HttpStatus(), {{"Content-Type", "text/plain"}}, error.message + "\n"};
}

HttpResponse NotAnswered() { return {.status = 500, .body = "the request was not answered\n"}; }

bool AsksToComeBackLater(int status, const Fields& headers) {
  return status == 429 && !Header(headers, "Retry-After").empty();
}

}  // namespace skiff::net
