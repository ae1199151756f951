#pragma once

#include <string>
#include <vector>

#include "apiserver/registry/registry.h"
#include "skiff/credentials.h"
#include "skiff/options.h"

// What the options of a control plane mean for its API server.
namespace skiff {

// Fails on a name that Kubernetes does not know.
Result<std::vector<std::string>> DisabledPluginsFor(const Options& options);

// Creates whichever of the cluster's own objects are missing.
Result<> BootstrapFor(const Options& options, apiserver::Registry& registry);

// The authorities whose client certificates the server accepts.
Result<std::string> ClientAuthoritiesFor(const Options& options, const Credentials& credentials);

// Tells extension servers whom to trust, if the server listens.
Result<> PublishAuthenticationFor(const Options& options, const Credentials& credentials,
                                  apiserver::Registry& registry);

}  // namespace skiff
