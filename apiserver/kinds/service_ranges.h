#pragma once

#include <functional>
#include <string_view>

#include "apiserver/registry/strategy.h"
#include "proto/core/v1/service.pb.h"

namespace skiff::apiserver {

// Gives the Service what it lacks, with a cluster IP from this range.
using RangeAllocator = std::function<Result<>(core::v1::Service& service, std::string_view range)>;

// Allocates from the default range, or from another ServiceCIDR if the Service asks for an address there or the
// default is full. Passes over an address that has somebody else's IPAddress. A dry run gets stand-ins for node ports.
Result<> AllocateFromServiceCidrs(core::v1::Service& service, const core::v1::Service* old,
                                  std::string_view default_range, const Change& change, const RangeAllocator& allocate);

}  // namespace skiff::apiserver
