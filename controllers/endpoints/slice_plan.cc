#include "controllers/endpoints/slice_plan.h"

#include <algorithm>
#include <functional>
#include <iterator>
#include <map>
#include <string>
#include <utility>

namespace skiff::controllers {
namespace {

using discovery::v1::EndpointSlice;

struct SliceDraft {
  // Canonical bytes are equal if the objects are.
  bool Changed() const { return stored == nullptr || api::Encode(slice) != api::WithoutManagedFields(*stored->bytes); }

  const Object* stored = nullptr;
  EndpointSlice slice;
};
using SliceDrafts = std::vector<SliceDraft>;

// The address type and the ports, without metadata or endpoints.
EndpointSlice ShapeOfSlice(const EndpointSlice& slice) {
  EndpointSlice shape;
  shape.set_address_type(slice.address_type());
  *shape.mutable_ports() = slice.ports();
  return shape;
}

// Pods on a host's network share an address, so that alone does not tell endpoints apart.
std::string EndpointIdentity(const discovery::v1::Endpoint& endpoint) {
  return fmt::format("{} {} {}", endpoint.addresses().empty() ? "" : endpoint.addresses(0), endpoint.hostname(),
                     endpoint.target_ref().uid());
}

// Makes the drafts, which have the group's shape, hold exactly its endpoints. It adds to them if they lack room.
void DistributeEndpoints(const EndpointSlice& group, int capacity, SliceDrafts& drafts) {
  std::map<std::string, const discovery::v1::Endpoint*> unplaced;
  for (const discovery::v1::Endpoint& endpoint : group.endpoints()) unplaced[EndpointIdentity(endpoint)] = &endpoint;
  for (SliceDraft& draft : drafts) {
    google::protobuf::RepeatedPtrField<discovery::v1::Endpoint> listed;
    listed.Swap(draft.slice.mutable_endpoints());
    for (const discovery::v1::Endpoint& endpoint : listed) {
      if (const auto kept = unplaced.extract(EndpointIdentity(endpoint))) *draft.slice.add_endpoints() = *kept.mapped();
    }
  }
  if (!unplaced.empty()) std::stable_partition(drafts.begin(), drafts.end(), std::mem_fn(&SliceDraft::Changed));
  size_t filling = 0;
  for (const discovery::v1::Endpoint& endpoint : group.endpoints()) {
    if (unplaced.empty()) break;
    if (unplaced.erase(EndpointIdentity(endpoint)) == 0) continue;
    while (filling < drafts.size() && drafts[filling].slice.endpoints_size() >= capacity) ++filling;
    if (filling == drafts.size()) drafts.push_back({nullptr, ShapeOfSlice(group)});
    *drafts[filling].slice.add_endpoints() = endpoint;
  }
  if (drafts.empty()) drafts.push_back({nullptr, ShapeOfSlice(group)});
}

// One update is less than a creation and a deletion. The address type cannot be changed.
void ReuseSpareSlice(SliceDraft& draft, SliceDrafts& spare) {
  const auto found = std::ranges::find_if(
      spare, [&](const SliceDraft& each) { return each.slice.address_type() == draft.slice.address_type(); });
  if (found == spare.end()) return;
  draft.stored = found->stored;
  *draft.slice.mutable_metadata() = found->slice.metadata();
  spare.erase(found);
}

std::string DescribeSlice(const EndpointSlice& slice) {
  if (slice.endpoints().empty()) return "the Service has no endpoints";
  const auto ready = std::ranges::count_if(
      slice.endpoints(), [](const discovery::v1::Endpoint& endpoint) { return endpoint.conditions().ready(); });
  return fmt::format("the slice holds {} of the Service, {} ready", Count(slice.endpoints_size(), "endpoint"), ready);
}

void WriteSlice(const WantedSlices& wanted, SliceDraft& draft, std::vector<Action>& writes) {
  meta::v1::ObjectMeta& metadata = *draft.slice.mutable_metadata();
  if (draft.stored == nullptr) {
    metadata = wanted.metadata;
    writes.push_back(Create(draft.slice, DescribeSlice(draft.slice)));
    return;
  }
  *metadata.mutable_labels() = wanted.metadata.labels();
  if (wanted.sets_annotations) *metadata.mutable_annotations() = wanted.metadata.annotations();
  if (draft.Changed()) writes.push_back(Update(draft.slice, DescribeSlice(draft.slice)));
}

}  // namespace

std::vector<Action> PlanSlices(const WantedSlices& wanted, std::span<const Object* const> stored) {
  const meta::v1::OwnerReference* owner = api::ControllerOf(wanted.metadata);
  std::vector<Action> deletions;
  std::map<std::string, SliceDrafts> by_shape;
  for (const Object* object : stored) {
    if (object->terminating) continue;
    if (owner != nullptr && (object->controller() == nullptr || object->controller()->uid != owner->uid())) {
      deletions.push_back(Delete(*object, fmt::format("it does not belong to the present {}", owner->kind())));
      continue;
    }
    SliceDraft draft{object, object->Decode<EndpointSlice>()};
    SliceDrafts& alike = by_shape[api::Encode(ShapeOfSlice(draft.slice))];
    alike.push_back(std::move(draft));
  }

  SliceDrafts needed;
  SliceDrafts spare;
  for (const EndpointSlice& group : wanted.groups) {
    SliceDrafts drafts = std::exchange(by_shape[api::Encode(ShapeOfSlice(group))], {});
    DistributeEndpoints(group, wanted.capacity, drafts);
    for (size_t i = 0; i < drafts.size(); ++i) {
      const bool is_needed = group.endpoints().empty() ? i == 0 : !drafts[i].slice.endpoints().empty();
      (is_needed ? needed : spare).push_back(std::move(drafts[i]));
    }
  }
  for (auto& [shape, drafts] : by_shape) std::ranges::move(drafts, std::back_inserter(spare));

  std::vector<Action> writes;
  for (SliceDraft& draft : needed) {
    if (draft.stored == nullptr) ReuseSpareSlice(draft, spare);
    WriteSlice(wanted, draft, writes);
  }
  for (const SliceDraft& draft : spare) writes.push_back(Delete(*draft.stored, "no endpoint is left for it"));
  std::ranges::move(deletions, std::back_inserter(writes));
  return writes;
}

}  // namespace skiff::controllers
