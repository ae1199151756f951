#include "containers/services/balancer.h"

#include <netinet/in.h>

#include <algorithm>
#include <utility>

#include "base/text.h"

namespace skiff::containers {
namespace {

uint32_t ClientIp(const net::Address& client) {
  return reinterpret_cast<const sockaddr_in*>(client.native())->sin_addr.s_addr;
}

}  // namespace

void Balancer::Update(std::vector<Backend> backends, std::chrono::seconds affinity) {
  backends_ = std::move(backends);
  affinity_ = affinity;
}

bool Balancer::Has(const Backend& backend) const { return Contains(backends_, backend); }

std::vector<Backend> Balancer::Candidates(const net::Address& client, Deadline now) {
  std::vector<Backend> order = backends_;
  if (order.empty()) return order;
  auto first = order.end();
  if (const auto found = sessions_.find(ClientIp(client));
      found != sessions_.end() && now - found->second.used < affinity_) {
    first = std::ranges::find(order, found->second.backend);
  }
  if (first == order.end()) first = order.begin() + static_cast<ptrdiff_t>(turn_++ % order.size());
  std::ranges::rotate(order, first);
  return order;
}

void Balancer::Remember(const net::Address& client, const Backend& backend, Deadline now) {
  if (affinity_.count() > 0) sessions_[ClientIp(client)] = {backend, now};
}

}  // namespace skiff::containers
