#pragma once

#include <chrono>
#include <memory>
#include <string>
#include <string_view>

#include "api/json.h"
#include "client/kubeconfig.h"
#include "client/request.h"
#include "net/http/client.h"

namespace skiff::bench {

// How long any one reply or event may take.
inline constexpr std::chrono::minutes kPatience(5);

inline constexpr std::string_view kProtobufMediaType = "application/vnd.kubernetes.protobuf";

net::HttpRequest AsHttp(client::Request request);
// Turns an object of a built-in kind from JSON into protobuf, bare or in its envelope. Other bodies stay as they are.
Result<> EncodeBodyAs(client::BodyFormat format, client::Request& request);

class EventCounter {
 public:
  virtual ~EventCounter() = default;
  // Waits for the watch's next events, and says how many came.
  virtual Result<size_t> Next() = 0;
};

// Puts load on a cluster. It reads every reply in full but parses as little as it can, since it shares the machine.
class Driver {
 public:
  virtual ~Driver() = default;

  virtual Result<> Send(client::Request request) = 0;
  virtual Result<std::unique_ptr<EventCounter>> Watch(client::Request request) = 0;
};

// Speaks JSON over HTTP/1.1, with a connection for each request in flight.
class HttpsDriver final : public Driver {
 public:
  static Result<std::unique_ptr<HttpsDriver>> Connect(const client::Kubeconfig& config);
  explicit HttpsDriver(net::HttpClientOptions options) : http_(std::move(options)) {}

  Result<> Send(client::Request request) override;
  Result<std::unique_ptr<EventCounter>> Watch(client::Request request) override;

  // For setting up and checking.
  Result<api::Json> Fetch(client::Request request);
  Result<std::unique_ptr<net::HttpReply>> OpenWatch(client::Request request);
  // For requests that are spelt out.
  const net::HttpClient& http() const { return http_; }
  // Calls one of skiff's test controls, such as "clock/advance".
  Result<> Control(std::string method, std::string_view control, std::string body = "");
  // Waits until the namespace has this many Deployments, each with all its replicas up to date and available.
  Result<> AwaitRollouts(const std::string& namespace_name, size_t deployments);

 private:
  const net::HttpClient http_;
};

// Speaks protobuf to a skiff, over one connection.
Result<std::unique_ptr<Driver>> ConnectGrpc(const client::Kubeconfig& config);

}  // namespace skiff::bench
