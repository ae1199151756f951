#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "explore/analysis/recording.h"

namespace skiff::explore {

// How to know an object again in another run, where the server or a program has made up its name.
class Names {
 public:
  Names() = default;
  // A name that differs among these runs is known by its prefix from now on.
  explicit Names(const std::vector<Recording>& undisturbed);

  // Such as "pods/default/web-*".
  ObjectKey Mask(const ObjectKey& key, const Aliases& aliases) const;
  // The run's aliases, and one for each of its names that is known by a prefix.
  Aliases AliasesIn(const Recording& run) const;

 private:
  struct OfResource {
    std::set<std::string> fixed;
    std::set<std::string, LongestFirst> prefixes;
  };

  static OfResource Learn(const std::vector<std::set<std::string>>& names_by_run);
  std::string MaskName(const std::string& resource, const std::string& name, const Aliases& aliases) const;

  std::map<std::string, OfResource> resources_;
};

}  // namespace skiff::explore
