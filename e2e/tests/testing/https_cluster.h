#pragma once

#include <gtest/gtest.h>

#include <memory>
#include <string>
#include <utility>

#include "api/json.h"
#include "client/https.h"
#include "e2e/harness/cluster.h"

namespace skiff::e2e {

// A cluster in lockstep, spoken to over HTTPS as its administrator.
class HttpsCluster : public ::testing::Test {
 protected:
  explicit HttpsCluster(size_t max_streams = Options().max_long_running_requests) : max_streams_(max_streams) {}

  net::HttpResponse Send(std::string method, std::string target, net::Fields headers = {},
                         std::string body = "") const {
    return http_
        .Send({.method = std::move(method),
               .target = std::move(target),
               .headers = std::move(headers),
               .body = std::move(body)},
              Patience())
        .value();
  }

  static Deadline Patience() { return After(std::chrono::minutes(1)); }
  static api::Json JsonOf(const net::HttpResponse& response) { return api::ParseJson(response.body).value(); }

  // What lies at `path` in each element of a list, between spaces.
  static std::string Each(const api::Json& root, std::string_view list, std::string_view path) {
    std::string joined;
    for (const api::Json& item : api::ArrayAt(root, list))
      joined.append(joined.empty() ? "" : " ").append(api::TextAt(item, path));
    return joined;
  }

  const size_t max_streams_;
  harness::Cluster cluster_{[this] {
    Options options = harness::Deterministic();
    options.serve = true;
    options.max_long_running_requests = max_streams_;
    options.controllers = "*,-service-account";  // So that the only ConfigMaps are the test's.
    return options;
  }()};
  const net::HttpClient http_{client::HttpOptionsFor(client::LoadKubeconfig(cluster_.kubeconfig()).value()).value()};
};

}  // namespace skiff::e2e
