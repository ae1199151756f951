// Tables of dynamic resource allocation.

#include "api/table/layout.h"
#include "proto/resource/v1/claim.pb.h"
#include "proto/resource/v1/slice.pb.h"

namespace skiff::api {
namespace {

JsonArray DeviceClaimCells(const resource::v1::ResourceClaim& claim, Time now) {
  std::string state = claim.metadata().has_deletion_timestamp() ? "deleted" : "";
  if (claim.status().has_allocation()) {
    state += state.empty() ? "allocated" : ",allocated";
    if (!claim.status().reserved_for().empty()) state += ",reserved";
  }
  return {claim.metadata().name(), CellOr(state, "pending"), AgeCell(claim, now)};
}

JsonArray DeviceSliceCells(const resource::v1::ResourceSlice& slice, Time now) {
  return {slice.metadata().name(), slice.spec().node_name(), slice.spec().driver(), slice.spec().pool().name(),
          AgeCell(slice, now)};
}

}  // namespace

void AddDeviceLayouts(std::vector<TableLayout>& layouts) {
  const auto name_and_age = [](const auto& object, Time now) {
    return JsonArray{object.metadata().name(), AgeCell(object, now)};
  };
  layouts.insert(layouts.end(),
                 {
                     LayoutOf<resource::v1::DeviceClass>("Name,Age", name_and_age),
                     LayoutOf<resource::v1::ResourceClaimTemplate>("Name,Age", name_and_age),
                     LayoutOf<resource::v1::ResourceClaim>("Name,State,Age", DeviceClaimCells),
                     LayoutOf<resource::v1::ResourceSlice>("Name,Node,Driver,Pool,Age", DeviceSliceCells),
                 });
}

}  // namespace skiff::api
