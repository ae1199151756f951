#include "controllers/runner/cache.h"

#include <algorithm>
#include <tuple>
#include <unordered_set>

#include "base/text.h"
#include "proto/core/v1/namespace.pb.h"

namespace skiff::controllers {

bool Cache::ByName::operator()(const Object* a, const Object* b) const {
  return std::tie(a->name, a->namespace_name, a->resource->stored_as) <
         std::tie(b->name, b->namespace_name, b->resource->stored_as);
}

Cache::Cache(Listener listener) : listener_(std::move(listener)) {
  for (const api::Resource& resource : api::BuiltinResources()) {
    if (!resource.stored_as.empty()) collections_.try_emplace(resource.stored_as, Collection{&resource});
    api_versions_[resource.id.Qualified()].insert(resource.id.ApiVersion());
  }
}

const Object* Cache::Find(const Key& key) const {
  const auto collection = collections_.find(key.resource->stored_as);
  if (collection == collections_.end()) return nullptr;
  const auto found = collection->second.objects.find(key.path);
  return found == collection->second.objects.end() ? nullptr : &found->second;
}

const Object* Cache::FindUid(std::string_view uid) const {
  const auto found = by_uid_.find(uid);
  return found == by_uid_.end() ? nullptr : *found;
}

const Cache::Objects& Cache::DependentsOf(std::string_view uid) const {
  static const Objects none;
  const auto found = dependents_.find(uid);
  return found == dependents_.end() ? none : found->second;
}

std::vector<const Object*> Cache::List(const api::Resource& resource, std::string_view namespace_name) const {
  std::vector<const Object*> listed;
  const auto collection = collections_.find(resource.stored_as);
  if (collection == collections_.end()) return listed;
  const std::string prefix = namespace_name.empty() ? "" : PathOf(namespace_name, "");
  const auto& objects = collection->second.objects;
  for (auto at = objects.lower_bound(prefix); at != objects.end() && at->first.starts_with(prefix); ++at) {
    listed.push_back(&at->second);
  }
  return listed;
}

std::vector<const Object*> Cache::ContentsOf(std::string_view namespace_name) const {
  std::vector<const Object*> contents;
  for (const auto& [stored_as, collection] : collections_) {
    for (const Object* object : List(*collection.resource, namespace_name)) {
      if (object->namespace_name == namespace_name) contents.push_back(object);
    }
  }
  return contents;
}

bool Cache::IsNamespaceTerminating(std::string_view namespace_name) const {
  const Object* found = Find(KeyFor<core::v1::Namespace>("", namespace_name));
  return found != nullptr && found->terminating;
}

const api::Resource* Cache::ResourceOfKind(std::string_view api_version, std::string_view kind) const {
  const size_t slash = api_version.find('/');
  const std::string_view group = api_version.substr(0, slash == std::string_view::npos ? 0 : slash);
  for (const api::Resource& resource : api::BuiltinResources()) {
    if (resource.id.group != group || !EqualIgnoringCase(resource.type.kind, kind)) continue;
    if (kind == resource.type.kind || kind == Lower(kind)) return &resource;
  }
  const auto found = kinds_.find({std::string(group), std::string(kind)});
  return found == kinds_.end() ? nullptr : &found->second;
}

const api::Resource* Cache::ResourceOfVersion(std::string_view api_version, std::string_view kind) const {
  const api::Resource* resource = ResourceOfKind(api_version, kind);
  if (resource == nullptr || resource->type.api_version == api_version) return resource;
  const auto versions = api_versions_.find(resource->id.Qualified());
  return versions != api_versions_.end() && versions->second.contains(api_version) ? resource : nullptr;
}

void Cache::Learn(std::span<const api::Resource> served) {
  for (const api::Resource& resource : served) api_versions_.erase(resource.id.Qualified());
  for (const api::Resource& resource : served) api_versions_[resource.id.Qualified()].insert(resource.id.ApiVersion());
  // Backwards, so that the first of the resources that share a collection has the last word.
  for (auto resource = served.rbegin(); resource != served.rend(); ++resource) {
    if (resource->stored_as.empty()) continue;
    Collection& collection = collections_[resource->stored_as];
    if (collection.resource != nullptr && !collection.custom) continue;
    collection.custom = *resource;
    collection.resource = &*collection.custom;
    kinds_[{resource->id.group, resource->type.kind}] = *resource;
    kinds_[{resource->id.group, Lower(resource->type.kind)}] = *resource;
  }
}

void Cache::Apply(const client::WatchEvent& event) {
  revision_ = std::max(revision_, event.revision);
  const auto found = collections_.find(event.stored_as);
  if (!event.object || found == collections_.end()) return;
  Collection& collection = found->second;
  if (event.type == client::EventType::kDeleted) {
    const api::MetaView meta(*event.object);
    Remove(collection, PathOf(meta.namespace_name(), meta.name()));
  } else {
    Put(collection, Object(*collection.resource, event.object));
  }
}

void Cache::Replace(std::span<const client::WatchEvent> objects, int64_t revision) {
  revision_ = revision;
  const bool was_empty = by_uid_.empty();
  std::unordered_set<const Object*> kept;
  for (const client::WatchEvent& event : objects) {
    const auto found = collections_.find(event.stored_as);
    if (!event.object || found == collections_.end()) continue;
    const Object& object = Put(found->second, Object(*found->second.resource, event.object));
    if (!was_empty) kept.insert(&object);
  }
  if (was_empty) return;
  for (auto& [stored_as, collection] : collections_) {
    for (auto next = collection.objects.begin(); next != collection.objects.end();) {
      const auto& [path, object] = *next++;
      if (!kept.contains(&object)) Remove(collection, path);
    }
  }
}

void Cache::Replay() const {
  for (const auto& [stored_as, collection] : collections_) {
    for (const auto& [path, object] : collection.objects) listener_({.after = &object});
  }
}

const Object& Cache::Put(Collection& collection, Object object) {
  std::string path = PathOf(object.namespace_name, object.name);
  const auto found = collection.objects.find(path);
  if (found != collection.objects.end() && found->second.uid == object.uid) {
    Object& held = found->second;
    if (held.resource_version == object.resource_version) return held;
    const bool same_owners = held.owners == object.owners;
    if (!same_owners) Unlink(held);
    std::swap(held, object);
    if (!same_owners) Link(held);
    listener_({.before = &object, .after = &held});
    return held;
  }
  if (found != collection.objects.end()) Remove(collection, path);
  const Object& added = collection.objects.emplace(std::move(path), std::move(object)).first->second;
  if (const auto [holder, is_new] = by_uid_.insert(&added); !is_new) by_uid_.insert(by_uid_.erase(holder), &added);
  Link(added);
  listener_({.after = &added});
  return added;
}

void Cache::Remove(Collection& collection, std::string_view path) {
  const auto found = collection.objects.find(path);
  if (found == collection.objects.end()) return;
  const auto node = collection.objects.extract(found);
  const Object& removed = node.mapped();
  Unlink(removed);
  const auto by_uid = by_uid_.find(removed.uid);
  if (by_uid != by_uid_.end() && *by_uid == &removed) by_uid_.erase(by_uid);
  listener_({.before = &removed});
}

void Cache::Link(const Object& object) {
  for (const Owner& owner : object.owners) dependents_[std::string(owner.uid)].insert(&object);
}

void Cache::Unlink(const Object& object) {
  for (const Owner& owner : object.owners) {
    const auto found = dependents_.find(owner.uid);
    if (found == dependents_.end()) continue;
    found->second.erase(&object);
    if (found->second.empty()) dependents_.erase(found);
  }
}

}  // namespace skiff::controllers
