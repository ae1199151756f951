#pragma once

#include <string>
#include <utility>
#include <vector>

#include "base/text.h"
#include "client/request.h"

namespace skiff::apiserver {

// One request on its way through the server.
struct Call {
  client::Identity user;  // Who was authenticated; once authorized, who is impersonated, if anyone.
  client::Request request;
  std::string agent;  // The client's name for itself, which stands in for a missing field manager.
  std::vector<std::string> warnings;
  bool skips_webhooks = false;  // For the server's own clean-up.
  bool of_collection = false;   // One of the deletions that the deletion of a collection comes to.

  void Warn(std::string warning) {
    if (!Contains(warnings, warning)) warnings.push_back(std::move(warning));
  }
};

}  // namespace skiff::apiserver
