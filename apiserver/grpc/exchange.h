#pragma once

#include <chrono>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "api/type.h"
#include "base/bytes.h"
#include "base/fiber.h"
#include "base/result.h"
#include "client/grpc/metadata.h"
#include "net/http/message.h"

namespace skiff::apiserver {

// For a client to take the one message that answers its call.
inline constexpr std::chrono::minutes kGrpcReplyTimeout(1);

// One gRPC call, as its handler sees it. Reads and writes wait.
class GrpcExchange {
 public:
  virtual ~GrpcExchange() = default;

  // Such as "/skiff.v1.Pods/Get".
  virtual std::string_view path() const = 0;
  virtual const rpc::Metadata& metadata() const = 0;
  virtual std::optional<net::PeerIdentity> Peer() const = 0;

  // Nothing once the client has finished or gone.
  virtual std::optional<std::string> Read() = 0;
  // Tells the client that its stream is open, ahead of any message.
  virtual void SendHeaders() = 0;
  // Waits while the client is not reading, so a stream holds one message at most. False once the client has gone.
  virtual bool Write(std::string message) = 0;
  // The only message, which is sent together with the status.
  virtual void Reply(std::string message) = 0;
  virtual void Warn(std::string_view warning) = 0;

  // Has `cancel` called, on any thread, when the client goes or the server stops. Null withdraws it.
  virtual void OnCancel(std::function<void()> cancel) = 0;

  // Write, for one message in pieces. A client that has not taken it by the deadline has its call cancelled.
  virtual bool WritePieces(const std::vector<Bytes>& pieces, Deadline /*deadline*/) {
    std::string message;
    for (const Bytes& piece : pieces) message += *piece;
    return Write(std::move(message));
  }
};

// OnCancel, for as long as this lives.
class CancelHook {
 public:
  CancelHook(GrpcExchange& exchange, std::function<void()> cancel) : exchange_(exchange) {
    exchange_.OnCancel(std::move(cancel));
  }
  CancelHook(const CancelHook&) = delete;
  CancelHook& operator=(const CancelHook&) = delete;
  ~CancelHook() { exchange_.OnCancel(nullptr); }

 private:
  GrpcExchange& exchange_;
};

template <typename T>
Result<T> ParseRequest(const std::optional<std::string>& bytes) {
  T message;
  if (!bytes) return Fail(Reason::kBadRequest, "the call has no request");
  if (!message.ParseFromString(*bytes)) return Fail(Reason::kBadRequest, "the request is not well-formed protobuf");
  return message;
}

}  // namespace skiff::apiserver
