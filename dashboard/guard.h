#pragma once

#include <string>
#include <string_view>

#include "base/result.h"
#include "net/http/message.h"

// Any site that the user visits can make their browser send requests to loopback. These keep such requests out.
namespace skiff::dashboard {

// The Host must be this server's own, which defeats DNS rebinding, and so must the Origin if there is one.
Result<> CheckProvenance(const net::HttpRequest& request, int port);

// The page is opened with the token in its query, and then sends it as a bearer token. No cookie holds it, because
// cookies are shared with every other port of the host.
Result<> CheckToken(const net::HttpRequest& request, std::string_view token);

// With the headers that confine the page.
net::HttpResponse GuardedResponse(int status, std::string_view content_type, std::string body);

}  // namespace skiff::dashboard
