#pragma once

#include "client/kubeconfig.h"
#include "controllers/runner/options.h"
#include "skiff/credentials.h"
#include "skiff/options.h"

// Tells the controllers how clients reach the API server, which they publish in the cluster.
namespace skiff {

// For those in the server's own process, which listens on `port`.
Result<> DescribeApiServer(const Options& options, const Credentials& credentials, int port,
                           controllers::ManagerOptions& manager);

// For those in another.
void DescribeApiServer(const client::Kubeconfig& config, controllers::ManagerOptions& manager);

}  // namespace skiff
