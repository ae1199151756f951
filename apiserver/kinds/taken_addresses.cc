#include "apiserver/kinds/taken_addresses.h"

#include <algorithm>
#include <vector>

#include "api/wire.h"
#include "apiserver/registry/keys.h"
#include "apiserver/validation/addresses.h"
#include "proto/core/v1/service.pb.h"

namespace skiff::apiserver {
namespace {

uint64_t AddressId(ServiceAddress address) { return uint64_t{address.kind} << 32 | address.number; }

std::vector<uint64_t> AddressIdsIn(std::string_view service) {
  using Spec = core::v1::ServiceSpec;
  std::vector<uint64_t> ids;
  const auto add_port = [&](uint64_t port) {
    if (port != 0) ids.push_back(AddressId({ServiceAddress::kNodePort, static_cast<uint32_t>(port)}));
  };
  api::wire::Reader reader(api::wire::Dig(service, {core::v1::Service::kSpecFieldNumber}));
  for (api::wire::Field field; reader.Next(field);) {
    if (field.number == Spec::kClusterIpFieldNumber) {
      if (const auto ip = ParseIpv4(field.bytes)) ids.push_back(AddressId({ServiceAddress::kClusterIp, *ip}));
    } else if (field.number == Spec::kPortsFieldNumber) {
      add_port(api::wire::Find(field.bytes, core::v1::ServicePort::kNodePortFieldNumber).integer);
    } else if (field.number == Spec::kHealthCheckNodePortFieldNumber) {
      add_port(field.integer);
    }
  }
  return ids;
}

}  // namespace

void TakenAddresses::CatchUp(storage::Store& store) {
  const std::lock_guard lock(mutex_);
  if (!services_) services_.emplace(store, std::vector{KeyPrefix(api::ResourceOf<core::v1::Service>())});
  for (const storage::Event& change : services_->Take()) {
    if (change.before) Remove(*change.before);
    if (change.after) Add(*change.after);
  }
}

bool TakenAddresses::TakenByOther(ServiceAddress address, std::string_view service_key) const {
  const std::lock_guard lock(mutex_);
  const auto [first, last] = holders_.equal_range(AddressId(address));
  return std::any_of(first, last, [&](const auto& holder) { return holder.second != service_key; });
}

void TakenAddresses::Add(const storage::Record& service) {
  for (const uint64_t id : AddressIdsIn(service.value)) holders_.emplace(id, service.key);
}

void TakenAddresses::Remove(const storage::Record& service) {
  for (const uint64_t id : AddressIdsIn(service.value)) {
    const auto [first, last] = holders_.equal_range(id);
    const auto held = std::find_if(first, last, [&](const auto& holder) { return holder.second == service.key; });
    if (held != last) holders_.erase(held);
  }
}

}  // namespace skiff::apiserver
