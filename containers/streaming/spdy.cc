#include "containers/streaming/spdy.h"

#include <zlib.h>

#include <mutex>
#include <utility>

#include "base/text.h"
#include "containers/streaming/big_endian.h"

namespace skiff::containers {
namespace {

// The first word of a control frame: the control bit, version 3 and the type.
constexpr uint32_t kSpdyControl = 0x80030000;
constexpr uint32_t kSpdySynStream = kSpdyControl | 1;
constexpr uint32_t kSpdySynReply = kSpdyControl | 2;
constexpr uint32_t kSpdyReset = kSpdyControl | 3;
constexpr uint32_t kSpdyPing = kSpdyControl | 6;
constexpr uint32_t kSpdyHeaders = kSpdyControl | 8;

constexpr size_t kMaxHeaderBlockBytes = 16 << 10;

std::string LengthPrefixed(std::string_view text) { return BigEndian(text.size(), 4).append(text); }

// The dictionary that SPDY/3 prescribes for zlib.
const std::string& SpdyDictionary() {
  static const std::string kDictionary = [] {
    std::string dictionary;
    for (const std::string_view word : Split(
             "options,head,post,put,delete,trace,accept,accept-charset,accept-encoding,accept-language,accept-ranges,"
             "age,allow,authorization,cache-control,connection,content-base,content-encoding,content-language,"
             "content-length,content-location,content-md5,content-range,content-type,date,etag,expect,expires,from,"
             "host,if-match,if-modified-since,if-none-match,if-range,if-unmodified-since,last-modified,location,"
             "max-forwards,pragma,proxy-authenticate,proxy-authorization,range,referer,retry-after,server,te,trailer,"
             "transfer-encoding,upgrade,user-agent,vary,via,warning,www-authenticate,method,get,status,200 OK,version,"
             "HTTP/1.1,url,public,set-cookie,keep-alive,origin",
             ',')) {
      dictionary += LengthPrefixed(word);
    }
    return dictionary +
           "100101201202205206300302303304305306307402405406407408409410411412413414415416417502504505"
           "203 Non-Authoritative Information204 No Content301 Moved Permanently400 Bad Request401 Unauthorized"
           "403 Forbidden404 Not Found500 Internal Server Error501 Not Implemented503 Service Unavailable"
           "Jan Feb Mar Apr May Jun Jul Aug Sept Oct Nov Dec 00:00:00 Mon, Tue, Wed, Thu, Fri, Sat, Sun, GMT"
           "chunked,text/html,image/png,image/jpg,image/gif,application/xml,application/xhtml+xml,text/plain,"
           "text/javascript,publicprivatemax-age=gzip,deflate,sdchcharset=utf-8charset=iso-8859-1,utf-,*,enq=0.";
  }();
  return kDictionary;
}

Bytef* ZlibBytes(std::string_view text) { return reinterpret_cast<Bytef*>(const_cast<char*>(text.data())); }

void PointZlibAt(z_stream& stream, std::string_view input, std::string& output) {
  stream.next_in = ZlibBytes(input);
  stream.avail_in = input.size();
  stream.next_out = ZlibBytes(output);
  stream.avail_out = output.size();
}

Error MalformedSpdy() { return Fail(Reason::kBadRequest, "a SPDY frame is malformed or too large"); }

Result<std::string_view> TakeSpdyBytes(std::string_view& text, size_t count) {
  if (text.size() < count) return MalformedSpdy();
  return std::exchange(text, text.substr(count)).substr(0, count);
}

Result<std::string_view> TakeLengthPrefixed(std::string_view& text) {
  return TakeSpdyBytes(text, FromBigEndian(SKIFF_TRY(TakeSpdyBytes(text, 4))));
}

}  // namespace

bool AsksForSpdy(const net::HttpRequest& request) {
  return net::HeaderHasToken(request.headers, "Upgrade", "SPDY/3.1");
}

net::Stream& UpgradeToSpdy(net::Exchange& exchange, const std::string& protocol) {
  return exchange.Upgrade({{"Upgrade", "SPDY/3.1"}, {"X-Stream-Protocol-Version", protocol}});
}

struct SpdyHeaderCodec::Streams {
  z_stream in{};
  z_stream out{};
};

SpdyHeaderCodec::SpdyHeaderCodec() : streams_(std::make_unique<Streams>()) {
  if (inflateInit(&streams_->in) != Z_OK || deflateInit(&streams_->out, Z_BEST_SPEED) != Z_OK) Fatal("out of memory");
  deflateSetDictionary(&streams_->out, ZlibBytes(SpdyDictionary()), SpdyDictionary().size());
}

SpdyHeaderCodec::~SpdyHeaderCodec() {
  inflateEnd(&streams_->in);
  deflateEnd(&streams_->out);
}

std::string SpdyHeaderCodec::Compress(const net::Fields& headers) {
  std::string plain = BigEndian(headers.size(), 4);
  for (const auto& [name, value] : headers) plain += LengthPrefixed(name) + LengthPrefixed(value);
  std::string block(2 * plain.size() + 64, '\0');
  PointZlibAt(streams_->out, plain, block);
  deflate(&streams_->out, Z_SYNC_FLUSH);
  return block.substr(0, block.size() - streams_->out.avail_out);
}

Result<net::Fields> SpdyHeaderCodec::Decompress(std::string_view block) {
  z_stream& in = streams_->in;
  std::string plain(kMaxHeaderBlockBytes, '\0');
  PointZlibAt(in, block, plain);
  int outcome = inflate(&in, Z_SYNC_FLUSH);
  if (outcome == Z_NEED_DICT &&
      inflateSetDictionary(&in, ZlibBytes(SpdyDictionary()), SpdyDictionary().size()) == Z_OK) {
    outcome = inflate(&in, Z_SYNC_FLUSH);
  }
  if (outcome != Z_OK || in.avail_out == 0) return MalformedSpdy();

  std::string_view rest(plain.data(), plain.size() - in.avail_out);
  net::Fields headers;
  for (uint64_t count = FromBigEndian(SKIFF_TRY(TakeSpdyBytes(rest, 4))); count > 0; --count) {
    const std::string_view name = SKIFF_TRY(TakeLengthPrefixed(rest));
    headers.emplace_back(name, SKIFF_TRY(TakeLengthPrefixed(rest)));
  }
  return headers;
}

// Each frame starts with a word, a byte of flags and three bytes of length.
Result<SpdySession::Event> SpdySession::Next(Deadline deadline) {
  while (true) {
    const std::string head = SKIFF_TRY(net::ReadExactly(stream_, 8, deadline));
    const auto word = static_cast<uint32_t>(FromBigEndian(head.substr(0, 4)));
    const bool last = (head[4] & 1) != 0;
    std::string payload = SKIFF_TRY(net::ReadExactly(stream_, FromBigEndian(head.substr(5)), deadline));
    if (word >> 31 == 0) return Event{.stream = word, .last = last, .data = std::move(payload)};

    std::string_view rest = payload;
    const auto stream = static_cast<uint32_t>(FromBigEndian(SKIFF_TRY(TakeSpdyBytes(rest, 4))));
    if (word == kSpdyReset) return Event{Event::Kind::kReset, stream, true};
    if (word == kSpdyPing) SKIFF_TRY(SendFrame(kSpdyPing, false, payload));
    if (word == kSpdyHeaders) SKIFF_TRY(headers_.Decompress(rest));  // Later blocks depend on it.
    if (word != kSpdySynStream) continue;
    SKIFF_TRY(TakeSpdyBytes(rest, 6));  // An associated stream and a priority.
    net::Fields headers = SKIFF_TRY(headers_.Decompress(rest));
    SKIFF_TRY(SendFrame(kSpdySynReply, false, BigEndian(stream, 4) + headers_.Compress({})));
    return Event{Event::Kind::kOpened, stream, last, std::move(headers)};
  }
}

Result<> SpdySession::Send(uint32_t stream, std::string_view data, bool last) { return SendFrame(stream, last, data); }

Result<> SpdySession::SendFrame(uint32_t first_word, bool last, std::string_view payload) {
  std::string frame = BigEndian(first_word, 4) + BigEndian(last ? 1 : 0, 1) + BigEndian(payload.size(), 3);
  frame += payload;
  const std::lock_guard lock(writing_);
  return stream_.Write(frame);
}

}  // namespace skiff::containers
