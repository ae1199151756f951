#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "api/selector/selector_map.h"
#include "controllers/runner/label_index.h"

namespace skiff::controllers {

// Matches pods with the objects that select them in their namespace, without a walk through either. The pods of a
// namespace in which nothing selects cost nothing. The keys must be of one resource.
class SelectorIndex {
 public:
  explicit SelectorIndex(const Cache& cache) : cache_(cache) {}

  // Replaces the key's selector. An empty one selects every pod; a missing or malformed one, none.
  void SetSelector(const Key& key, const std::optional<meta::v1::LabelSelector>& selector);
  // Must be shown every change to a pod.
  void NoticePod(const Delta& delta);

  // The keys that select the pod before or after the change.
  std::set<Key> Selecting(const Delta& pod) const;
  // By name.
  std::vector<const Object*> SelectedBy(const Key& key) const;

 private:
  struct Scope {
    std::map<Key, api::LabelSelector> selectors;
    LabelIndex pods;
  };

  const Cache& cache_;
  std::map<std::string, Scope, std::less<>> scopes_;  // By namespace.
  api::SelectorMap<Key> keys_;
};

}  // namespace skiff::controllers
