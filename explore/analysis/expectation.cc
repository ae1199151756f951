#include "explore/analysis/expectation.h"

#include <algorithm>

#include "base/error.h"

namespace skiff::explore {
namespace {

const std::multiset<std::string>& ValuesAt(const Group& group, const Path& path) {
  static const auto* const none = new std::multiset<std::string>;
  const auto found = group.fields.find(path);
  return found != group.fields.end() ? found->second : *none;
}

bool StartsWith(const Path& path, const Path& prefix) {
  return std::ranges::mismatch(prefix, path).in1 == prefix.end();
}

bool HasFieldsBelow(const Group& group, const Path& prefix) {
  const auto next = group.fields.lower_bound(prefix);
  return next != group.fields.end() && StartsWith(next->first, prefix);
}

std::string CountDeparture(size_t count, size_t usual) {
  if (count == 0 && usual == 1) return "is missing";
  if (count == 1 && usual == 0) return "is left over";
  return fmt::format("matches {} object{}, and not {}", count, count == 1 ? "" : "s", usual);
}

}  // namespace

Expectation::Expectation(const std::vector<Group>& undisturbed)
    : usual_(undisturbed.front()),
      stable_(std::ranges::all_of(undisturbed, [&](const Group& group) { return group.count == usual_.count; })) {
  for (const Group& group : undisturbed) {
    for (const auto& field : group.fields) {
      const auto same = [&](const Group& other) { return ValuesAt(other, field.first) == field.second; };
      const auto as_many = [&](const Group& other) {
        return ValuesAt(other, field.first).size() == field.second.size();
      };
      if (std::ranges::all_of(undisturbed, same)) continue;
      by_chance_[field.first] =
          std::ranges::all_of(undisturbed, as_many) ? std::optional(field.second.size()) : std::nullopt;
    }
  }
  LearnRandomKeys(undisturbed);
}

void Expectation::LearnRandomKeys(const std::vector<Group>& undisturbed) {
  std::map<Path, std::set<const Group*>> runs_with_own_key;
  for (const Group& group : undisturbed) {
    for (const auto& [path, values] : group.fields) {
      if (!by_chance_.contains(path)) continue;
      for (auto step = path.begin(); step != path.end(); ++step) {
        const Path key(path.begin(), step + 1);
        if (std::ranges::count_if(undisturbed, [&](const Group& run) { return HasFieldsBelow(run, key); }) > 1)
          continue;
        runs_with_own_key[Path(path.begin(), step)].insert(&group);
        break;
      }
    }
  }
  for (const auto& [parent, runs] : runs_with_own_key) {
    if (runs.size() == undisturbed.size()) with_random_keys_.insert(parent);
  }
}

bool Expectation::Allows(const Path& path, const Group& group) const {
  const std::multiset<std::string>& values = ValuesAt(group, path);
  if (const auto chance = by_chance_.find(path); chance != by_chance_.end()) {
    return !chance->second || *chance->second == values.size();
  }
  if (usual_.fields.contains(path)) return values == ValuesAt(usual_, path);
  return std::ranges::any_of(with_random_keys_, [&](const Path& parent) { return StartsWith(path, parent); });
}

std::vector<std::string> Expectation::Departures(const Group& group) const {
  if (!stable_) return {};
  if (group.count != usual_.count) return {CountDeparture(group.count, usual_.count)};
  std::set<Path> paths;
  for (const Group* side : {&usual_, &group}) {
    for (const auto& [path, values] : side->fields) paths.insert(path);
  }
  std::vector<std::string> departures;
  for (const Path& path : paths) {
    if (Allows(path, group)) continue;
    const std::string found = ValuesText(group.fields, path, group.confidential);
    const std::string usual = ValuesText(usual_.fields, path, group.confidential);
    if (found.empty()) {
      departures.push_back(fmt::format("lacks {}: {}", PathText(path), usual));
    } else if (usual.empty()) {
      departures.push_back(fmt::format("also has {}: {}", PathText(path), found));
    } else {
      departures.push_back(fmt::format("has {}: {}, and not {}", PathText(path), found, usual));
    }
  }
  return departures;
}

}  // namespace skiff::explore
