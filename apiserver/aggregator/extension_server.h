#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "api/json.h"
#include "apiserver/aggregator/aggregated_version.h"
#include "apiserver/registry/registry.h"
#include "net/http/client.h"
#include "net/http/server.h"
#include "net/http/url.h"
#include "net/tls/certificates.h"
#include "proto/apiregistration/v1/api_service.pb.h"

namespace skiff::apiserver {

// The server behind one APIService, and the connections kept open to it. Thread-safe.
class ExtensionServer {
 public:
  // Without a `front_proxy_authority`, no certificate is shown to it.
  ExtensionServer(const Registry& registry, apiregistration::v1::APIServiceSpec spec,
                  net::KeyPair front_proxy_authority);

  const apiregistration::v1::APIServiceSpec& spec() const { return spec_; }
  // Whether its Service leads only to the simulation, which is never dialled.
  bool IsSimulated() const;

  // Sends a request for the user, and has `consume` read the reply. It is given up if `origin`, where there is one,
  // hangs up. kServiceUnavailable if the server cannot be reached.
  Result<> Send(const client::Identity& user, net::HttpRequest request, Deadline deadline, net::Exchange* origin,
                const std::function<Result<>(net::HttpReply&)>& consume);
  // A status other than 200 is an error.
  Result<api::Json> GetJson(const client::Identity& user, std::string target);

  // Asks it what it serves, and remembers the answer. kNotFound if its Service leads to no real address.
  Result<> CheckDiscovery();
  // As of a recent check. Nothing if it is simulated, or has never had a real address.
  std::optional<AggregatedVersion> Describe();

 private:
  // One request at a time uses one, so that shutting its sockets ends only that request.
  struct Dialer {
    std::string authority;
    std::shared_ptr<net::SocketGroup> sockets;
    net::HttpClient client;
  };

  // kNotFound if it is simulated.
  Result<net::Url> Locate() const;
  Result<Dialer> TakeDialer(const net::Url& url);

  const Registry& registry_;
  const apiregistration::v1::APIServiceSpec spec_;
  const net::KeyPair front_proxy_authority_;

  std::mutex mutex_;  // Guards the rest.
  std::shared_ptr<const net::TlsContext> tls_;
  std::vector<Dialer> idle_;
  std::optional<AggregatedVersion> described_;
  Deadline next_check_;
};

}  // namespace skiff::apiserver
