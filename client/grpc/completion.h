#pragma once

#include <grpcpp/completion_queue.h>
#include <grpcpp/support/byte_buffer.h>

#include <string>
#include <thread>

#include "base/fiber.h"

// gRPC's asynchronous API as blocking calls, for both ends. Its callback API is not used: in gRPC 1.51 that one
// wakes every second while idle, and then sleeps for 100 ms through whatever arrives.
namespace skiff::rpc {

// The outcome of one operation at a time. Must not be destroyed while that is under way.
class Completion {
 public:
  virtual ~Completion() = default;

  // To hand to gRPC.
  void* tag() { return this; }

  // Whether the operation succeeded.
  bool Wait() { return Arrives(kNever) && ok_; }
  // False if the deadline comes first. Else ok() has the outcome.
  bool Arrives(Deadline deadline) { return signal_.Wait(deadline); }
  bool ok() const { return ok_; }

  // Runs on the queue's thread.
  virtual void Complete(bool ok) {
    ok_ = ok;
    signal_.Notify();
  }

 private:
  Signal signal_;
  bool ok_ = false;
};

// The thread that reads a queue whose tags are Completions. It also does gRPC's polling and TLS.
class CompletionThread {
 public:
  explicit CompletionThread(grpc::CompletionQueue& queue);
  // Shuts the queue down. No operation may start after this.
  ~CompletionThread();

 private:
  grpc::CompletionQueue& queue_;
  std::thread thread_;
};

// Sends gRPC's and protobuf's own messages to the debug log. What matters in them comes back as an error anyway.
void QuietenLibraries();

grpc::ByteBuffer ToBuffer(std::string bytes);
std::string FromBuffer(const grpc::ByteBuffer& buffer);

}  // namespace skiff::rpc
