#pragma once

#include <map>
#include <memory>
#include <string>

#include "apiserver/registry/cached_view.h"
#include "apiserver/registry/registry.h"

namespace skiff::apiserver {

// One stored definition, compiled.
struct CompiledDefinition {
  storage::Revision revision = 0;
  bool terminating = false;
  bool names_accepted = false;
  Kinds served;
  KindPtr stored;  // The storage version, served or not. Null until the definition is established.
};

struct CompiledDefinitions {
  std::map<std::string, std::shared_ptr<const CompiledDefinition>, std::less<>> by_name;
  Kinds served;  // By group, and then with the preferred version first.

  // Null if there is none.
  const CompiledDefinition* Find(std::string_view name) const;
};

// The definitions as they are now. Only those that have changed are compiled again.
CachedView<CompiledDefinitions> TrackDefinitions(Registry& registry);

// Has the registry serve what the stored definitions define. Returns those definitions.
std::shared_ptr<CachedView<CompiledDefinitions>> InstallDefinedKinds(Registry& registry);

}  // namespace skiff::apiserver
