#pragma once

#include <absl/container/btree_set.h>

#include <boost/unordered/unordered_flat_set.hpp>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include "client/request.h"
#include "controllers/runner/object.h"

namespace skiff::controllers {

// One object's change. An object that is replaced by another of the same name is a removal and then an addition.
struct Delta {
  const Object* before = nullptr;  // Null for an addition.
  const Object* after = nullptr;   // Null for a removal.
  // Every object is being reported, kind by kind in the order of their names: a node before the pods that it has.
  bool in_initial_list = false;

  const Object& object() const { return after != nullptr ? *after : *before; }
};

// Every object in the cluster, as of one revision. An object keeps its address for as long as it exists. Whatever
// can be iterated is ordered by name, so decisions made from the cache are repeatable.
class Cache {
 public:
  struct ByName {
    bool operator()(const Object* a, const Object* b) const;
  };
  using Objects = std::set<const Object*, ByName>;
  // Called once the cache shows the change.
  using Listener = std::function<void(const Delta&)>;

  explicit Cache(Listener listener = [](const Delta&) {});

  int64_t revision() const { return revision_; }

  // Null if there is none.
  const Object* Find(const Key& key) const;
  const Object* FindUid(std::string_view uid) const;
  // Null unless the object's controller exists and is a T in its namespace.
  template <typename T>
  const Object* ControllerOf(const Object& object) const {
    const Object* owner = object.controller() ? FindUid(object.controller()->uid) : nullptr;
    return owner && owner->Is<T>() && owner->namespace_name == object.namespace_name ? owner : nullptr;
  }

  // In one namespace, or in all.
  template <typename T>
  std::vector<const Object*> List(std::string_view namespace_name = "") const {
    return List(api::ResourceOf<T>(), namespace_name);
  }
  std::vector<const Object*> List(const api::Resource& resource, std::string_view namespace_name) const;
  // The objects that name this UID as an owner.
  const Objects& DependentsOf(std::string_view uid) const;
  // Those that are bound to it, whether it exists or not.
  std::vector<const Object*> PodsOn(std::string_view node) const;
  // Of every kind.
  std::vector<const Object*> ContentsOf(std::string_view namespace_name) const;
  bool IsNamespaceTerminating(std::string_view namespace_name) const;

  // A resource that has, or once had, objects of this kind, in any version of the group. As in Kubernetes, the kind
  // may be all in lower case. Null if there is none.
  const api::Resource* ResourceOfKind(std::string_view api_version, std::string_view kind) const;
  // The same, but only if this very version is served, or was when the kind last was.
  const api::Resource* ResourceOfVersion(std::string_view api_version, std::string_view kind) const;
  bool Knows(std::string_view stored_as) const { return collections_.contains(stored_as); }

  // Learns the resources that are served now.
  void Learn(std::span<const api::Resource> served);
  // Passes over objects of a collection that it does not know.
  void Apply(const client::WatchEvent& event);
  // Comes to hold exactly these objects, and reports the difference. If it was empty, it takes in all of them first.
  void Replace(std::span<const client::WatchEvent> objects, int64_t revision);
  // Reports every object as an addition.
  void Replay() const;

 private:
  // A Key's path, in two parts. No index keeps a copy of it, since there may be millions.
  struct Path {
    Path(std::string_view in_namespace, std::string_view of_name) : namespace_name(in_namespace), name(of_name) {}
    Path(const Object* object) : Path(object->namespace_name, object->name) {}
    Path(const std::unique_ptr<Object>& object) : Path(object.get()) {}
    bool operator==(const Path&) const = default;

    std::string_view namespace_name;
    std::string_view name;
  };

  // As the store orders its keys.
  struct PathOrder {
    using is_transparent = void;
    bool operator()(const Path& a, const Path& b) const;
  };

  // Hashes and compares paths, and objects by theirs.
  struct ByPath {
    using is_transparent = void;
    size_t operator()(const Path& path) const;
    bool operator()(const Path& a, const Path& b) const { return a == b; }
  };

  struct Collection {
    const api::Resource* resource = nullptr;
    std::optional<api::Resource> custom;  // What `resource` points to, unless it is built in.
    absl::btree_set<std::unique_ptr<Object>, PathOrder> in_order;
    boost::unordered_flat_set<Object*, ByPath, ByPath> by_path;
  };

  // Hashes and compares UIDs, and objects by theirs.
  struct ByUid {
    using is_transparent = void;
    static std::string_view UidOf(std::string_view uid) { return uid; }
    static std::string_view UidOf(const Object* object) { return object->uid; }
    size_t operator()(const auto& key) const { return std::hash<std::string_view>()(UidOf(key)); }
    bool operator()(const auto& a, const auto& b) const { return UidOf(a) == UidOf(b); }
  };

  Collection* CollectionOf(const client::WatchEvent& event);
  const Object& Put(Collection& collection, Object object);
  const Object& Insert(Collection& collection, Object object);
  void Remove(Collection& collection, const Path& path);
  void Link(const Object& object);
  void Unlink(const Object& object);
  void MovePod(const Object& pod, std::string_view from_node, std::string_view to_node);

  Listener listener_;
  int64_t revision_ = 0;
  std::map<std::string, Collection, std::less<>> collections_;          // By stored_as.
  std::map<std::pair<std::string, std::string>, api::Resource> kinds_;  // By group and kind.
  boost::unordered_flat_set<const Object*, ByUid, ByUid> by_uid_;
  std::unordered_map<std::string, Objects, ByUid, ByUid> dependents_;
  std::map<std::string, absl::btree_set<const Object*>, std::less<>> pods_by_node_;
  std::map<std::string, std::set<std::string, std::less<>>> api_versions_;  // That are served, by qualified resource.
};

}  // namespace skiff::controllers
