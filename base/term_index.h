#pragma once

#include <algorithm>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/persistent_map.h"

namespace skiff {

// Named things that each select some subjects, such as webhooks or label selectors. Finds those that may select a
// subject from the subject's terms, without a look at the rest. It copies as cheaply as a PersistentMap.
template <typename Value>
class TermIndex {
 public:
  using Terms = std::vector<std::string>;

  bool empty() const { return by_name_.empty(); }

  // Whatever the value selects has a term of each of the `required` lists. It is filed under the list that it shares
  // with the fewest others.
  void Set(std::string_view name, std::span<const Terms> required, Value value) {
    Erase(name);
    const auto sharers = [this](const Terms& terms) {
      size_t count = 0;
      for (const std::string& term : terms) {
        if (const Items* items = by_term_.Find(term)) count += items->size();
      }
      return count;
    };
    const auto item = std::make_shared<const Item>(
        Item{required.empty() ? Terms{""} : *std::ranges::min_element(required, {}, sharers), std::move(value)});
    by_name_.Set(name, item);
    for (const std::string& term : item->terms) by_term_.Update(term, [&](Items& items) { items.Set(name, item); });
  }

  void Erase(std::string_view name) {
    const auto* item = by_name_.Find(name);
    if (item == nullptr) return;
    for (const std::string& term : (*item)->terms) by_term_.Update(term, [&](Items& items) { items.Erase(name); });
    by_name_.Erase(name);
  }

  // In the order of their names. The subject counts as having every term that starts with one of the `prefixes`.
  std::vector<const Value*> Find(const Terms& terms, const Terms& prefixes = {}) const {
    std::vector<std::pair<std::string_view, const Value*>> found;
    const auto gather = [&](const Items* items) {
      if (items == nullptr) return;
      for (const auto* entry : items->Entries()) found.emplace_back(entry->first, &entry->second->value);
    };
    gather(by_term_.Find(""));
    for (const std::string& term : terms) gather(by_term_.Find(term));
    for (const std::string& prefix : prefixes) {
      for (const auto* entry : by_term_.Entries(prefix)) gather(&entry->second);
    }
    std::sort(found.begin(), found.end());
    std::vector<const Value*> values;
    for (const auto& [name, value] : found) {
      if (values.empty() || values.back() != value) values.push_back(value);
    }
    return values;
  }

 private:
  struct Item {
    Terms terms;
    Value value;
  };
  using Items = PersistentMap<std::shared_ptr<const Item>>;  // By name.

  Items by_name_;
  PersistentMap<Items> by_term_;  // Those that require nothing are under the empty term.
};

}  // namespace skiff
