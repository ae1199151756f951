#pragma once

#include <cstdint>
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
  bool logged = false;          // It is in the request log.
  bool polls = false;           // A read that an interceptor knows to be a timer's, which leaves its user quiet.
  bool caught_up = false;       // The store shows every write that was acknowledged before the request came.
  // For one step of a longer operation: the revision at which that began. It conflicts with any restore since.
  int64_t planned_at = 0;
  // For a creation: the UIDs of the namespace and the definition that it was first admitted to, by their keys.
  std::vector<std::pair<std::string, std::string>> admitted_to;

  // Drops repeats, and more than any reply has room for.
  void Warn(std::string warning) {
    constexpr size_t kMaxKept = 128;
    if (warnings.size() < kMaxKept && !Contains(warnings, warning)) warnings.push_back(std::move(warning));
  }
};

}  // namespace skiff::apiserver
