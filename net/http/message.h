#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "net/tls/peer_identity.h"

namespace skiff::net {

// Names and values in order. A name may repeat.
using Fields = std::vector<std::pair<std::string, std::string>>;

// The first value of a header, whatever the case of its name. Empty if there is none.
std::string_view Header(const Fields& headers, std::string_view name);
// Whether any header of this name has the token in its comma-separated list, whatever the case of either.
bool HeaderHasToken(const Fields& headers, std::string_view name, std::string_view token);
// The first value of a query parameter.
std::optional<std::string_view> Parameter(const Fields& query, std::string_view name);

struct HttpRequest {
  std::string method;
  std::string target;  // As it was sent.
  std::string path;    // Decoded.
  Fields query;        // Decoded.
  Fields headers;
  std::string body;
  std::optional<PeerIdentity> peer;
};

struct HttpResponse {
  int status = 200;
  Fields headers;  // Control characters in a value are escaped on the way out.
  std::string body;
};

}  // namespace skiff::net
