#pragma once

#include <memory>
#include <string>
#include <vector>

#include "base/fiber.h"
#include "base/result.h"
#include "client/request.h"

namespace skiff::client {

// Must not outlive its client. Only Cancel may be called concurrently.
class Watch {
 public:
  virtual ~Watch() = default;

  // The next events, in order; none if the deadline comes first. A deadline that has passed never waits, and in
  // process it gives none only if every acknowledged write has been delivered. An error ends the watch: kExpired
  // if its place has left the history, kServiceUnavailable if it was cancelled or the server ended it.
  //
  // In process, a write wakes the fiber that waits here before the write is acknowledged. `settle` rests on that: a
  // watcher that sleeps through a whole round of its loop has seen every acknowledged write.
  virtual Result<std::vector<WatchEvent>> Next(Deadline deadline) = 0;
  virtual void Cancel() = 0;
};

class LogStream {
 public:
  virtual ~LogStream() = default;

  // Waits for more of the log. Empty at its end, or once cancelled.
  virtual Result<std::string> Read() = 0;
  // Thread-safe.
  virtual void Cancel() = 0;
};

// The API, in process or over gRPC. Thread-safe; calls wait as base/fiber.h describes. client/typed.h has the
// same calls on messages.
class Client {
 public:
  virtual ~Client() = default;

  // Any verb but kWatch.
  virtual Result<Response> Do(Request request) = 0;
  virtual Result<std::unique_ptr<Watch>> OpenWatch(Request request) = 0;
  // Every served resource, custom ones included, ordered as api::BuiltinResources() is.
  virtual Result<std::vector<api::Resource>> Discover() = 0;
  virtual Result<std::unique_ptr<LogStream>> OpenLog(const std::string& namespace_name, const std::string& pod,
                                                     const LogOptions& options) = 0;
};

}  // namespace skiff::client
