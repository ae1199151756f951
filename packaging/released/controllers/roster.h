#pragma once

#include <vector>

#include "controllers/known_controllers.h"

namespace skiff::controllers {

// No alias, since a descriptor's `make` is not a plain pointer.
struct [[deprecated("use ControllerDescriptor")]] RosterEntry {
  std::string_view name;
  std::string component;
  std::unique_ptr<Controller> (*make)(const Context& context);
  bool housekeeping = false;
};

[[deprecated("use KnownControllers")]] inline std::span<const RosterEntry> Roster() {
  static const std::vector<RosterEntry> roster = [] {
    std::vector<RosterEntry> entries;
    for (const ControllerDescriptor& known : KnownControllers()) {
      if (const auto* make = known.make.target<decltype(RosterEntry::make)>())
        entries.push_back({known.name, known.component, *make, known.housekeeping});
    }
    return entries;
  }();
  return roster;
}

}  // namespace skiff::controllers
