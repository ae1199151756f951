#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "api/type.h"
#include "base/fiber.h"
#include "base/result.h"
#include "client/kubeconfig.h"
#include "client/request.h"

namespace skiff::rpc {

// A server's stream of messages. Only Cancel may be called concurrently.
class Stream {
 public:
  enum class Outcome { kMessage, kDeadline, kEnd };

  virtual ~Stream() = default;

  // Once the stream has ended or failed, says so again each time.
  virtual Result<Outcome> Read(api::Message& message, Deadline deadline) = 0;
  virtual void Cancel() = 0;
};

// Calls to one server by method name, such as "Objects/Get", with a kubeconfig's credentials. Thread-safe.
class Channel {
 public:
  static Result<std::unique_ptr<Channel>> Open(const client::Kubeconfig& config, const std::string& agent);

  virtual ~Channel() = default;

  virtual Result<> Call(std::string_view method, const api::Message& request, api::Message& reply,
                        const client::Identity& impersonate) = 0;
  virtual std::unique_ptr<Stream> Start(std::string_view method, const api::Message& request,
                                        const client::Identity& impersonate) = 0;
};

}  // namespace skiff::rpc
