#include "api/type.h"

#include <functional>
#include <map>
#include <mutex>

#include "api/resource.h"
#include "proto/meta/v1/meta.pb.h"
#include "proto/meta/v1/protocol.pb.h"

namespace skiff::api {
namespace {

const Type* FindBuiltinType(const std::function<bool(const Type&)>& wanted) {
  static const auto* const protocol = new std::vector<Type>{
      {"v1", "Status", &meta::v1::Status::default_instance()},
      {"v1", "DeleteOptions", &meta::v1::DeleteOptions::default_instance()},
      {"meta.k8s.io/v1", "PartialObjectMetadata", &meta::v1::PartialObjectMetadata::default_instance()},
  };
  for (const Type& type : *protocol) {
    if (wanted(type)) return &type;
  }
  for (const Resource& resource : BuiltinResources()) {
    if (wanted(resource.type)) return &resource.type;
    for (const Subresource& subresource : resource.subresources) {
      if (wanted(subresource.type)) return &subresource.type;
    }
  }
  return nullptr;
}

}  // namespace

bool Type::unstructured() const { return prototype == &meta::v1::Unstructured::default_instance(); }

bool Type::Describes(const Message& message) const {
  const Message& own = *prototype;
  return !unstructured() && typeid(own) == typeid(message);
}

const Type& TypeOf(const Message& prototype) {
  if (const Type* builtin = FindBuiltinType([&](const Type& type) { return type.Describes(prototype); })) {
    return *builtin;
  }
  static std::mutex mutex;
  static auto* const others = new std::map<const google::protobuf::Descriptor*, Type>;
  const google::protobuf::Descriptor* descriptor = prototype.GetDescriptor();
  const Message* lasting = google::protobuf::MessageFactory::generated_factory()->GetPrototype(descriptor);
  const std::lock_guard lock(mutex);
  return others->try_emplace(descriptor, Type{"", std::string(descriptor->name()), lasting}).first->second;
}

Type TypeNamed(std::string_view api_version, std::string_view kind) {
  const Type* builtin =
      FindBuiltinType([&](const Type& type) { return type.kind == kind && type.api_version == api_version; });
  if (builtin != nullptr) return *builtin;
  return {std::string(api_version), std::string(kind), &meta::v1::Unstructured::default_instance()};
}

}  // namespace skiff::api
