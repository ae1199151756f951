#include "api/type.h"

#include <deque>
#include <mutex>
#include <utility>

#include "api/resource.h"
#include "base/text.h"
#include "proto/meta/v1/meta.pb.h"
#include "proto/meta/v1/protocol.pb.h"

namespace skiff::api {
namespace {

std::string ApiVersionOfPackage(std::string_view package, std::string_view kind) {
  const std::vector<std::string_view> parts = Split(package, '.');  // skiff, group, version
  if (parts.size() != 3) return "";
  const std::string_view group = parts[1];
  if (group == "core" || (group == "meta" && !kind.starts_with("PartialObject"))) return std::string(parts[2]);
  constexpr std::string_view kBareGroups[] = {"apps", "autoscaling", "batch", "policy"};
  const std::string_view suffix = Contains(kBareGroups, group) ? ""
                                  : group == "rbac"            ? ".authorization.k8s.io"
                                                               : ".k8s.io";
  return fmt::format("{}{}/{}", group, suffix, parts[2]);
}

}  // namespace

bool Type::unstructured() const { return prototype == &meta::v1::Unstructured::default_instance(); }

const Type& TypeOf(const Message& prototype) {
  static std::mutex mutex;
  static auto* const known = new std::deque<Type>;
  const std::lock_guard lock(mutex);
  for (const Type& type : *known) {
    if (typeid(*type.prototype) == typeid(prototype)) return type;
  }
  const std::string name = prototype.GetTypeName();
  const size_t dot = name.rfind('.');
  std::string kind = name.substr(dot + 1);
  std::string api_version = ApiVersionOfPackage(name.substr(0, dot), kind);
  const Message* lasting =
      google::protobuf::MessageFactory::generated_factory()->GetPrototype(prototype.GetDescriptor());
  return known->emplace_back(Type{std::move(api_version), std::move(kind), lasting});
}

Type TypeNamed(std::string_view api_version, std::string_view kind) {
  const auto named = [&](const Type& type) { return type.kind == kind && type.api_version == api_version; };
  for (const Resource& resource : BuiltinResources()) {
    if (named(resource.type)) return resource.type;
    for (const Subresource& subresource : resource.subresources) {
      if (named(subresource.type)) return subresource.type;
    }
  }
  if (named(TypeOf<meta::v1::Status>())) return TypeOf<meta::v1::Status>();
  return {std::string(api_version), std::string(kind), &meta::v1::Unstructured::default_instance()};
}

}  // namespace skiff::api
