#pragma once

#include <compare>

#include "api/resource_list.h"
#include "apiserver/validation/validation.h"
#include "proto/core/v1/namespace.pb.h"

namespace skiff::apiserver {

void ValidateLimitRangeSpec(const core::v1::LimitRangeSpec& spec, const FieldPath& at);

// How dividend / divisor compares with a maxLimitRequestRatio.
std::partial_ordering CompareRatio(const api::ResourceQuantity& dividend, const api::ResourceQuantity& divisor,
                                   const api::ResourceQuantity& ratio);

}  // namespace skiff::apiserver
