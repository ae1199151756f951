#pragma once

#include <string>
#include <string_view>

#include "api/json.h"
#include "api/schema.h"
#include "apiserver/registry/strategy.h"

namespace skiff::apiserver {

api::JsonObject GroupVersionKind(std::string_view api_version, std::string_view kind);

// The named schemas of one OpenAPI document, under Kubernetes' names. Each Add defines a schema with all that it
// refers to, and returns a reference to it.
class OpenApiDefinitions {
 public:
  enum class Version { kV2, kV3 };

  explicit OpenApiDefinitions(Version version) : version_(version) {}

  api::JsonObject AddKind(const Kind& kind);
  api::JsonObject AddList(const api::Resource& resource);
  api::JsonObject AddType(const api::Type& type);

  api::JsonObject Take() { return std::move(definitions_); }

 private:
  api::JsonObject AddMessage(const api::Schema& message);
  api::JsonObject DefineMessage(const api::Schema& message);
  void AddProperties(const api::Schema& message, api::JsonObject& properties, api::JsonArray& required);
  api::JsonObject Property(const api::Schema::Member& member, std::string_view description);
  api::JsonObject Value(const api::Schema& schema);
  api::JsonObject StringOr(std::string_view type) const;
  void MarkAsKind(const std::string& name, std::string_view api_version, std::string_view kind);
  api::JsonObject Reference(std::string_view name) const;

  Version version_;
  api::JsonObject definitions_;
};

}  // namespace skiff::apiserver
