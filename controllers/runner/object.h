#pragma once

#include <compare>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "api/codec.h"
#include "api/object.h"
#include "api/resource.h"
#include "base/bytes.h"

namespace skiff::controllers {

// Names an object, which need not exist.
struct Key {
  const api::Resource* resource = nullptr;
  std::string path;  // "NAMESPACE/NAME", or "/NAME".

  std::string_view namespace_name() const;
  std::string_view name() const;
  // Such as "deployments/default/web".
  std::string Text() const;

  bool operator==(const Key&) const = default;
  bool operator<(const Key& other) const;
};

std::string PathOf(std::string_view namespace_name, std::string_view name);

template <typename T>
Key KeyFor(std::string_view namespace_name, std::string_view name) {
  return {&api::ResourceOf<T>(), PathOf(namespace_name, name)};
}

struct Owner {
  std::string_view api_version;
  std::string_view kind;
  std::string_view uid;
  bool controller = false;
  bool blocks_deletion = false;
  std::string_view name;

  bool operator==(const Owner&) const = default;
};

// In the order in which a pod goes through them.
enum class Phase : uint8_t { kPending, kUnknown, kRunning, kFinished };

// As much of a pod as it takes to count and rank it, so that no pod need be kept parsed.
struct PodFacts {
  int64_t ready_since = 0;  // In seconds since the epoch.
  int32_t deletion_cost = 0;
  int32_t restarts = 0;
  Phase phase = Phase::kPending;
  bool bound = false;
  bool ready = false;
  bool scripted = false;  // It has sim.skiff/ annotations.

  bool operator==(const PodFacts&) const = default;
};

// A stored object's bytes, shared with the store, and a digest of them. The views point into the bytes.
struct Object {
  Object(const api::Resource& of_resource, Bytes object_bytes);

  Key key() const { return {resource, PathOf(namespace_name, name)}; }
  api::MetaView meta() const { return api::MetaView(*bytes); }
  // Null if no owner is its controller.
  const Owner* controller() const;

  template <typename T>
  bool Is() const {
    return resource == &api::ResourceOf<T>();
  }

  // Without managedFields, which an update may leave out.
  template <typename T>
  T Decode() const {
    return api::Decode<T>(api::WithoutManagedFields(*bytes));
  }

  const api::Resource* resource;
  Bytes bytes;
  std::string_view namespace_name;
  std::string_view name;
  std::string_view uid;
  std::string_view resource_version;
  std::vector<Owner> owners;
  uint64_t labels = 0;  // A fingerprint.
  int64_t created = 0;  // In seconds since the epoch.
  bool terminating = false;
  bool orphans_dependents = false;  // It is terminating, and has the finalizer for this or the next.
  bool awaits_dependents = false;
  PodFacts pod;
};

// Neither finished nor on its way out.
inline bool IsActivePod(const Object& object) { return !object.terminating && object.pod.phase != Phase::kFinished; }

// The bytes of the spec, for a kind that has one.
std::string_view SpecBytes(const Object& object);

// Empty unless it is a pod that is bound.
std::string_view NodeNameOf(const Object& pod);

}  // namespace skiff::controllers
