#include <cstddef>
#include <cstdint>
#include <string_view>

#include "apiserver/http/negotiation.h"
#include "apiserver/http/request_info.h"
#include "base/text.h"
#include "net/http/url.h"
#include "proto/core/v1/pod.pb.h"

// Lines: a method, a target, Accept, Content-Type, and the body.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  namespace apiserver = skiff::apiserver;
  namespace net = skiff::net;
  std::string_view rest(reinterpret_cast<const char*>(data), size);
  const auto next_line = [&] {
    const auto [line, after] = skiff::Cut(rest, '\n');
    rest = after;
    return std::string(line);
  };
  net::HttpRequest http{.method = next_line(), .target = next_line()};
  const auto [path, query] = skiff::Cut(http.target, '?');
  http.path = net::Unescape(path);
  http.query = net::ParseQuery(query);
  http.headers = {{"Accept", next_line()}, {"Content-Type", next_line()}};
  http.body = rest;

  const auto check = [](const auto& result) {
    if (!result.ok() && result.error().HttpStatus() / 100 != 4) skiff::Fatal("a bad request is the client's mistake");
  };
  check(
      apiserver::NegotiatedSerializer::Negotiate(http, skiff::api::ResourceOf<skiff::core::v1::Pod>(), size % 2 == 0));
  check(apiserver::LogOptionsIn(http.query));
  if (auto request = apiserver::RequestForPath(http.path)) check(apiserver::CompleteRequest(http, *request));
  return 0;
}
