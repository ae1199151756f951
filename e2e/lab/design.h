#pragma once

#include <optional>
#include <span>
#include <string_view>

#include "client/rollback.h"

namespace skiff::lab {

// One way to go back to an earlier revision.
struct Design {
  std::string_view name;
  std::optional<client::RollbackDesign> built_in;  // Nothing for "resize", which skiff does not offer.

  // Whether an API with only this design would have spec.rollbackTo.
  bool has_spec_field() const;
  // Only Deployments have that field, or ReplicaSets to resize.
  bool AppliesTo(const api::Resource& workload) const;
  Result<client::RollbackReceipt> Request(client::Client& client, const client::RollbackOrder& order) const;
};

std::span<const Design> Designs();

}  // namespace skiff::lab
