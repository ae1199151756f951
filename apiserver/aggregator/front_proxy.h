#pragma once

#include <string>
#include <string_view>

#include "apiserver/registry/registry.h"
#include "net/http/message.h"

// How an extension server learns who is asking: from headers, which it believes because of the proxy's certificate.
namespace skiff::apiserver {

inline constexpr std::string_view kFrontProxyClient = "front-proxy-client";

// A decoded path as it is sent on, so that the server reads the very path that was authorized.
std::string EscapePath(std::string_view path);

// Without those that concern only the connection that they came on.
net::Fields EndToEndHeaders(const net::Fields& headers);

// The headers to send on for this user: without the client's credentials, or any claim of its own about who it is.
// Refuses a name that a header would not carry unchanged.
Result<net::Fields> HeadersOnBehalfOf(const client::Identity& user, const net::Fields& headers);

// Brings the ConfigMap kube-system/extension-apiserver-authentication up to date. Servers that share a store each add
// their own authorities to it.
Result<> PublishAuthentication(Registry& registry, const std::string& client_ca, const std::string& front_proxy_ca);

}  // namespace skiff::apiserver
