#include "api/storage_class.h"

#include <optional>
#include <utility>

#include "api/object.h"

namespace skiff::api {

std::string DefaultStorageClassName(std::span<const Bytes> classes) {
  std::optional<std::pair<int64_t, std::string>> first;  // By the negated time of creation, and then by name.
  for (const Bytes& bytes : classes) {
    const meta::v1::ObjectMeta metadata = MetaView(*bytes).Decode();
    if (ValueOf(metadata.annotations(), kDefaultStorageClassAnnotation) != "true" &&
        ValueOf(metadata.annotations(), "storageclass.beta.kubernetes.io/is-default-class") != "true") {
      continue;
    }
    std::pair rank(-metadata.creation_timestamp().seconds(), metadata.name());
    if (!first || rank < *first) first = std::move(rank);
  }
  return first ? first->second : "";
}

}  // namespace skiff::api
