#include "apiserver/http/request_info.h"

#include <gtest/gtest.h>

#include "base/random.h"
#include "net/http/url.h"

namespace skiff::apiserver {
namespace {

std::string RouteOf(std::string_view method, std::string_view target) {
  const auto [path, query] = Cut(target, '?');
  net::HttpRequest http{.method = std::string(method), .path = std::string(path), .query = net::ParseQuery(query)};
  std::optional<client::Request> request = RequestForPath(path);
  if (!request) return "none";
  if (const Result<> completed = CompleteRequest(http, *request); !completed.ok()) {
    return std::to_string(completed.error().HttpStatus());
  }
  return fmt::format("{} {} {}/{}/{}", client::VerbName(request->verb), request->resource.Qualified(),
                     request->namespace_name, request->name, request->subresource);
}

TEST(Route, TellsANamespacesSubresourceFromAResourceInIt) {
  EXPECT_EQ(RouteOf("PUT", "/api/v1/namespaces/a/finalize"), "update namespaces /a/finalize");
  EXPECT_EQ(RouteOf("GET", "/api/v1/namespaces/a/pods/"), "list pods a//");
  EXPECT_EQ(RouteOf("POST", "/apis/apps/v1/namespaces/a/deployments/web/rollback"),
            "create deployments.apps a/web/rollback");
  EXPECT_EQ(RouteOf("DELETE", "/api/v1/namespaces/a/pods"), "deletecollection pods a//");
}

TEST(Route, KnowsBothFormsOfWatch) {
  EXPECT_EQ(RouteOf("GET", "/api/v1/pods?watch=1"), "watch pods //");
  EXPECT_EQ(RouteOf("GET", "/api/v1/pods?watch=false"), "list pods //");
  EXPECT_EQ(RouteOf("GET", "/api/v1/watch/namespaces/a/pods/web"), "watch pods a//");
}

TEST(Route, LeavesDiscoveryAloneAndRefusesWhatMakesNoSense) {
  EXPECT_EQ(RouteOf("GET", "/apis/apps/v1/"), "none");
  EXPECT_EQ(RouteOf("GET", "/api/v1/namespaces/a/pods/web/status/more"), "none");
  EXPECT_EQ(RouteOf("PUT", "/api/v1/nodes"), "405");
  EXPECT_EQ(RouteOf("GET", "/api/v1/nodes?limit=many"), "400");
  EXPECT_EQ(RouteOf("POST", "/api/v1/nodes?dryRun=Some"), "422");
}

TEST(Route, ChecksTheOptionsOfItsOwnVerbOnly) {
  EXPECT_EQ(RouteOf("GET", "/api/v1/nodes?dryRun=x&fieldValidation=x&timeout=1m0s"), "list nodes //");
  EXPECT_EQ(RouteOf("DELETE", "/api/v1/nodes/a?limit=x&fieldValidation=x"), "delete nodes /a/");
  for (const char* query : {"?limit=", "?timeoutSeconds=x", "?timeout=5", "/a?export=true"})
    EXPECT_EQ(RouteOf("GET", std::string("/api/v1/nodes") + query), "400") << query;
  for (const std::string& value : {std::string(129, 'a'), std::string("a%00"), std::string("a&dryRun=All&dryRun=x")})
    EXPECT_EQ(RouteOf("PUT", "/api/v1/nodes/a?fieldManager=" + value), "422") << value;
}

TEST(Route, FindsAResourceInEveryPathThatItAccepts) {
  constexpr std::string_view kSegments[] = {"", "api", "apis", "v1", "watch", "namespaces", "status", "pods"};
  Random random(1);
  int accepted = 0;
  for (int i = 0; i < 5000; ++i) {
    std::string path;
    for (uint64_t count = random.Below(8); count > 0; --count) path.append("/").append(kSegments[random.Below(8)]);
    const std::optional<client::Request> request = RequestForPath(path);
    if (!request) continue;
    ++accepted;
    EXPECT_FALSE(request->resource.name.empty()) << path;
  }
  EXPECT_GT(accepted, 100);
}

}  // namespace
}  // namespace skiff::apiserver
