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

}  // namespace

bool Design::has_spec_field() const {
  return built_in == client::RollbackDesign::kSpecField || built_in == client::RollbackDesign::kSubresourceDeferred;
}

Result<client::RollbackReceipt> Design::Request(client::Client& client, const client::RollbackOrder& order) const {
  return built_in ? client::RequestRollback(client, *built_in, order) : RollBackByResizing(client, order);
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
