#pragma once

#include <functional>
#include <string>

#include "apiserver/flowcontrol/flow_control.h"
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

  struct Options {
    FlowControl* flow_control = nullptr;
    // As an Extension, with a ticket for its heavy steps.
    std::function<Result<>(net::Exchange& exchange, Ticket& ticket)> extension;
    std::function<std::string()> more_metrics;  // In Prometheus' text format.
    Aggregator* aggregator = nullptr;           // Without one, no request is sent on to an extension server.
  };

  HttpFront(Registry& registry, Authenticator& authenticator, Extension extension, Aggregator* aggregator = nullptr);
  HttpFront(Registry& registry, Authenticator& authenticator, Options options);

  void Handle(net::Exchange& exchange);

 private:
  Result<> Dispatch(net::Exchange& exchange);
  Result<Ticket> Admit(const Call& call, RequestKind kind, std::string_view what) const;
  Result<Ticket> AdmitPath(const Call& call, const net::HttpRequest& request) const;
  Result<net::HttpResponse> Describe(const net::HttpRequest& request);

  Registry& registry_;
  Authenticator& authenticator_;
  const Options options_;
  OpenApi openapi_;
};

}  // namespace skiff::apiserver
