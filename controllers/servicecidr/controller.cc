#include "controllers/servicecidr/controller.h"

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "api/service_cidr.h"
#include "api/wire.h"
#include "controllers/servicecidr/plan.h"
#include "proto/core/v1/service.pb.h"

namespace skiff::controllers {
namespace {

using networking::v1::IPAddress;
using networking::v1::ServiceCIDR;

// In canonical form. Empty for no Service, or one that has no address.
std::string CanonicalClusterIp(const Object* service) {
  if (service == nullptr) return "";
  const std::optional<api::IpAddress> address =
      api::IpAddress::Parse(api::wire::Dig(SpecBytes(*service), {core::v1::ServiceSpec::kClusterIpFieldNumber}));
  return address ? address->Text() : "";
}

class IpAddressController final : public Controller {
 public:
  explicit IpAddressController(const Context& context) : cache_(context.cache), queue_(context.queue) {}

  void Notice(const Delta& delta) override {
    if (delta.object().Is<IPAddress>()) queue_.Add(delta.object().key());
    if (!delta.object().Is<core::v1::Service>()) return;
    const std::string before = CanonicalClusterIp(delta.before);
    const std::string after = CanonicalClusterIp(delta.after);
    if (before == after) return;
    if (!before.empty()) {
      holders_[before].erase(delta.before->key());
      if (holders_[before].empty()) holders_.erase(before);
      queue_.Add(KeyFor<IPAddress>("", before));
    }
    if (!after.empty()) {
      holders_[after].insert(delta.after->key());
      queue_.Add(KeyFor<IPAddress>("", after));
    }
  }

  Plan Reconcile(const Key& key, Time /*now*/) override {
    const auto found = holders_.find(key.name());
    return PlanIpAddress(key.name(), found == holders_.end() ? nullptr : &*found->second.begin(), cache_.Find(key));
  }

 private:
  const Cache& cache_;
  WorkQueue& queue_;
  // By address. While a list or a restore is under way, two Services may have the same.
  std::map<std::string, std::set<Key>, std::less<>> holders_;
};

class ServiceCidrController final : public Controller {
 public:
  explicit ServiceCidrController(const Context& context) : cache_(context.cache), queue_(context.queue) {}

  void Notice(const Delta& delta) override {
    const Object& object = delta.object();
    if (object.Is<ServiceCIDR>()) {
      deleted_.erase(object.key());
      if (delta.after != nullptr && object.terminating) deleted_.insert(object.key());
      queue_.Add(object.key());
    } else if (deleted_.empty() || delta.before == nullptr || !object.Is<core::v1::Service>()) {
      return;
    }
    for (const Key& key : deleted_) queue_.Add(key);
  }

  Plan Reconcile(const Key& key, Time now) override {
    const Object* object = cache_.Find(key);
    if (object == nullptr) return {};
    if (!object->terminating) return PlanServiceCidr(object->Decode<ServiceCIDR>(), {}, {}, now);
    std::vector<api::IpRange> others;
    for (const Object* other : cache_.List<ServiceCIDR>()) {
      if (other->terminating) continue;
      for (const api::IpRange& range : api::RangesOf(other->Decode<ServiceCIDR>())) others.push_back(range);
    }
    std::vector<api::IpAddress> taken;
    for (const Object* service : cache_.List<core::v1::Service>()) {
      if (const auto address = api::IpAddress::Parse(CanonicalClusterIp(service))) taken.push_back(*address);
    }
    return PlanServiceCidr(object->Decode<ServiceCIDR>(), others, taken, now);
  }

 private:
  const Cache& cache_;
  WorkQueue& queue_;
  std::set<Key> deleted_;
};

}  // namespace

std::unique_ptr<Controller> MakeIpAddressController(const Context& context) {
  return std::make_unique<IpAddressController>(context);
}

std::unique_ptr<Controller> MakeServiceCidrController(const Context& context) {
  return std::make_unique<ServiceCidrController>(context);
}

}  // namespace skiff::controllers
