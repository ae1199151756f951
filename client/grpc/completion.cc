#include "client/grpc/completion.h"

#include <vector>

#include "base/library_log.h"

namespace skiff::rpc {

CompletionThread::CompletionThread(grpc::CompletionQueue& queue)
    : queue_(queue), thread_([&queue] {
        void* tag = nullptr;
        for (bool ok = false; queue.Next(&tag, &ok);) static_cast<Completion*>(tag)->Complete(ok);
      }) {}

CompletionThread::~CompletionThread() {
  queue_.Shutdown();
  thread_.join();
}

void QuietenLibraries() { log::QuietenGrpcAndProtobuf(); }

grpc::ByteBuffer ToBuffer(std::string bytes) {
  auto* owned = new std::string(std::move(bytes));
  const grpc::Slice slice(
      owned->data(), owned->size(), [](void* text) { delete static_cast<std::string*>(text); }, owned);
  return {&slice, 1};
}

std::string FromBuffer(const grpc::ByteBuffer& buffer) {
  std::string bytes;
  std::vector<grpc::Slice> slices;
  if (!buffer.Dump(&slices).ok()) return bytes;
  bytes.reserve(buffer.Length());
  for (const grpc::Slice& slice : slices) bytes.append(reinterpret_cast<const char*>(slice.begin()), slice.size());
  return bytes;
}

}  // namespace skiff::rpc
