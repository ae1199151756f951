#include "client/grpc/completion.h"

#include <google/protobuf/stubs/logging.h>
#include <grpc/support/log.h>

#include <mutex>
#include <vector>

#include "base/log.h"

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

void QuietenLibraries() {
  static std::once_flag once;
  std::call_once(once, [] {
    gpr_set_log_function([](gpr_log_func_args* entry) { log::Debug("gRPC: {}", entry->message); });
    google::protobuf::SetLogHandler(
        [](google::protobuf::LogLevel level, const char* /*file*/, int /*line*/, const std::string& message) {
          log::Write(level == google::protobuf::LOGLEVEL_FATAL ? log::Level::kError : log::Level::kDebug, message);
        });
  });
}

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
