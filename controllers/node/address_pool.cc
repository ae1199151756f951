#include "controllers/node/address_pool.h"

#include <fmt/format.h>

namespace skiff::controllers {

const std::string& AddressPool::Allocate(const Key& holder) {
  constexpr size_t kMaxAddresses = size_t{256} * 254;
  while (!addresses_.contains(holder)) {
    const size_t number = next_++ % kMaxAddresses;
    const std::string address = fmt::format("{}.{}.{}", prefix_, number / 254, 1 + number % 254);
    if (!taken_.contains(address) || taken_.size() >= kMaxAddresses) Occupy(holder, address);
  }
  return addresses_.at(holder);
}

void AddressPool::Occupy(const Key& holder, std::string_view address) {
  Release(holder);
  addresses_.emplace(holder, address);
  taken_.emplace(address);
}

void AddressPool::Release(const Key& holder) {
  if (const auto held = addresses_.extract(holder)) taken_.erase(taken_.find(held.mapped()));
}

}  // namespace skiff::controllers
