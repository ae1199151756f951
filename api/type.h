#pragma once

#include <google/protobuf/message.h>

#include <memory>
#include <string>
#include <string_view>

namespace skiff::api {

using Message = google::protobuf::Message;

struct Schema;

// How to read an object's bytes. An object is stored and passed around as canonical protobuf bytes: equal objects
// have equal bytes, and field 1 is always the metadata.
struct Type {
  std::string api_version;  // Empty for a message that is no API object; its JSON then has no apiVersion or kind.
  std::string kind;
  const Message* prototype = nullptr;           // A meta.v1.Unstructured for a kind with no message of its own.
  std::shared_ptr<const Schema> custom_schema;  // The structure of such a kind, where it is known.

  bool unstructured() const;
  // Whether the message is of this built-in type.
  bool Describes(const Message& message) const;
};

// A message that is no API object gets a type without an api_version.
const Type& TypeOf(const Message& prototype);

template <typename T>
const Type& TypeOf() {
  static const Type& type = TypeOf(T::default_instance());
  return type;
}

// A built-in type, or else an unstructured one.
Type TypeNamed(std::string_view api_version, std::string_view kind);

}  // namespace skiff::api
