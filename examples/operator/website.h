#pragma once

#include <string>

#include "client/client.h"

// An operator that runs each Website as a Deployment.
namespace website {

inline const skiff::api::ResourceId kWebsites{"example.com", "v1", "websites"};

// Brings the Deployment into line with the Website, and the Website's status into line with the Deployment.
// Safe to call at any time, and again after a failure.
skiff::Result<> Reconcile(skiff::client::Client& client, const std::string& namespace_name, const std::string& name);

}  // namespace website
