#pragma once

#include <string>
#include <string_view>

#include "api/resource.h"
#include "base/bytes.h"
#include "base/text.h"
#include "storage/store.h"

// Where objects lie in the store: "deployments.apps/NAMESPACE/NAME", or "nodes/NAME". Part of the storage format.
namespace skiff::apiserver {

// Where servers that share a store keep their credentials. Restoring other data leaves this key alone.
inline constexpr char kSharedCredentialsKey[] = "secrets/kube-system/skiff-credentials";

inline std::string KeyPrefix(const api::Resource& resource, std::string_view namespace_name = "") {
  std::string prefix = resource.stored_as + '/';
  if (resource.namespaced && !namespace_name.empty()) prefix.append(namespace_name) += '/';
  return prefix;
}

inline std::string KeyOf(const api::Resource& resource, std::string_view namespace_name, std::string_view name) {
  return KeyPrefix(resource, namespace_name).append(name);
}

// The stored_as of the resource that a key belongs to.
inline std::string_view CollectionOf(std::string_view key) { return Cut(key, '/').first; }

// Shares the record's own bytes.
inline Bytes ObjectIn(const storage::RecordPtr& record) { return record ? Bytes(record, &record->value) : nullptr; }

}  // namespace skiff::apiserver
