#include "apiserver/custom/definition.h"

#include <algorithm>

#include "apiserver/custom/content.h"

namespace skiff::apiserver {

const api::Resource& DefinitionResource() {
  static const api::Resource& resource =
      *std::ranges::find(api::BuiltinResources(), kDefinitions, &api::Resource::stored_as);
  return resource;
}

bool IsProtectedGroup(std::string_view group) {
  return group == "k8s.io" || group == "kubernetes.io" || group.ends_with(".k8s.io") ||
         group.ends_with(".kubernetes.io");
}

StructuralSchema StructureOfVersion(const api::Json& version) {
  std::vector<Cause> causes;
  std::vector<std::string> warnings;
  return CompileStructure(JsonAt(version, "schema.openAPIV3Schema"), FieldPath(causes), warnings);
}

}  // namespace skiff::apiserver
