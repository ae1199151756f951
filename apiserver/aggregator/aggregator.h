#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "apiserver/aggregator/extension_server.h"
#include "apiserver/registry/incremental_view.h"
#include "base/persistent_map.h"

namespace skiff::apiserver {

// Knows which APIs are served by extension servers. An APIService is in force when its write returns, but one for a
// built-in API never is. Thread-safe.
class Aggregator {
 public:
  struct Registration {
    std::shared_ptr<ExtensionServer> server;
    bool failed_discovery_check = false;  // By its status. It is then sent nothing but further checks.
  };

  // Also has the registry pass reads of such APIs on, for clients that do not speak HTTP: see api/aggregation.h.
  // The registry must not be called once this is gone.
  Aggregator(Registry& registry, net::KeyPair front_proxy_authority);

  // For a path in an API, or that of its OpenAPI document. The server is null if there is none, or it is simulated.
  Registration FindForPath(std::string_view path);
  // By falling priority of the group.
  std::vector<AggregatedVersion> Discover();

 private:
  using Registrations = PersistentMap<Registration>;  // By the APIService's name.

  void Register(std::string_view object, Registrations& registrations) const;
  Registration Find(std::string_view name);
  Result<client::Response> ServeUnknownResource(const Call& call);

  Registry& registry_;
  const net::KeyPair front_proxy_authority_;
  IncrementalView<Registrations> registrations_;
};

// The error for a request to an API whose registration has failed its discovery check.
inline Error ApiUnavailable() { return Fail(Reason::kServiceUnavailable, "service unavailable"); }

}  // namespace skiff::apiserver
