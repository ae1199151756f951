#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "api/selector/selector.h"
#include "controllers/runner/cache.h"

namespace skiff::controllers {

// Matches pods with the objects that select them in their namespace, without a walk through either. The pods of a
// namespace in which nothing selects cost nothing.
class SelectorIndex {
 public:
  explicit SelectorIndex(const Cache& cache) : cache_(cache) {}

  // Replaces the key's selector. An empty one selects every pod; a missing or malformed one, none.
  void SetSelector(const Key& key, const std::optional<meta::v1::LabelSelector>& selector);
  // Must be shown every change to a pod.
  void NoticePod(const Delta& delta);

  // The keys that select the pod before or after the change. It costs one look-up for each set of label keys that
  // selectors use, of which there are few.
  std::set<Key> Selecting(const Delta& pod) const;
  // By name. It walks only the pods that have the rarest of the selector's matchLabels.
  std::vector<const Object*> SelectedBy(const Key& key) const;
  std::vector<Key> Keys() const;

 private:
  using Strings = std::vector<std::string>;

  struct Selection {
    api::LabelSelector selector;
    // Its matchLabels, by key.
    Strings label_keys;
    Strings label_values;
  };

  struct Scope {
    void Add(const Key& key, const meta::v1::LabelSelector& selector);
    void Remove(const Key& key);
    void AddPod(const Object& pod);
    void RemovePod(const Object& pod);
    void FindSelecting(const Object& pod, std::set<Key>& found) const;

    std::map<Key, Selection> selections;
    std::map<Strings, std::map<Strings, std::set<Key>>> keys;  // By label_keys, and then label_values.
    std::map<std::string, Cache::Objects> pods;                // By each label, as "KEY=VALUE".
  };

  const Cache& cache_;
  std::map<std::string, Scope, std::less<>> scopes_;  // By namespace.
};

}  // namespace skiff::controllers
