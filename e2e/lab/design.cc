#include "e2e/lab/design.h"

#include <algorithm>

#include "client/typed.h"

namespace skiff::lab {
namespace {

// Scales the old ReplicaSet up and the current one down, as deployment tools have tried.
Result<client::RollbackReceipt> RollBackByResizing(client::Client& client, const client::RollbackOrder& order) {
  const apps::v1::Deployment deployment =
      SKIFF_TRY(client::Typed<apps::v1::Deployment>(client, order.namespace_name).Get(order.name));
  const client::Typed<apps::v1::ReplicaSet> sets(client, order.namespace_name);
  const std::vector<api::Revision> history = api::RevisionHistory(deployment, SKIFF_TRY(sets.List()));
  const auto current = std::ranges::find_if(history, &api::Revision::current);
  if (current == history.end() || order.from_revision.value_or(current->number) != current->number) {
    return Fail(Reason::kConflict, "the Deployment has moved on");
  }
  apps::v1::RollbackConfig wanted;
  wanted.set_revision(order.revision);
  const api::Revision target = SKIFF_TRY(api::PickRollbackTarget(history, wanted));
  SKIFF_TRY(sets.Scale(target.replica_set, deployment.spec().replicas()));
  SKIFF_TRY(sets.Scale(current->replica_set, 0));
  return client::RollbackReceipt{deployment};
}

// A patch has no place for a request ID, so the caller keeps its own record: an annotation, which is stored by the
// write that restores the template, and until then waits in spec.rollbackTo. It looks for that before it asks.
Result<client::RollbackReceipt> RollBackUnlessMarked(client::Client& client, client::RollbackDesign design,
                                                     client::RollbackOrder order) {
  constexpr char kMark[] = "lab.skiff/request-id";
  const apps::v1::Deployment deployment =
      SKIFF_TRY(client::Typed<apps::v1::Deployment>(client, order.namespace_name).Get(order.name));
  const bool pending = api::ValueOf(deployment.spec().rollback_to().updated_annotations(), kMark) == order.request_id;
  if (pending || api::ValueOf(deployment.metadata().annotations(), kMark) == order.request_id) {
    return client::RollbackReceipt{deployment, pending};
  }
  order.updated_annotations[kMark] = order.request_id;
  return client::RequestRollback(client, design, order);
}

}  // namespace

bool Design::has_spec_field() const {
  return built_in == client::RollbackDesign::kSpecField || built_in == client::RollbackDesign::kSubresourceDeferred;
}

bool Design::AppliesTo(const api::Resource& workload) const {
  return workload.id == api::ResourceOf<apps::v1::Deployment>().id || (built_in && !has_spec_field());
}

Result<client::RollbackReceipt> Design::Request(client::Client& client, const client::RollbackOrder& order) const {
  if (!built_in) return RollBackByResizing(client, order);  // It sets sizes, and so has no use for an ID.
  const bool patches = built_in == client::RollbackDesign::kSpecField || built_in == client::RollbackDesign::kClient;
  if (patches && !order.request_id.empty()) return RollBackUnlessMarked(client, *built_in, order);
  return client::RequestRollback(client, *built_in, order);
}

std::span<const Design> Designs() {
  static const std::vector<Design> designs = [] {
    std::vector<Design> all;
    for (const client::RollbackDesign design : client::kRollbackDesigns) {
      all.push_back({client::RollbackDesignName(design), design});
    }
    all.push_back({"resize"});
    return all;
  }();
  return designs;
}

}  // namespace skiff::lab
