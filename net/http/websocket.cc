#include "net/http/websocket.h"

#include <boost/asio/io_context.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/websocket/stream.hpp>
#include <functional>
#include <mutex>
#include <utility>

#include "base/text.h"
#include "net/tls/crypto.h"

namespace skiff::net {
namespace {

namespace websocket = boost::beast::websocket;

constexpr size_t kMaxWebSocketMessageBytes = 16 << 20;
constexpr auto kControlFramePatience = std::chrono::seconds(30);

// What Beast takes for a socket. Its output is gathered, so that frames leave whole.
struct FrameTransport {
  using executor_type = boost::asio::io_context::executor_type;

  // For a timer that blocking calls never set, so the context never runs.
  static executor_type get_executor() {
    static auto* const context = new boost::asio::io_context;
    return context->get_executor();
  }

  template <typename Buffers>
  size_t read_some(const Buffers& buffers, boost::beast::error_code& error) {
    const boost::asio::mutable_buffer into = boost::beast::buffers_front(buffers);
    const size_t count = input ? input({static_cast<char*>(into.data()), into.size()}).value_or(0) : 0;
    error = count == 0 ? boost::asio::error::eof : boost::beast::error_code();
    return count;
  }

  template <typename Buffers>
  size_t write_some(const Buffers& buffers, boost::beast::error_code& error) {
    const size_t start = output.size();
    output.resize(start + boost::asio::buffer_size(buffers));
    error = {};
    return boost::asio::buffer_copy(boost::asio::buffer(output) + start, buffers);
  }

  // Beast requires the forms that throw, and never calls them.
  size_t read_some(const auto& buffers);
  size_t write_some(const auto& buffers);
  // The connection is its owner's to close.
  friend void teardown(boost::beast::role_type, FrameTransport&, boost::beast::error_code& error) { error = {}; }

  std::function<Result<size_t>(std::span<char>)> input;
  std::string output;
};

}  // namespace

Result<std::string> ChooseProtocol(const HttpRequest& request, std::string_view header,
                                   const std::vector<std::string_view>& served) {
  for (const std::string_view protocol : served) {
    if (HeaderHasToken(request.headers, header, protocol)) return std::string(protocol);
  }
  return Fail(Reason::kBadRequest, "{} must offer one of: {}", header, fmt::join(served, ", "));
}

bool AsksForWebSocket(const HttpRequest& request) {
  return HeaderHasToken(request.headers, "Upgrade", "websocket") &&
         !Header(request.headers, "Sec-WebSocket-Key").empty();
}

Stream& UpgradeToWebSocket(Exchange& exchange, const std::string& protocol) {
  const std::string key(Header(exchange.request().headers, "Sec-WebSocket-Key"));
  const std::string accept = EncodeBase64(Sha1(key + "258EAFA5-E914-47DA-95CA-C5AB0DC85B11"));
  return exchange.Upgrade(
      {{"Upgrade", "websocket"}, {"Sec-WebSocket-Accept", accept}, {"Sec-WebSocket-Protocol", protocol}});
}

class WebSocket::Framer : public websocket::stream<FrameTransport, /*deflateSupported=*/false> {
 public:
  // Beast opens a stream only by a handshake. The real one is over, so it gets a stock request and its answer is
  // dropped.
  Framer() : stream(FrameTransport()) {
    namespace http = boost::beast::http;
    websocket::request_type request(http::verb::get, "/", 11);
    request.set(http::field::host, "localhost");
    request.set(http::field::connection, "upgrade");
    request.set(http::field::upgrade, "websocket");
    request.set(http::field::sec_websocket_key, "key");
    request.set(http::field::sec_websocket_version, "13");
    accept(request);
    TakeOutput();
    binary(true);
    auto_fragment(false);
    read_message_max(kMaxWebSocketMessageBytes);
  }

  std::string TakeOutput() { return std::exchange(next_layer().output, {}); }
};

WebSocket::WebSocket(Stream& stream)
    : stream_(stream), reader_(std::make_unique<Framer>()), writer_(std::make_unique<Framer>()) {
  reader_->next_layer().input = [this](std::span<char> into) -> Result<size_t> {
    SKIFF_TRY(SendReplies(/*last=*/false));
    return stream_.Read(into);
  };
}

WebSocket::~WebSocket() = default;

Result<std::optional<std::string>> WebSocket::Receive() {
  boost::beast::flat_buffer message;
  boost::beast::error_code error;
  reader_->read(message, error);
  const Result<> replied = SendReplies(/*last=*/error.failed());
  if (error == websocket::error::closed) return std::nullopt;
  if (error == websocket::error::message_too_big) {
    return Fail(Reason::kRequestEntityTooLarge, "a WebSocket message exceeds {} bytes", kMaxWebSocketMessageBytes);
  }
  if (error == websocket::condition::protocol_violation) return Fail(Reason::kBadRequest, "{}", error.message());
  if (error) return Fail(Reason::kServiceUnavailable, "the connection was closed");
  SKIFF_TRY(replied);
  return std::string(static_cast<const char*>(message.data().data()), message.size());
}

Result<size_t> WebSocket::Read(std::span<char> into, Deadline /*deadline*/) {
  while (unread_.empty()) {
    std::optional<std::string> next = SKIFF_TRY(Receive());
    if (!next) return size_t{0};
    unread_ = message_ = std::move(*next);
  }
  const size_t count = unread_.copy(into.data(), into.size());
  unread_.remove_prefix(count);
  return count;
}

Result<> WebSocket::Write(std::string_view bytes, Deadline deadline) {
  const std::lock_guard lock(writing_);
  if (closed_) return {};
  writer_->write(boost::asio::buffer(bytes));
  return stream_.Write(writer_->TakeOutput(), deadline);
}

void WebSocket::CloseWrite() {
  const std::lock_guard lock(writing_);
  if (std::exchange(closed_, true)) return;
  boost::beast::error_code unanswered;  // The client's answer goes to the reader.
  writer_->close(websocket::close_code::normal, unanswered);
  if (!stream_.Write(writer_->TakeOutput(), After(kControlFramePatience)).ok()) Shutdown();
}

Result<> WebSocket::SendReplies(bool last) {
  const std::string frames = reader_->TakeOutput();
  if (frames.empty()) return {};
  const std::lock_guard lock(writing_);
  if (closed_) return {};
  closed_ = last;
  return stream_.Write(frames, last ? After(kControlFramePatience) : kNever);
}

}  // namespace skiff::net
