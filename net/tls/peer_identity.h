#pragma once

#include <string>
#include <vector>

namespace skiff::net {

// The subject of a client certificate that the server has verified.
struct PeerIdentity {
  std::string common_name;
  std::vector<std::string> organizations;
};

}  // namespace skiff::net
