// The kinds of dynamic resource allocation.

#include "apiserver/validation/devices.h"

#include <algorithm>

#include "api/status.h"
#include "apiserver/kinds/ruled_strategy.h"
#include "apiserver/kinds/strategies.h"
#include "apiserver/registry/registry.h"
#include "apiserver/validation/volume_source.h"
#include "proto/core/v1/namespace.pb.h"

namespace skiff::apiserver {
namespace {

constexpr Strategy::Traits kDeviceKindTraits = {.delete_returns_object = true};

void DefaultDeviceCounts(resource::v1::DeviceClaim& claim) {
  const auto default_count = [](auto& request) {
    if (request.allocation_mode() == "ExactCount" && request.count() == 0) request.set_count(1);
  };
  for (resource::v1::DeviceRequest& request : *claim.mutable_requests()) {
    if (request.has_exactly()) default_count(*request.mutable_exactly());
    std::ranges::for_each(*request.mutable_first_available(), default_count);
  }
}

// Admin access reaches devices that others are using, so the namespace must allow it. `wants` is asked of each element.
Result<> AuthorizeAdminAccess(const Change& change, const auto& list, std::string_view path, auto wants) {
  constexpr std::string_view kLabel = "resource.kubernetes.io/admin-access";
  const auto found = std::find_if(list.begin(), list.end(), wants);
  if (found == list.end()) return {};
  const meta::v1::ObjectMeta& metadata = api::MetadataOf(*change.object);
  const Bytes home = change.registry.Read(api::ResourceOf<core::v1::Namespace>(), "", metadata.namespace_());
  if (home && api::MetaView(*home).Label(kLabel) == "true") return {};
  const Cause cause = ForbiddenCause(fmt::format("{}[{}].adminAccess", path, found - list.begin()),
                                     fmt::format("requires the label `{}: true` on the namespace", kLabel));
  return api::Invalid(change.resource.id.group, change.resource.type.kind, metadata.name(), {cause});
}

Result<> AuthorizeDeviceRequests(const Change& change, const resource::v1::ResourceClaimSpec& spec) {
  if (change.old != nullptr) return {};  // The spec is immutable.
  return AuthorizeAdminAccess(change, spec.devices().requests(), "spec.devices.requests",
                              [](const auto& request) { return request.exactly().admin_access(); });
}

class DeviceClassStrategy final : public Ruled<SpecStrategy<resource::v1::DeviceClass>> {
 public:
  DeviceClassStrategy() : Ruled(api::CheckDnsSubdomain, kDeviceKindTraits) {}

 private:
  void Check(const Object& object, const FieldPath& root) const override {
    Ruled::Check(object, root);
    ForEachAt(object.spec().selectors(), root, "spec.selectors", ValidateDeviceSelector);
  }
};

class DeviceClaimStrategy final : public Ruled<TypedStrategy<resource::v1::ResourceClaim>> {
 public:
  DeviceClaimStrategy() : Ruled(api::CheckDnsSubdomain, kDeviceKindTraits) {}

 private:
  void SetDefaults(Object& claim) const override {
    Ruled::SetDefaults(claim);
    DefaultDeviceCounts(*claim.mutable_spec()->mutable_devices());
  }

  Result<> PrepareObject(Object& claim, const Object* /*old*/, Change& change) const override {
    return AuthorizeDeviceRequests(change, claim.spec());
  }

  // A device's status goes with its allocation.
  Result<> PrepareStatusChange(Object& claim, const Object& old, Change& change) const override {
    const std::set<std::string> before = AllocatedDeviceIds(old.status());
    const std::set<std::string> after = AllocatedDeviceIds(claim.status());
    auto& devices = *claim.mutable_status()->mutable_devices();
    const auto deallocated = [&](const auto& device) {
      return before.contains(DeviceIdOf(device)) && !after.contains(DeviceIdOf(device));
    };
    devices.erase(std::remove_if(devices.begin(), devices.end(), deallocated), devices.end());
    if (old.status().has_allocation()) return {};
    return AuthorizeAdminAccess(change, claim.status().allocation().devices().results(),
                                "status.allocation.devices.results",
                                [](const auto& result) { return result.admin_access(); });
  }

  void Check(const Object& claim, const FieldPath& root) const override {
    Ruled::Check(claim, root);
    ValidateDeviceClaim(claim.spec().devices(), root("spec.devices"));
  }

  void CheckStatus(const Object& claim, const Object& old, const FieldPath& at) const override {
    Ruled::CheckStatus(claim, old, at);
    ValidateDeviceClaimStatus(claim, old, at);
  }
};

class DeviceClaimTemplateStrategy final : public Ruled<TypedStrategy<resource::v1::ResourceClaimTemplate>> {
 public:
  DeviceClaimTemplateStrategy() : Ruled(api::CheckDnsSubdomain, kDeviceKindTraits) {}

 private:
  void SetDefaults(Object& object) const override {
    Ruled::SetDefaults(object);
    DefaultDeviceCounts(*object.mutable_spec()->mutable_spec()->mutable_devices());
  }

  Result<> PrepareObject(Object& object, const Object* /*old*/, Change& change) const override {
    return AuthorizeDeviceRequests(change, object.spec().spec());
  }

  void Check(const Object& object, const FieldPath& root) const override {
    Ruled::Check(object, root);
    ValidateClaimTemplateMetadata(object.spec().metadata(), root("spec.metadata"));
    ValidateDeviceClaim(object.spec().spec().devices(), root("spec.spec.devices"));
  }
};

class DeviceSliceStrategy final : public Ruled<SpecStrategy<resource::v1::ResourceSlice>> {
 public:
  DeviceSliceStrategy() : Ruled(api::CheckDnsSubdomain, kDeviceKindTraits) {}

 private:
  bool RechecksNamePrefix() const override { return false; }

  void Check(const Object& slice, const FieldPath& root) const override {
    Ruled::Check(slice, root);
    ValidateDeviceSlice(slice.spec(), root("spec"));
  }
};

}  // namespace

StrategyPtr DeviceStrategies(const api::Resource& resource) {
  return StrategyAmong<DeviceClassStrategy, DeviceClaimStrategy, DeviceClaimTemplateStrategy, DeviceSliceStrategy>(
      resource);
}

}  // namespace skiff::apiserver
