#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "api/type.h"

namespace skiff::api {

struct ResourceId {
  std::string group;
  std::string version;
  std::string name;  // The plural, such as "deployments".

  std::string ApiVersion() const { return group.empty() ? version : group + "/" + version; }
  std::string Qualified() const { return group.empty() ? name : name + "." + group; }
  bool operator==(const ResourceId&) const = default;
};

struct Subresource {
  std::string name;
  Type type;  // Of its bodies.
  std::vector<std::string> verbs;
};

// A table column of a custom resource.
struct PrinterColumn {
  std::string name;
  std::string type;
  std::string format;
  std::string description;
  int priority = 0;
  std::string json_path;
};

// One version of one collection, as discovery describes it.
struct Resource {
  ResourceId id;
  Type type;
  bool namespaced = true;
  std::string singular;
  std::string list_kind;
  std::vector<std::string> verbs;
  std::vector<std::string> short_names;
  std::vector<std::string> categories;
  std::vector<Subresource> subresources;
  std::vector<std::string> selectable_fields;  // Beyond metadata.name and metadata.namespace.
  std::vector<PrinterColumn> columns;
  // The qualified name of the collection that holds the objects, which versions and views share. Empty for a
  // resource that stores nothing, such as a review.
  std::string stored_as;

  const Subresource* FindSubresource(std::string_view name) const;
  bool has_status() const { return FindSubresource("status") != nullptr; }
};

// Within a group the preferred version comes first. Of resources that share objects, the first is the stored form.
const std::vector<Resource>& BuiltinResources();

// Fatal if no built-in resource has this message.
const Resource& ResourceOf(const Message& prototype);

template <typename T>
const Resource& ResourceOf() {
  static const Resource& resource = ResourceOf(T::default_instance());
  return resource;
}

}  // namespace skiff::api
