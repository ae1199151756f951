#pragma once

#include "apiserver/validation/validation.h"
#include "proto/resource/v1/claim.pb.h"
#include "proto/resource/v1/slice.pb.h"

// Dynamic resource allocation: what the rules of single fields, in the schema, leave to check.
namespace skiff::apiserver {

void ValidateDeviceSelector(const resource::v1::DeviceSelector& selector, const FieldPath& at);
void ValidateDeviceClaim(const resource::v1::DeviceClaim& claim, const FieldPath& at);
// `at` is the path of the status.
void ValidateDeviceClaimStatus(const resource::v1::ResourceClaim& claim, const resource::v1::ResourceClaim& old,
                               const FieldPath& at);
void ValidateDeviceSlice(const resource::v1::ResourceSliceSpec& spec, const FieldPath& at);

// "DRIVER/POOL/DEVICE", of a result or of a device's status.
std::string DeviceIdOf(const auto& device) {
  return fmt::format("{}/{}/{}", device.driver(), device.pool(), device.device());
}

std::set<std::string> AllocatedDeviceIds(const resource::v1::ResourceClaimStatus& status);

}  // namespace skiff::apiserver
