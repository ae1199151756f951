#pragma once

#include "base/result.h"
#include "client/kubeconfig.h"
#include "net/http/client.h"

// For the few programs that speak to an API server over HTTPS.
namespace skiff::client {

// Reaches the kubeconfig's server as its user.
Result<net::HttpClientOptions> HttpOptionsFor(const Kubeconfig& config);

// Turns a reply that is no success into the error that its Status describes.
Result<net::HttpResponse> Successful(Result<net::HttpResponse> reply);

}  // namespace skiff::client
