#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "api/selector/selector.h"
#include "base/term_index.h"

namespace skiff::api {

// Named values that each select objects of their namespace by label. Finds those that select an object without a look
// at the rest, and copies as cheaply as a PersistentMap.
template <typename Value>
class SelectorMap {
 public:
  bool empty() const { return by_namespace_.empty(); }

  void Set(std::string_view namespace_name, std::string_view name, const LabelSelector& selector, Value value) {
    by_namespace_.Update(
        namespace_name, [&](Index& index) { index.Set(name, selector.RequiredTerms(), {selector, std::move(value)}); });
  }

  void Erase(std::string_view namespace_name, std::string_view name) {
    by_namespace_.Update(namespace_name, [&](Index& index) { index.Erase(name); });
  }

  // In the order of their names. The labels are a StringMap, or those of a MetaView.
  template <typename Labels>
  std::vector<const Value*> Selecting(std::string_view namespace_name, const Labels& labels) const {
    std::vector<const Value*> values;
    const Index* index = by_namespace_.Find(namespace_name);
    if (index == nullptr) return values;
    for (const auto* candidate : index->Find(LabelTerms(labels))) {
      if (candidate->first.Matches(labels)) values.push_back(&candidate->second);
    }
    return values;
  }

 private:
  using Index = TermIndex<std::pair<LabelSelector, Value>>;

  PersistentMap<Index> by_namespace_;
};

}  // namespace skiff::api
