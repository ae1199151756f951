#pragma once

#include <chrono>
#include <cstdint>
#include <map>
#include <vector>

#include "containers/services/endpoints.h"
#include "net/address.h"

namespace skiff::containers {

// Chooses among one port's backends: each in turn, or with session affinity the one that the client last had.
class Balancer {
 public:
  // A client is forgotten once it has stayed away for `affinity`, so zero means no affinity.
  void Update(std::vector<Backend> backends, std::chrono::seconds affinity);
  bool Has(const Backend& backend) const;

  // All the backends, in the order in which to try them.
  std::vector<Backend> Candidates(const net::Address& client, Deadline now);
  void Remember(const net::Address& client, const Backend& backend, Deadline now);

 private:
  struct Session {
    Backend backend;
    Deadline used;
  };

  std::vector<Backend> backends_;
  std::chrono::seconds affinity_{};
  std::map<uint32_t, Session> sessions_;  // By the client's address, of which the node has only so many.
  size_t turn_ = 0;
};

}  // namespace skiff::containers
