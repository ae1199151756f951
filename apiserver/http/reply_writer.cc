#include "apiserver/http/reply_writer.h"

#include <utility>

namespace skiff::apiserver {

ReplyWriter::Encoding ReplyWriter::Encoding::AskedFor(const net::HttpRequest& request, std::string_view content_type) {
  return {content_type.starts_with("application/json") && WantsPrettyJson(request), AcceptsGzip(request)};
}

ReplyWriter::ReplyWriter(net::Exchange& exchange, int status, net::Fields headers, Encoding encoding)
    : exchange_(exchange), status_(status), headers_(std::move(headers)), encoding_(encoding) {}

bool ReplyWriter::Drain() { return pending_.size() <= kReplyChunkBytes ? !gone_ : TakePending(); }

void ReplyWriter::Finish() {
  if (encoding_.indented || pending_.size() > kReplyChunkBytes) TakePending();
  std::string& rest = encoding_.indented ? indented_ : pending_;
  if (streaming_) {
    SendPiece(rest, /*last=*/true);
  } else {
    exchange_.Respond({status_, std::move(headers_), std::move(rest)});
  }
}

// Indenting makes deeply nested JSON hundreds of times longer, so it takes little at a time.
bool ReplyWriter::TakePending() {
  const size_t step = encoding_.indented ? 1024 : kReplyChunkBytes * 2;
  for (size_t at = 0; at < pending_.size() && !gone_; at += step) {
    const std::string_view piece = std::string_view(pending_).substr(at, step);
    if (!encoding_.indented) {
      SendPiece(piece, /*last=*/false);
      continue;
    }
    indenter_.Append(indented_, piece);
    if (indented_.size() <= kReplyChunkBytes) continue;
    SendPiece(indented_, /*last=*/false);
    indented_.clear();
  }
  pending_.clear();
  return !gone_;
}

void ReplyWriter::SendPiece(std::string_view piece, bool last) {
  if (!std::exchange(streaming_, true)) {
    if (encoding_.compressed) {
      gzip_.emplace();
      AddGzipHeaders(headers_);
    }
    exchange_.BeginStream(status_, headers_);
  }
  gone_ = !exchange_.Write(gzip_ ? std::string_view(gzip_->Encode(piece, last)) : piece);
  if (!last) Yield();  // A client that reads quickly never makes this wait.
}

}  // namespace skiff::apiserver
