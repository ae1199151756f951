#include "e2e/bench/protobuf_driver.h"

#include <utility>

#include "api/object.h"
#include "api/wire.h"
#include "client/https.h"

namespace skiff::bench {
namespace {

std::string_view InsideEnvelope(std::string_view envelope) {
  constexpr size_t kMagicBytes = 4;
  return api::wire::Dig(envelope.substr(std::min(kMagicBytes, envelope.size())), {2});
}

std::string_view MessageOfStatus(std::string_view status) { return api::wire::Dig(status, {3}); }

// A call whose reply is a success, and still to be read.
Result<std::unique_ptr<Http2Call>> OpenSuccessful(Http2Client& http, client::Request request) {
  const Deadline deadline = After(kPatience);
  std::unique_ptr<Http2Call> call = SKIFF_TRY(http.Open(AsHttp(std::move(request)), deadline));
  const int status = SKIFF_TRY(call->AwaitStatus(deadline));
  if (status / 100 == 2) return call;
  std::string body;
  for (std::string_view piece; !(piece = SKIFF_TRY(call->Read(deadline))).empty();) body += piece;
  const std::string_view message = body.starts_with("k8s") ? MessageOfStatus(InsideEnvelope(body)) : body;
  return Fail(ReasonForHttpStatus(status), "the server answered {}: {}", status, message);
}

}  // namespace

Result<> ProtobufWatch::Open() {
  frames_.clear();
  call_ = SKIFF_TRY(OpenSuccessful(http_, request_));
  return {};
}

Result<std::vector<ProtobufWatch::Event>> ProtobufWatch::NextEvents(Deadline deadline) {
  constexpr size_t kLengthBytes = 4;
  frames_.erase(0, std::exchange(used_, 0));
  const std::string_view piece = SKIFF_TRY(call_->Read(deadline));
  if (piece.empty()) SKIFF_TRY(Open());
  frames_ += piece;
  std::vector<Event> events;
  for (std::string_view rest = frames_; rest.size() >= kLengthBytes; rest = std::string_view(frames_).substr(used_)) {
    size_t length = 0;
    for (const unsigned char byte : rest.substr(0, kLengthBytes)) length = length << 8 | byte;
    if (rest.size() < kLengthBytes + length) break;
    used_ += kLengthBytes + length;
    const std::string_view frame = rest.substr(kLengthBytes, length);
    const Event event{api::wire::Dig(frame, {1}), InsideEnvelope(api::wire::Dig(frame, {2, 1}))};
    if (event.type == "ERROR") return Fail(Reason::kExpired, "a watch ended: {}", MessageOfStatus(event.object));
    events.push_back(event);
  }
  if (!events.empty()) request_.list.resource_version = api::MetaView(events.back().object).resource_version();
  return events;
}

Result<size_t> ProtobufWatch::Next() { return SKIFF_TRY(NextEvents(After(kPatience))).size(); }

Result<std::unique_ptr<ProtobufDriver>> ProtobufDriver::Connect(const client::Kubeconfig& config) {
  net::HttpClientOptions options = SKIFF_TRY(client::HttpOptionsFor(config));
  if (options.proxy) return Fail(Reason::kNotImplemented, "HTTP/2 is not measured through a proxy");
  options.headers.insert(options.headers.end(), {{"Accept", fmt::format("{},application/json", kProtobufMediaType)},
                                                 {"User-Agent", "skiff-bench"}});
  return std::make_unique<ProtobufDriver>(std::move(options));
}

Result<> ProtobufDriver::Send(client::Request request) {
  SKIFF_TRY(EncodeBodyAs(client::BodyFormat::kEnvelope, request));
  const std::unique_ptr<Http2Call> call = SKIFF_TRY(OpenSuccessful(http_, std::move(request)));
  while (!SKIFF_TRY(call->Read(After(kPatience))).empty()) continue;
  return {};
}

Result<std::unique_ptr<EventCounter>> ProtobufDriver::Watch(client::Request request) {
  auto watch = std::make_unique<ProtobufWatch>(http_, std::move(request));
  SKIFF_TRY(watch->Open());
  return watch;
}

}  // namespace skiff::bench
