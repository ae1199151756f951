#include "controllers/selection/selector_index.h"

#include <utility>

#include "proto/core/v1/pod.pb.h"

namespace skiff::controllers {
namespace {

bool KeepsLabels(const Delta& delta) {
  return delta.before && delta.after && delta.before->labels == delta.after->labels;
}

}  // namespace

void SelectorIndex::SetSelector(const Key& key, const std::optional<meta::v1::LabelSelector>& selector) {
  const auto [at, is_new] = scopes_.try_emplace(std::string(key.namespace_name()));
  Scope& scope = at->second;
  if (scope.selectors.erase(key) > 0) keys_.Erase(key.namespace_name(), key.name());
  if (selector) {
    if (Result<api::LabelSelector> parsed = api::LabelSelector::From(*selector); parsed.ok()) {
      keys_.Set(key.namespace_name(), key.name(), *parsed, key);
      scope.selectors.emplace(key, *std::move(parsed));
    }
  }
  if (scope.selectors.empty()) {
    scopes_.erase(at);
  } else if (is_new) {
    for (const Object* pod : cache_.List<core::v1::Pod>(key.namespace_name())) scope.pods.Add(*pod);
  }
}

void SelectorIndex::NoticePod(const Delta& delta) {
  const auto scope = scopes_.find(delta.object().namespace_name);
  if (scope == scopes_.end() || KeepsLabels(delta)) return;
  if (delta.before) scope->second.pods.Remove(*delta.before);
  if (delta.after) scope->second.pods.Add(*delta.after);
}

std::set<Key> SelectorIndex::Selecting(const Delta& pod) const {
  std::set<Key> found;
  for (const Object* version : {KeepsLabels(pod) ? nullptr : pod.before, pod.after}) {
    if (version == nullptr) continue;
    for (const Key* key : keys_.Selecting(version->namespace_name, version->meta())) found.insert(*key);
  }
  return found;
}

std::vector<const Object*> SelectorIndex::SelectedBy(const Key& key) const {
  const auto scope = scopes_.find(key.namespace_name());
  if (scope == scopes_.end() || !scope->second.selectors.contains(key)) return {};
  return scope->second.pods.Select(scope->second.selectors.at(key));
}

}  // namespace skiff::controllers
