#include "controllers/runner/cache.h"

#include <algorithm>
#include <tuple>

#include "base/text.h"
#include "proto/core/v1/namespace.pb.h"

namespace skiff::controllers {

bool Cache::ByName::operator()(const Object* a, const Object* b) const {
  return std::tie(a->name, a->namespace_name, a->resource->stored_as) <
         std::tie(b->name, b->namespace_name, b->resource->stored_as);
}

bool Cache::PathOrder::operator()(const Path& a, const Path& b) const {
  if (a.namespace_name == b.namespace_name) return a.name < b.name;
  return PathOf(a.namespace_name, "") < PathOf(b.namespace_name, "");
}

size_t Cache::ByPath::operator()(const Path& path) const {
  return std::hash<std::string_view>()(path.namespace_name) * 31 + std::hash<std::string_view>()(path.name);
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
  const auto found = collection->second.by_path.find(Path(key.namespace_name(), key.name()));
  return found == collection->second.by_path.end() ? nullptr : *found;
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
  const auto& objects = collection->second.in_order;
  const bool in_all = namespace_name.empty();
  auto at = in_all ? objects.begin() : objects.lower_bound(Path(namespace_name, ""));
  for (; at != objects.end() && (in_all || (*at)->namespace_name == namespace_name); ++at) listed.push_back(at->get());
  return listed;
}

std::vector<const Object*> Cache::PodsOn(std::string_view node) const {
  const auto found = pods_by_node_.find(node);
  if (found == pods_by_node_.end()) return {};
  std::vector<const Object*> pods(found->second.begin(), found->second.end());
  std::ranges::sort(pods, ByName());
  return pods;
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
  Collection* collection = CollectionOf(event);
  if (collection == nullptr) return;
  if (event.type == client::EventType::kDeleted) {
    const api::MetaView meta(*event.object);
    Remove(*collection, {meta.namespace_name(), meta.name()});
  } else {
    Put(*collection, Object(*collection->resource, event.object));
  }
}

void Cache::Replace(std::span<const client::WatchEvent> objects, int64_t revision) {
  revision_ = revision;
  // If each were reported as it came, a pod would seem to have lost an owner that is later in the list.
  if (by_uid_.empty()) {
    by_uid_.reserve(objects.size());
    for (const client::WatchEvent& event : objects) {
      if (Collection* collection = CollectionOf(event))
        Insert(*collection, Object(*collection->resource, event.object));
    }
    return Replay();
  }
  boost::unordered_flat_set<const Object*> kept;
  for (const client::WatchEvent& event : objects) {
    if (Collection* collection = CollectionOf(event))
      kept.insert(&Put(*collection, Object(*collection->resource, event.object)));
  }
  for (auto& [stored_as, collection] : collections_) {
    for (const Object* object : List(*collection.resource, "")) {
      if (!kept.contains(object)) Remove(collection, object);
    }
  }
}

void Cache::Replay() const {
  for (const auto& [stored_as, collection] : collections_) {
    for (const std::unique_ptr<Object>& object : collection.in_order)
      listener_({.after = object.get(), .in_initial_list = true});
  }
}

// Null for a bookmark too.
Cache::Collection* Cache::CollectionOf(const client::WatchEvent& event) {
  const auto found = collections_.find(event.stored_as);
  return event.object && found != collections_.end() ? &found->second : nullptr;
}

const Object& Cache::Put(Collection& collection, Object object) {
  const auto found = collection.by_path.find(Path(&object));
  if (found != collection.by_path.end() && (*found)->uid == object.uid) {
    Object& held = **found;
    if (held.resource_version == object.resource_version) return held;
    const bool same_owners = held.owners == object.owners;
    if (!same_owners) Unlink(held);
    std::swap(held, object);
    if (!same_owners) Link(held);
    MovePod(held, NodeNameOf(object), NodeNameOf(held));
    listener_({.before = &object, .after = &held});
    return held;
  }
  if (found != collection.by_path.end()) Remove(collection, &object);
  const Object& added = Insert(collection, std::move(object));
  listener_({.after = &added});
  return added;
}

// A list comes in order, so the end is the place to try first.
const Object& Cache::Insert(Collection& collection, Object object) {
  Object& added = **collection.in_order.insert(collection.in_order.end(), std::make_unique<Object>(std::move(object)));
  collection.by_path.insert(&added);
  if (const auto [holder, is_new] = by_uid_.insert(&added); !is_new) {
    by_uid_.erase(holder);
    by_uid_.insert(&added);
  }
  Link(added);
  MovePod(added, "", NodeNameOf(added));
  return added;
}

void Cache::Remove(Collection& collection, const Path& path) {
  if (collection.by_path.erase(path) == 0) return;
  const std::unique_ptr<Object> removed = std::move(collection.in_order.extract(path).value());
  Unlink(*removed);
  MovePod(*removed, NodeNameOf(*removed), "");
  const auto by_uid = by_uid_.find(removed->uid);
  if (by_uid != by_uid_.end() && *by_uid == removed.get()) by_uid_.erase(by_uid);
  listener_({.before = removed.get()});
}

void Cache::Link(const Object& object) {
  for (const Owner& owner : object.owners) {
    auto found = dependents_.find(owner.uid);
    if (found == dependents_.end()) found = dependents_.emplace(owner.uid, Objects()).first;
    found->second.insert(found->second.end(), &object);
  }
}

void Cache::Unlink(const Object& object) {
  for (const Owner& owner : object.owners) {
    const auto found = dependents_.find(owner.uid);
    if (found == dependents_.end()) continue;
    found->second.erase(&object);
    if (found->second.empty()) dependents_.erase(found);
  }
}

void Cache::MovePod(const Object& pod, std::string_view from_node, std::string_view to_node) {
  if (from_node == to_node) return;
  if (!from_node.empty()) {
    const auto from = pods_by_node_.find(from_node);
    from->second.erase(&pod);
    if (from->second.empty()) pods_by_node_.erase(from);
  }
  if (!to_node.empty()) pods_by_node_[std::string(to_node)].insert(&pod);
}

}  // namespace skiff::controllers
