#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "api/json.h"
#include "api/type.h"

namespace skiff::api {

struct Schema;
using SchemaPtr = std::shared_ptr<const Schema>;

// The structure of a value: all that the codec, strategic patches and field ownership need to know of it.
// A node owns the nodes below it and never changes once it is shared.
//
// A message's schema comes from its descriptor and options. That of a custom resource (Type::custom_schema) is put
// together from its definition, and only field ownership reads it:
//
//   a string, number, boolean or int-or-string   Schema::Scalar()
//   no type, unknown fields preserved            Schema::Any()
//   an object                                    kObject, with Add() for each property and `atomic` for that map type.
//                                                `element` describes all other members: additionalProperties, or
//                                                Schema::Any() where unknown fields are preserved. While it is null,
//                                                an apply that names another member is refused.
//   an array                                     kList with its `element`. List type atomic, the default: `atomic`.
//                                                Set: nothing more. Map: `keys`, sorted by name.
//
// apiVersion, kind and metadata at the root are known without being listed, and ignored if they are. For the metadata
// of an embedded resource there is Schema::Metadata().
struct Schema {
  enum class Kind : uint8_t {
    kAny,     // Deduced from the value: each member of an object has its own owners, and a list is owned whole.
    kScalar,  // Any value, owned whole.
    kObject,  // A message, a map, or a custom object.
    kList,
    // The rest occur only in messages.
    kBool,
    kInt32,
    kInt64,
    kString,
    kBytes,
    kTime,
    kMicroTime,
    kQuantity,
    kIntOrString,
    kRawJson,
    kFieldSet,
    kBareList,  // A message whose JSON is that of its one member.
  };

  // When JSON shows a member: see proto/options.proto.
  enum class Shown : uint8_t { kIfNonzero, kIfSet, kAlways, kOrNull, kInline };

  struct Member {
    std::string name;  // In JSON.
    SchemaPtr schema;
    uint32_t number = 0;
    Shown shown = Shown::kIfSet;
    bool required = false;
    bool retains_keys = false;
    bool replaced_by_patch = false;

    // Whether a zero or empty value differs from none.
    bool has_presence() const { return shown == Shown::kIfSet || shown == Shown::kOrNull; }
  };

  // A member that tells a list's elements apart.
  struct Key {
    std::string name;
    Json fallback;  // Stands for it where it is left out, unless null.
  };

  static const SchemaPtr& Any();
  static const SchemaPtr& Scalar();
  static const SchemaPtr& Metadata();

  // A message's members must be added in the order of their numbers.
  void Add(Member member);
  void Add(std::string name, SchemaPtr schema) { Add({std::move(name), std::move(schema)}); }

  // The member that holds this JSON key: the one of that name, or an inline one that has it. Null if there is none.
  const Member* Holder(std::string_view name) const;
  // The member of this name, looking through inline ones.
  const Member* Find(std::string_view name) const;
  const Member* Numbered(uint32_t number) const;

  // In a message, whether the field occurs once for each element or entry.
  bool repeated() const { return element != nullptr; }

  Kind kind = Kind::kAny;
  bool atomic = false;  // An object or list that is owned whole.
  SchemaPtr element;    // A list's elements, or a map's values.
  std::vector<Key> keys;
  bool merged_by_patch = false;  // A list that a strategic patch merges: by `merge_key`, or else as a set.
  std::string merge_key;
  std::string message_name;  // Such as "skiff.core.v1.Pod".
  std::string core_kind;     // Set for a message that shows apiVersion v1 and this kind even within another object.
  std::vector<Member> members;

  // Kept by Add: each JSON key with the index of its holder, shortest first.
  std::vector<std::pair<std::string, uint32_t>> holders;
};

// Built on first use, and kept for good. Thread-safe.
const Schema& SchemaOf(const Message& prototype);

}  // namespace skiff::api
