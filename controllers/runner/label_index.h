#pragma once

#include <array>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "api/selector/selector.h"
#include "controllers/runner/cache.h"

namespace skiff::controllers {

// Objects, from which a selector gets its own without a look at the rest. Their labels are not read before there are
// many and a selector asks.
class LabelIndex {
 public:
  // An object whose labels change is removed as it was, and added as it is.
  void Add(const Object& object);
  void Remove(const Object& object);
  bool empty() const { return all_.empty(); }

  // By name. It walks only those that meet the selector's rarest requirement.
  std::vector<const Object*> Select(const api::LabelSelector& selector) const;

 private:
  using ByTerm = std::unordered_map<std::string, Cache::Objects>;

  std::vector<const Object*> CandidatesFor(const api::LabelSelector& selector) const;
  const Cache::Objects& WithTerm(const std::string& term) const;

  Cache::Objects all_;
  mutable std::array<std::optional<ByTerm>, 2> by_term_;  // For TermsOf::kLabels and kKeys.
};

}  // namespace skiff::controllers
