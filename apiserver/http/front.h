#pragma once

#include <functional>
#include <string>

#include "apiserver/openapi/openapi.h"
#include "apiserver/registry/registry.h"
#include "net/http/server.h"

namespace skiff::apiserver {

class Aggregator;

// The HTTP front: finds out who is asking and for what, and leaves the rest to the registry. Thread-safe.
class HttpFront {
 public:
  // Serves /skiff/, once the call is authorized. An error means that nothing has been sent.
  using Extension = std::function<Result<>(net::Exchange& exchange)>;

  // Without an aggregator, no request is sent on to an extension server.
  HttpFront(Registry& registry, Authenticator& authenticator, Extension extension, Aggregator* aggregator = nullptr);

  void Handle(net::Exchange& exchange);

 private:
  Result<> Dispatch(net::Exchange& exchange);
  Result<net::HttpResponse> Describe(const net::HttpRequest& request);

  Registry& registry_;
  Authenticator& authenticator_;
  const Extension extension_;
  OpenApi openapi_;
  Aggregator* const aggregator_;
};

}  // namespace skiff::apiserver
