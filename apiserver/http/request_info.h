#pragma once

#include <optional>
#include <string_view>

#include "apiserver/request/call.h"
#include "base/result.h"
#include "net/http/message.h"

// From an HTTP request to the Request that it means.
namespace skiff::apiserver {

// The resource, namespace, name and subresource in a path. Nothing if the path is not a resource's.
std::optional<client::Request> RequestForPath(std::string_view path);

// For a request as RequestForPath gave it.
Result<client::Verb> VerbOfMethod(const net::HttpRequest& http, const client::Request& request);
// Fills in the verb, the options and the body, which is moved.
Result<> CompleteRequest(net::HttpRequest& http, client::Request& request);
void WarnOfIgnoredDeleteOptions(const net::HttpRequest& http, Call& call);

client::Identity ImpersonatedIn(const net::Fields& headers);
Result<client::LogOptions> LogOptionsIn(const net::Fields& query);
Result<std::optional<int64_t>> IntegerParameter(const net::Fields& query, std::string_view name);

}  // namespace skiff::apiserver
