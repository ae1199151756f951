#include "api/resource.h"

#include "base/error.h"

namespace skiff::api {

const Subresource* Resource::FindSubresource(std::string_view name) const {
  for (const Subresource& subresource : subresources) {
    if (subresource.name == name) return &subresource;
  }
  return nullptr;
}

const Resource& ResourceOf(const Message& prototype) {
  for (const Resource& resource : BuiltinResources()) {
    if (resource.type.Describes(prototype)) return resource;
  }
  Fatal(fmt::format("{} is not a resource", prototype.GetTypeName()));
}

}  // namespace skiff::api
