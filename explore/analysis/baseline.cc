#include "explore/analysis/baseline.h"

#include <fmt/ranges.h>

#include <algorithm>

namespace skiff::explore {
namespace {

int DeletionsOf(const ObjectKey& key, const Recording& run, const Names& names) {
  return static_cast<int>(std::ranges::count_if(run.changes, [&](const Change& change) {
    return !change.after.bytes && names.Mask(change.key, run.aliases) == key;
  }));
}

}  // namespace

Result<Baseline> Baseline::Learn(std::vector<Recording> undisturbed) {
  constexpr std::chrono::milliseconds kAftermath(200);  // Of the last change, in which a write is still a reaction.
  Baseline baseline(std::move(undisturbed));
  std::set<ObjectKey> written;
  for (const Recording& run : baseline.runs_) {
    written.merge(baseline.WrittenIn(run));
    for (const auto& [key, time] : run.last_attempts) {
      if (time > run.LastChange() + kAftermath) baseline.routine_.insert(baseline.names_.Mask(key, run.aliases));
    }
  }
  baseline.expected_ = baseline.Expect(written);

  std::vector<std::string> unstable;
  for (const auto& [key, expectation] : baseline.expected_) {
    if (expectation.stable()) continue;
    std::vector<size_t> counts;
    for (const Recording& run : baseline.runs_) counts.push_back(baseline.GroupsIn(run, {key})[key].count);
    unstable.push_back(fmt::format("{} (how many: {})", key.Text(), fmt::join(counts, ", ")));
  }
  if (unstable.empty()) return baseline;
  return Fail(Reason::kInvalid, "undisturbed runs end with different objects, so there is nothing to compare with:\n{}",
              fmt::join(unstable, "\n"));
}

std::set<ObjectKey> Baseline::WrittenIn(const Recording& run) const {
  std::set<ObjectKey> keys;
  for (const Change& change : run.changes) {
    if (change.author != Author::kCluster) keys.insert(names_.Mask(change.key, run.aliases));
  }
  return keys;
}

std::map<ObjectKey, Group> Baseline::GroupsIn(const Recording& run, const std::set<ObjectKey>& keys) const {
  std::map<ObjectKey, Group> groups;
  if (keys.empty()) return groups;
  const Aliases aliases = names_.AliasesIn(run);
  for (const auto& [key, object] : run.objects) {
    const ObjectKey masked = names_.Mask(key, run.aliases);
    if (!keys.contains(masked)) continue;
    Group& group = groups[masked];
    ++group.count;
    group.confidential = object.confidential;
    AddFields(key.resource, object, aliases, group.fields);
  }
  return groups;
}

std::map<ObjectKey, Expectation> Baseline::Expect(const std::set<ObjectKey>& keys) const {
  std::map<ObjectKey, std::vector<Group>> by_run;
  for (const Recording& run : runs_) {
    std::map<ObjectKey, Group> groups = GroupsIn(run, keys);
    for (const ObjectKey& key : keys) by_run[key].push_back(std::move(groups[key]));
  }
  return {by_run.begin(), by_run.end()};
}

std::vector<Difference> Baseline::Compare(const Recording& run) const {
  std::set<ObjectKey> keys = WrittenIn(run);
  std::erase_if(keys, [&](const ObjectKey& key) { return expected_.contains(key); });
  const std::map<ObjectKey, Expectation> newly_written = Expect(keys);
  for (const auto& [key, expectation] : expected_) keys.insert(key);

  std::map<ObjectKey, Group> groups = GroupsIn(run, keys);
  std::vector<Difference> differences;
  for (const ObjectKey& key : keys) {
    const Expectation& expectation = (expected_.contains(key) ? expected_ : newly_written).at(key);
    for (std::string& what : expectation.Departures(groups[key])) differences.push_back({key, std::move(what)});
  }
  return differences;
}

std::vector<Difference> Baseline::Replaced(const Recording& run) const {
  const std::set<ObjectKey> written = WrittenIn(run);
  std::vector<Difference> differences;
  for (const auto& [key, object] : run.objects) {
    const ObjectKey masked = names_.Mask(key, run.aliases);
    if (masked.name != key.name || !(written.contains(masked) || expected_.contains(masked))) continue;
    int usual = 0;
    for (const Recording& undisturbed : runs_) usual = std::max(usual, DeletionsOf(masked, undisturbed, names_));
    if (const int deletions = DeletionsOf(masked, run, names_); deletions > usual) {
      differences.push_back({masked, fmt::format("is there, but was deleted and made anew {} time{}, and not {}",
                                                 deletions, deletions == 1 ? "" : "s", usual)});
    }
  }
  return differences;
}

}  // namespace skiff::explore
