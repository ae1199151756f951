#pragma once

// Only for code that links gRPC and protobuf, which base/ does not.

#include <grpc/support/log.h>
#include <grpcpp/version_info.h>

#include <mutex>
#include <string>

#include "base/log.h"

// Each had a logger of its own, until it moved to Abseil's.
#if __has_include(<google/protobuf/stubs/logging.h>)
#include <google/protobuf/stubs/logging.h>
#else
#include <absl/log/globals.h>
#endif

namespace skiff::log {

// gRPC and protobuf report a peer's faults on standard error. This keeps those reports for the debug level.
inline void QuietenGrpcAndProtobuf() {
  static std::once_flag once;
  std::call_once(once, [] {
#if GRPC_CPP_VERSION_MINOR < 65
    gpr_set_log_function([](gpr_log_func_args* entry) { Debug("gRPC: {}", entry->message); });
#endif
#if __has_include(<google/protobuf/stubs/logging.h>)
    google::protobuf::SetLogHandler(
        [](google::protobuf::LogLevel level, const char* /*file*/, int /*line*/, const std::string& message) {
          Write(level == google::protobuf::LOGLEVEL_FATAL ? Level::kError : Level::kDebug, message);
        });
#else
    if (!Enabled(Level::kDebug)) absl::SetMinLogLevel(absl::LogSeverityAtLeast::kFatal);
#endif
  });
}

}  // namespace skiff::log
