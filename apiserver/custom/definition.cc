#include "apiserver/custom/definition.h"

#include <re2/re2.h>

#include <algorithm>
#include <tuple>

#include "apiserver/custom/content.h"

namespace skiff::apiserver {
namespace {

// The lower, the more it is preferred.
std::tuple<int, int64_t, int64_t, std::string_view> VersionRank(std::string_view name) {
  static const LazyRE2 kVersion = {R"(v(\d+)(?:(alpha|beta)(\d+))?)"};
  int64_t major = 0;
  std::string stage;
  std::string minor;
  if (!RE2::FullMatch(name, *kVersion, &major, &stage, &minor)) return {3, 0, 0, name};
  return {stage.empty() ? 0 : stage == "beta" ? 1 : 2, -major, -ParseInteger(minor).value_or(0), name};
}

}  // namespace

const api::Resource& DefinitionResource() {
  static const api::Resource& resource =
      *std::ranges::find(api::BuiltinResources(), kDefinitions, &api::Resource::stored_as);
  return resource;
}

bool IsProtectedGroup(std::string_view group) {
  return group == "k8s.io" || group == "kubernetes.io" || group.ends_with(".k8s.io") ||
         group.ends_with(".kubernetes.io");
}

bool HasTrueCondition(const api::Json& content, std::string_view type) {
  return std::ranges::any_of(api::ArrayAt(content, "status.conditions"), [&](const api::Json& condition) {
    return api::TextAt(condition, "type") == type && api::TextAt(condition, "status") == "True";
  });
}

StructuralSchema StructureOfVersion(const api::Json& version) {
  std::vector<Cause> causes;
  std::vector<std::string> warnings;
  return CompileStructure(JsonAt(version, "schema.openAPIV3Schema"), FieldPath(causes), warnings);
}

bool VersionPrecedes(std::string_view a, std::string_view b) { return VersionRank(a) < VersionRank(b); }

}  // namespace skiff::apiserver
