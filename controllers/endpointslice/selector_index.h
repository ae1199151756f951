#pragma once

#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "api/object.h"

namespace skiff::controllers {

// Matches the Services and pods of one namespace, by name, without a walk through either.
class SelectorIndex {
 public:
  // Each removal takes what its addition was given. A selector must not be empty.
  void AddService(std::string_view name, const api::StringMap& selector);
  void RemoveService(std::string_view name, const api::StringMap& selector);
  void AddPod(std::string_view name, const api::StringMap& labels);
  void RemovePod(std::string_view name, const api::StringMap& labels);

  // One look-up for each set of keys that selectors use, of which there are few.
  std::vector<std::string> ServicesSelecting(const api::StringMap& labels) const;
  // In order. It walks only the pods that have the selector's rarest label.
  std::vector<std::string> PodsSelectedBy(const api::StringMap& selector) const;

  bool empty() const { return services_.empty() && pods_.empty(); }

 private:
  using Strings = std::vector<std::string>;
  using Names = std::set<std::string>;

  std::map<Strings, std::map<Strings, Names>> services_;       // By the selector's keys, and then its values.
  std::map<std::pair<std::string, std::string>, Names> pods_;  // By each label.
};

}  // namespace skiff::controllers
