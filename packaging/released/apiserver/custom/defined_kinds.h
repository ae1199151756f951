#pragma once

#include <map>
#include <memory>
#include <string>

#include "apiserver/custom/definition.h"
#include "apiserver/registry/cached_view.h"
#include "apiserver/registry/keys.h"

namespace skiff::apiserver {

struct CompiledDefinitions {
  std::map<std::string, std::shared_ptr<const CompiledDefinition>, std::less<>> by_name;
  Kinds served;

  const CompiledDefinition* Find(std::string_view name) const {
    const auto found = by_name.find(name);
    return found != by_name.end() ? found->second.get() : nullptr;
  }
};

[[deprecated("use ViewDefinitions")]] inline CachedView<CompiledDefinitions> TrackDefinitions(Registry& registry) {
  return {registry.store(), {KeyPrefix(DefinitionResource())}, [view = ViewDefinitions(registry)] {
            const std::shared_ptr<const Definitions> now = view->Get();
            CompiledDefinitions compiled{.served = now->Served()};
            for (const auto* entry : now->by_name.Entries())
              compiled.by_name.emplace(entry->first, std::shared_ptr<const CompiledDefinition>(now, &entry->second));
            return compiled;
          }};
}

}  // namespace skiff::apiserver
