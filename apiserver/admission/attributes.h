#pragma once

#include <optional>
#include <string_view>

#include "api/codec.h"
#include "api/object.h"
#include "api/status.h"
#include "apiserver/registry/registry.h"

// What many plugins ask of a change.
namespace skiff::apiserver {

// The object that the change would create. Null for an update, a removal, or an object of another kind.
template <typename T>
T* CreatedAs(const Change& change) {
  return change.old == nullptr ? WrittenAs<T>(change) : nullptr;
}

inline bool IsWriteTo(const Change& change, std::string_view subresource) {
  return change.call.request.subresource == subresource;
}

// Names the object, by its generateName if it has no name yet.
inline Error Forbid(const Change& change, std::string_view why) {
  const meta::v1::ObjectMeta& metadata = api::MetadataOf(change.object != nullptr ? *change.object : *change.old);
  return api::Forbidden(change.resource.id, metadata.name().empty() ? metadata.generate_name() : metadata.name(), why);
}

// An object that the changed one refers to, in its namespace or cluster-wide. Nothing if there is none, even on another
// server that shares the store.
template <typename T>
Result<std::optional<T>> FindReferenced(const Change& change, std::string_view name) {
  const auto read = [&] {
    return change.registry.Read(api::ResourceOf<T>(), change.call.request.namespace_name, name);
  };
  Bytes stored = read();
  if (!stored) {
    SKIFF_TRY(change.registry.store().CatchUp());
    stored = read();
  }
  return stored ? std::optional<T>(api::Decode<T>(*stored)) : std::optional<T>();
}

}  // namespace skiff::apiserver
