#pragma once

#include <string>
#include <vector>

#include "api/codec.h"
#include "api/managed/managers.h"
#include "api/managed/ownership.h"
#include "api/object.h"
#include "api/patch/patch.h"
#include "api/testing/json_literal.h"

namespace skiff::api {

// One object and its managers, written to as the server would but for defaults. Each write takes a second.
class OwnedObject {
 public:
  explicit OwnedObject(Resource resource) : resource_(std::move(resource)) {}

  Result<> Apply(std::string manager, std::string_view yaml, bool force = false, std::string subresource = "") {
    Json configuration = Flow(yaml);
    configuration.as_object()["apiVersion"] = resource_.type.api_version;
    configuration.as_object()["kind"] = resource_.type.kind;
    bytes = SKIFF_TRY(ServerSideApply(resource_, bytes, configuration, Writer(manager, subresource), force, nullptr));
    return {};
  }

  void Patch(std::string manager, const Json& merge_patch, std::string subresource = "") {
    const std::string requested = FromJson(resource_.type, ApplyMergePatch(At(""), merge_patch)).value();
    meta::v1::ObjectMeta metadata = MetaView(requested).Decode();
    RecordUpdate(resource_, bytes, requested, Writer(manager, subresource), metadata);
    bytes = WithMetadata(requested, metadata);
  }

  Json At(std::string_view path) const {
    const Json object = ToJson(resource_.type, bytes);
    return Find(object, path) != nullptr ? *Find(object, path) : Json();
  }

  // For each entry, its manager and then its paths.
  std::vector<std::string> Owners() const {
    std::vector<std::string> owners;
    for (const ManagerEntry& entry : ManagersOf(bytes)) {
      owners.push_back(fmt::format("{} {}", entry.manager(), fmt::join(FieldsOf(entry).Paths(), " ")));
    }
    return owners;
  }

  std::string bytes;

 private:
  FieldManager Writer(std::string name, std::string subresource) {
    return {std::move(name), std::move(subresource), now_ += std::chrono::seconds(1)};
  }

  Resource resource_;
  Time now_;
};

}  // namespace skiff::api
