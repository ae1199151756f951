#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <utility>

#include "base/clock.h"
#include "client/client.h"
#include "proto/core/v1/pod.pb.h"

namespace skiff::containers {

// The service account tokens of one pod. Each is bound to the pod, and is replaced once it has lived four fifths of
// its life, or a day.
class PodTokens {
 public:
  PodTokens(client::Client& client, const Clock& clock) : client_(client), clock_(clock) {}

  // A token that cannot be replaced serves until it expires.
  Result<std::string> Get(const core::v1::Pod& pod, const core::v1::ServiceAccountTokenProjection& wanted);
  // When Get should next be called, by the cluster's clock.
  std::optional<Time> NextRefresh() const;

 private:
  struct Token {
    std::string text;
    Time expiry;
    Time refresh;
  };

  Result<Token> Request(const core::v1::Pod& pod, const core::v1::ServiceAccountTokenProjection& wanted) const;

  client::Client& client_;
  const Clock& clock_;
  std::map<std::pair<std::string, int64_t>, Token> tokens_;  // By audience and lifetime.
};

}  // namespace skiff::containers
