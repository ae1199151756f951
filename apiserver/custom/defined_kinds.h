#pragma once

#include <memory>

#include "apiserver/registry/incremental_view.h"
#include "apiserver/registry/registry.h"
#include "base/persistent_map.h"

namespace skiff::apiserver {

// One stored definition, compiled.
struct CompiledDefinition {
  storage::Revision revision = 0;
  bool terminating = false;
  bool names_accepted = false;
  Kinds served;    // The preferred version first.
  KindPtr stored;  // The storage version, served or not. Null until the definition is established.
};

struct Definitions {
  PersistentMap<CompiledDefinition> by_name;
  PersistentMap<PersistentMap<bool>> awaiting_names;  // Those whose names are not all accepted, by group and name.

  // By group, and then with the preferred version first.
  Kinds Served() const;
};
using DefinitionsView = IncrementalView<Definitions>;

// The definitions as they are now. Only those that have changed are compiled again.
std::shared_ptr<DefinitionsView> ViewDefinitions(Registry& registry);

// Has the registry serve what the stored definitions define. Returns those definitions.
std::shared_ptr<DefinitionsView> InstallDefinedKinds(Registry& registry);

}  // namespace skiff::apiserver
