#include "explore/analysis/names.h"

#include <algorithm>
#include <cctype>

#include "explore/analysis/masks.h"

namespace skiff::explore {
namespace {

std::set<ObjectKey> KeysIn(const Recording& run) {
  std::set<ObjectKey> keys;
  for (const Change& change : run.changes) keys.insert(change.key);
  for (const auto& [key, object] : run.objects) keys.insert(key);
  return keys;
}

// Cuts a prefix that a few runs share back to one that all will: to whole words, and to before any numbers, which may
// be the slow end of a clock. "backup-20300101-09" gives "backup-".
std::string_view StablePartOf(std::string_view prefix) {
  const auto whole_words = [](std::string_view text) { return text.substr(0, text.find_last_of("-.:_") + 1); };
  prefix = whole_words(prefix);
  while (!prefix.empty()) {
    const std::string_view earlier = whole_words(prefix.substr(0, prefix.size() - 1));
    if (std::isdigit(static_cast<unsigned char>(prefix[earlier.size()])) == 0) break;
    prefix = earlier;
  }
  return prefix;
}

// How much of `name` it shares with the nearest name that only the other run has. Nothing if there is none.
std::optional<size_t> SharedWithCounterpart(const std::string& name, const std::set<std::string>& own,
                                            const std::set<std::string>& other) {
  if (other.contains(name)) return name.size();
  std::optional<size_t> longest;
  for (const std::string& candidate : other) {
    if (own.contains(candidate)) continue;
    longest = std::max<size_t>(longest.value_or(0), std::ranges::mismatch(name, candidate).in1 - name.begin());
  }
  return longest;
}

}  // namespace

Names::Names(const std::vector<Recording>& undisturbed) {
  std::map<std::string, std::vector<std::set<std::string>>> names;
  for (size_t run = 0; run < undisturbed.size(); ++run) {
    for (const ObjectKey& key : KeysIn(undisturbed[run])) {
      auto& by_run = names.try_emplace(key.resource, undisturbed.size()).first->second;
      by_run[run].insert(MaskText(key.name, undisturbed[run].aliases));
    }
  }
  for (const auto& [resource, by_run] : names) resources_[resource] = Learn(by_run);
}

Names::OfResource Names::Learn(const std::vector<std::set<std::string>>& names_by_run) {
  OfResource learned;
  for (const std::set<std::string>& own : names_by_run) {
    for (const std::string& name : own) {
      std::optional<size_t> shared = name.size();
      for (const std::set<std::string>& other : names_by_run) {
        shared = std::min(shared, SharedWithCounterpart(name, own, other));
      }
      const bool everywhere =
          std::ranges::all_of(names_by_run, [&](const auto& other) { return other.contains(name); });
      if (everywhere || !shared) {
        learned.fixed.insert(name);
      } else {
        learned.prefixes.emplace(StablePartOf(std::string_view(name).substr(0, *shared)));
      }
    }
  }
  return learned;
}

std::string Names::MaskName(const std::string& resource, const std::string& name, const Aliases& aliases) const {
  std::string masked = MaskText(name, aliases);
  const auto learned = resources_.find(resource);
  if (name.empty() || learned == resources_.end() || learned->second.fixed.contains(masked)) return masked;
  for (const std::string& prefix : learned->second.prefixes) {
    if (masked.starts_with(prefix)) return prefix + "*";
  }
  return masked;
}

ObjectKey Names::Mask(const ObjectKey& key, const Aliases& aliases) const {
  return {key.resource, MaskName("namespaces", key.namespace_name, aliases), MaskName(key.resource, key.name, aliases)};
}

Aliases Names::AliasesIn(const Recording& run) const {
  Aliases aliases = run.aliases;
  for (const ObjectKey& key : KeysIn(run)) {
    std::string masked = MaskName(key.resource, key.name, run.aliases);
    if (masked != key.name) aliases[key.name] = std::move(masked);
  }
  return aliases;
}

}  // namespace skiff::explore
