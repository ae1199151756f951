#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "explore/analysis/masks.h"

namespace skiff::explore {

// The objects that have one masked name at the end of one run.
struct Group {
  size_t count = 0;
  Fields fields;
  bool confidential = false;
};

// What undisturbed runs agree on about such a group.
class Expectation {
 public:
  explicit Expectation(const std::vector<Group>& undisturbed);

  // False if the runs end with different numbers of these objects. Nothing is then expected.
  bool stable() const { return stable_; }
  // How a group departs from it, each as the end of a sentence that begins with the group's name.
  std::vector<std::string> Departures(const Group& group) const;

 private:
  void LearnRandomKeys(const std::vector<Group>& undisturbed);
  bool Allows(const Path& path, const Group& group) const;

  Group usual_;
  bool stable_;
  // Fields whose values differ by chance, and how many values they have, unless that differs too.
  std::map<Path, std::optional<size_t>> by_chance_;
  // Maps and lists in which every run has keys of its own.
  std::set<Path> with_random_keys_;
};

}  // namespace skiff::explore
