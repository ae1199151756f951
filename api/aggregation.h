#pragma once

#include <string>
#include <string_view>

// An aggregated API can be read through any client::Client, not only over HTTP. The reply to a get or a list is then
// one unstructured object, and the request's body, if any, is a further query string.
namespace skiff::api {

// A subresource of APIServices, for their controller. Getting it has the API server ask the extension server what it
// serves: kServiceUnavailable if that fails, and kNotFound if there is no real server to ask.
inline constexpr char kDiscoveryCheckSubresource[] = "discovery";
inline constexpr std::string_view kFailedDiscoveryCheck = "FailedDiscoveryCheck";

inline std::string ApiServiceName(std::string_view group, std::string_view version) {
  return std::string(version).append(".").append(group);
}

}  // namespace skiff::api
