#include "controllers/node/address_pool.h"

#include <fmt/format.h>

#include "api/ip_address.h"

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

std::optional<uint32_t> AddressRange::IndexOf(std::string_view text) const {
  const std::optional<api::IpAddress> address = api::IpAddress::Parse(text);
  const api::IpRange range{{.bytes = {network[0], network[1], network[2]}}, prefix_length};
  if (!address || !range.Contains(*address)) return std::nullopt;
  const size_t subnet = (address->bytes[1] - network[1]) * 256 + address->bytes[2] - network[2];
  const size_t host = address->bytes[3];
  if (host == 0 || host > kHostsPerSubnet) return std::nullopt;
  return subnet * kHostsPerSubnet + host - 1;
}

void AddressPool::Notice(std::string_view before, std::string_view after) {
  if (before == after) return;
  if (const std::optional<uint32_t> freed = range_.IndexOf(before)) taken_.extract(*freed);
  if (const std::optional<uint32_t> held = range_.IndexOf(after)) taken_.insert(*held);
}

std::string AddressPool::Next() {
  for (size_t tried = 1; tried < range_.size() && taken_.contains(next_ % range_.size()); ++tried) ++next_;
  return range_.At(next_++);
}

}  // namespace skiff::controllers
