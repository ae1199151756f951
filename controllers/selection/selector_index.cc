#include "controllers/selection/selector_index.h"

#include <algorithm>
#include <utility>

#include "api/wire.h"
#include "proto/core/v1/pod.pb.h"

namespace skiff::controllers {
namespace {

std::string LabelPair(std::string_view key, std::string_view value) { return fmt::format("{}={}", key, value); }

std::vector<std::string> LabelPairsOf(const Object& object) {
  std::vector<std::string> pairs;
  api::wire::Reader reader(object.meta().bytes());
  for (api::wire::Field field; reader.Next(field);) {
    if (field.number != meta::v1::ObjectMeta::kLabelsFieldNumber) continue;
    pairs.push_back(LabelPair(api::wire::Find(field.bytes, 1).bytes, api::wire::Find(field.bytes, 2).bytes));
  }
  return pairs;
}

template <typename Index, typename Item>
void EraseFromIndex(Index& index, const typename Index::key_type& key, const Item& item) {
  auto& items = index[key];
  items.erase(item);
  if (items.empty()) index.erase(key);
}

bool KeepsLabels(const Delta& delta) {
  return delta.before && delta.after && delta.before->labels == delta.after->labels;
}

}  // namespace

void SelectorIndex::SetSelector(const Key& key, const std::optional<meta::v1::LabelSelector>& selector) {
  const auto [at, is_new] = scopes_.try_emplace(std::string(key.namespace_name()));
  Scope& scope = at->second;
  scope.Remove(key);
  if (selector) scope.Add(key, *selector);
  if (scope.selections.empty()) {
    scopes_.erase(at);
  } else if (is_new) {
    for (const Object* pod : cache_.List<core::v1::Pod>(key.namespace_name())) scope.AddPod(*pod);
  }
}

void SelectorIndex::NoticePod(const Delta& delta) {
  const auto scope = scopes_.find(delta.object().namespace_name);
  if (scope == scopes_.end() || KeepsLabels(delta)) return;
  if (delta.before) scope->second.RemovePod(*delta.before);
  if (delta.after) scope->second.AddPod(*delta.after);
}

std::set<Key> SelectorIndex::Selecting(const Delta& pod) const {
  std::set<Key> found;
  const auto scope = scopes_.find(pod.object().namespace_name);
  if (scope == scopes_.end()) return found;
  if (pod.before && !KeepsLabels(pod)) scope->second.FindSelecting(*pod.before, found);
  if (pod.after) scope->second.FindSelecting(*pod.after, found);
  return found;
}

std::vector<const Object*> SelectorIndex::SelectedBy(const Key& key) const {
  const auto scope = scopes_.find(key.namespace_name());
  if (scope == scopes_.end() || !scope->second.selections.contains(key)) return {};
  const Selection& selection = scope->second.selections.at(key);
  const Cache::Objects* rarest = nullptr;
  for (size_t i = 0; i < selection.label_keys.size(); ++i) {
    const auto found = scope->second.pods.find(LabelPair(selection.label_keys[i], selection.label_values[i]));
    if (found == scope->second.pods.end()) return {};
    if (rarest == nullptr || found->second.size() < rarest->size()) rarest = &found->second;
  }
  std::vector<const Object*> pods = rarest != nullptr ? std::vector<const Object*>(rarest->begin(), rarest->end())
                                                      : cache_.List<core::v1::Pod>(key.namespace_name());
  std::optional<uint64_t> matching_labels;  // Neighbours mostly have the same, so this spares nearly every match.
  std::erase_if(pods, [&](const Object* pod) {
    if (pod->labels != matching_labels && !selection.selector.Matches(pod->meta())) return true;
    matching_labels = pod->labels;
    return false;
  });
  return pods;
}

std::vector<Key> SelectorIndex::Keys() const {
  std::vector<Key> keys;
  for (const auto& [namespace_name, scope] : scopes_) {
    for (const auto& [key, selection] : scope.selections) keys.push_back(key);
  }
  return keys;
}

void SelectorIndex::Scope::Add(const Key& key, const meta::v1::LabelSelector& selector) {
  Result<api::LabelSelector> parsed = api::LabelSelector::From(selector);
  if (!parsed.ok()) return;
  Selection& selection = selections[key] = {*std::move(parsed)};
  for (const auto& [label, value] : selector.match_labels()) selection.label_keys.push_back(label);
  std::ranges::sort(selection.label_keys);
  for (const std::string& label : selection.label_keys)
    selection.label_values.push_back(selector.match_labels().at(label));
  keys[selection.label_keys][selection.label_values].insert(key);
}

void SelectorIndex::Scope::Remove(const Key& key) {
  const auto removed = selections.extract(key);
  if (removed.empty()) return;
  const Selection& selection = removed.mapped();
  EraseFromIndex(keys[selection.label_keys], selection.label_values, key);
  if (keys[selection.label_keys].empty()) keys.erase(selection.label_keys);
}

void SelectorIndex::Scope::AddPod(const Object& pod) {
  for (std::string& label : LabelPairsOf(pod)) pods[std::move(label)].insert(&pod);
}

void SelectorIndex::Scope::RemovePod(const Object& pod) {
  for (const std::string& label : LabelPairsOf(pod)) EraseFromIndex(pods, label, &pod);
}

void SelectorIndex::Scope::FindSelecting(const Object& pod, std::set<Key>& found) const {
  const api::MetaView metadata = pod.meta();
  for (const auto& [label_keys, by_values] : keys) {
    Strings values;
    for (const std::string& label : label_keys) values.emplace_back(metadata.Label(label).value_or(""));
    const auto candidates = by_values.find(values);
    if (candidates == by_values.end()) continue;
    for (const Key& key : candidates->second) {
      if (selections.at(key).selector.Matches(metadata)) found.insert(key);
    }
  }
}

}  // namespace skiff::controllers
