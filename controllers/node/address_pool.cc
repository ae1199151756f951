#include "controllers/node/address_pool.h"

#include <fmt/format.h>

namespace skiff::controllers {
namespace {

constexpr size_t kHostsPerSubnet = 254;

}  // namespace

size_t AddressRange::size() const { return kHostsPerSubnet << (24 - prefix_length); }

std::string AddressRange::At(size_t index) const {
  index %= size();
  const size_t subnet = network[1] * size_t{256} + network[2] + index / kHostsPerSubnet;
  return fmt::format("{}.{}.{}.{}", network[0], subnet / 256, subnet % 256, 1 + index % kHostsPerSubnet);
}

void AddressPool::Notice(std::string_view before, std::string_view after) {
  if (before == after) return;
  if (const auto held = taken_.find(std::string(before)); held != taken_.end()) taken_.erase(held);
  if (!after.empty()) taken_.emplace(after);
}

std::string AddressPool::Next() {
  std::string address = range_.At(next_++);
  for (size_t tried = 1; tried < range_.size() && taken_.contains(address); ++tried) address = range_.At(next_++);
  return address;
}

}  // namespace skiff::controllers
