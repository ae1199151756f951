#include "controllers/endpointslice/selector_index.h"

#include <algorithm>

namespace skiff::controllers {
namespace {

std::vector<std::string> SortedLabelKeys(const api::StringMap& labels) {
  std::vector<std::string> keys;
  for (const auto& [key, value] : labels) keys.push_back(key);
  std::sort(keys.begin(), keys.end());
  return keys;
}

// Fewer than the keys if one is missing.
std::vector<std::string> LabelValuesAt(const api::StringMap& labels, const std::vector<std::string>& keys) {
  std::vector<std::string> values;
  for (const std::string& key : keys) {
    if (const auto found = labels.find(key); found != labels.end()) values.push_back(found->second);
  }
  return values;
}

template <typename Index>
void EraseFromIndex(Index& index, const typename Index::key_type& key, std::string_view name) {
  auto& names = index[key];
  names.erase(std::string(name));
  if (names.empty()) index.erase(key);
}

}  // namespace

void SelectorIndex::AddService(std::string_view name, const api::StringMap& selector) {
  const Strings keys = SortedLabelKeys(selector);
  services_[keys][LabelValuesAt(selector, keys)].emplace(name);
}

void SelectorIndex::RemoveService(std::string_view name, const api::StringMap& selector) {
  const Strings keys = SortedLabelKeys(selector);
  EraseFromIndex(services_[keys], LabelValuesAt(selector, keys), name);
  if (services_[keys].empty()) services_.erase(keys);
}

void SelectorIndex::AddPod(std::string_view name, const api::StringMap& labels) {
  for (const auto& [key, value] : labels) pods_[{key, value}].emplace(name);
}

void SelectorIndex::RemovePod(std::string_view name, const api::StringMap& labels) {
  for (const auto& [key, value] : labels) EraseFromIndex(pods_, {key, value}, name);
}

std::vector<std::string> SelectorIndex::ServicesSelecting(const api::StringMap& labels) const {
  Strings names;
  for (const auto& [keys, by_values] : services_) {
    const auto found = by_values.find(LabelValuesAt(labels, keys));
    if (found != by_values.end()) names.insert(names.end(), found->second.begin(), found->second.end());
  }
  return names;
}

std::vector<std::string> SelectorIndex::PodsSelectedBy(const api::StringMap& selector) const {
  std::vector<const Names*> sets;
  for (const auto& [key, value] : selector) {
    const auto found = pods_.find({key, value});
    if (found == pods_.end()) return {};
    sets.push_back(&found->second);
  }
  if (sets.empty()) return {};
  const Names* rarest =
      *std::min_element(sets.begin(), sets.end(), [](const Names* a, const Names* b) { return a->size() < b->size(); });
  Strings names;
  for (const std::string& name : *rarest) {
    if (std::all_of(sets.begin(), sets.end(), [&](const Names* set) { return set->contains(name); }))
      names.push_back(name);
  }
  return names;
}

}  // namespace skiff::controllers
