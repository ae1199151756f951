#include "e2e/bench/trial.h"

#include <chrono>
#include <utility>

#include "client/https.h"

namespace skiff::bench {

void Trial::Start() {
  Settle();
  cpu_at_start_ = bench_.usage().cpu_seconds;
}

Result<net::HttpResponse> Trial::Exchange(net::HttpRequest request, size_t item) {
  if (cpu_at_start_ && std::chrono::steady_clock::now() >= next_check_) {
    next_check_ = After(std::chrono::milliseconds(500));
    stopped_ |= ok() && bench_.usage().cpu_seconds - *cpu_at_start_ > cpu_ceiling_;
    if (stopped_) outcome_ = Fail(Reason::kTimeout, "stopped");
  }
  SKIFF_TRY(outcome_);
  request.target = Numbered(request.target, item);
  request.body = Numbered(request.body, item);
  for (auto& [name, value] : request.headers) value = Numbered(value, item);
  return bench_.https().http().Send(request, After(2 * kPatience));
}

std::string Trial::Send(const net::HttpRequest& request, size_t item) {
  Result<net::HttpResponse> reply = client::Successful(Exchange(request, item));
  if (reply.ok()) return std::move(reply->body);
  if (ok()) outcome_ = Within(fmt::format("{} {}", request.method, Numbered(request.target, item)), reply.error());
  return "";
}

api::Json Trial::Fetch(const net::HttpRequest& request, size_t item) {
  return api::ParseJson(Send(request, item)).value_or({});
}

void Trial::SendInvalid(const net::HttpRequest& request) {
  const Result<net::HttpResponse> reply = client::Successful(Exchange(request, 0));
  Expect(reply.Is(Reason::kInvalid), fmt::format("{} {} to be invalid", request.method, request.target));
}

void Trial::Repeat(size_t times, const std::vector<net::HttpRequest>& requests) {
  for (size_t item = 0; item < times && ok(); ++item) {
    for (const net::HttpRequest& request : requests) Send(request, item);
  }
}

void Trial::Settle() { Send(Settling()); }

void Trial::Advance(std::string_view by) {
  Send(
      Post(fmt::format("/skiff/v1/clock/advance?timeout={}m", kPatience.count()), fmt::format(R"({{"by":"{}"}})", by)));
}

std::unique_ptr<net::HttpReply> Trial::Watch(std::string_view target, size_t item) {
  if (!ok()) return nullptr;
  auto reply = bench_.https().http().Open(Get(Numbered(target, item)), After(kPatience));
  if (!reply.ok()) outcome_ = Within(target, reply.error());
  Expect(reply.ok() && (*reply)->status() == 200, "a watch to open");
  return ok() ? std::move(*reply) : nullptr;
}

void Trial::AwaitEvent(net::HttpReply* watch) {
  if (ok()) Expect(watch->ReadLine(After(kPatience)).value_or(std::nullopt).has_value(), "an event");
}

void Trial::Expect(bool holds, std::string_view what) {
  if (ok() && !holds) outcome_ = Fail(Reason::kInternalError, "expected {}", what);
}

void Trial::ExpectField(std::string target, std::string_view path, size_t value) {
  const int64_t found = api::IntegerAt(Fetch(Get(std::move(target))), path);
  Expect(std::cmp_equal(found, value), fmt::format("{} to be {}, and it is {}", path, value, found));
}

void Trial::ExpectItems(std::string target, size_t count) {
  const size_t found = api::ArrayAt(Fetch(Get(target)), "items").size();
  Expect(found == count, fmt::format("{} items at {}, and there are {}", count, target, found));
}

Result<Usage> Trial::Finish() {
  Settle();
  if (!stopped_) SKIFF_TRY(outcome_);
  Usage usage = bench_.usage();
  usage.cpu_seconds -= cpu_at_start_.value_or(0);
  return usage;
}

std::string Filled(std::string_view text, std::string_view name, std::string_view value) {
  std::string filled;
  for (size_t at = text.find(name); at != std::string_view::npos; at = text.find(name)) {
    filled.append(text.substr(0, at)).append(value);
    text.remove_prefix(at + name.size());
  }
  return filled.append(text);
}

std::string Numbered(std::string_view text, size_t item) { return Filled(text, "#", std::to_string(item)); }

net::HttpRequest Get(std::string target) { return {.method = "GET", .target = std::move(target)}; }

net::HttpRequest Post(std::string target, std::string body) {
  return {.method = "POST",
          .target = std::move(target),
          .headers = {{"Content-Type", "application/json"}},
          .body = std::move(body)};
}

net::HttpRequest Put(std::string target, std::string body) {
  net::HttpRequest request = Post(std::move(target), std::move(body));
  request.method = "PUT";
  return request;
}

net::HttpRequest Delete(std::string target) { return {.method = "DELETE", .target = std::move(target)}; }

net::HttpRequest Patch(std::string target, std::string body, std::string_view type) {
  const bool apply = type == "apply";
  return {.method = "PATCH",
          .target = std::move(target) + (apply ? "?fieldManager=bench&force=true" : ""),
          .headers = {{"Content-Type", fmt::format("application/{}-patch+{}", type, apply ? "yaml" : "json")}},
          .body = std::move(body)};
}

net::HttpRequest Settling() { return Post(fmt::format("/skiff/v1/settle?timeout={}m", kPatience.count()), ""); }

net::HttpRequest As(std::string user, net::HttpRequest request) {
  request.headers.emplace_back("Impersonate-User", std::move(user));
  return request;
}

}  // namespace skiff::bench
