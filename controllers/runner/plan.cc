#include "controllers/runner/plan.h"

#include <utility>

namespace skiff::controllers {
namespace {

Action ActionOn(client::Verb verb, const api::Resource& resource, std::string_view namespace_name,
                std::string_view name, std::string reason) {
  return {{.verb = verb,
           .resource = resource.id,
           .namespace_name = std::string(namespace_name),
           .name = std::string(name),
           .reason = std::move(reason)}};
}

Action ActionOn(client::Verb verb, const api::Message& object, std::string reason) {
  const meta::v1::ObjectMeta& metadata = api::MetadataOf(object);
  return ActionOn(verb, api::ResourceOf(object), metadata.namespace_(), metadata.name(), std::move(reason));
}

Action PatchMetadataList(const Object& object, std::string_view field, api::JsonArray items, std::string reason) {
  api::JsonObject metadata;
  metadata["resourceVersion"] = object.resource_version;
  metadata[field] = items.empty() ? api::Json(nullptr) : api::Json(std::move(items));
  Action action =
      ActionOn(client::Verb::kPatch, *object.resource, object.namespace_name, object.name, std::move(reason));
  action.request.format = client::BodyFormat::kMergePatch;
  action.request.body = fmt::format(R"({{"metadata":{}}})", api::JsonText(std::move(metadata)));
  return action;
}

}  // namespace

bool IsRace(const Error& error) {
  return error.reason == Reason::kConflict || error.reason == Reason::kNotFound ||
         error.reason == Reason::kAlreadyExists;
}

Action Create(const api::Message& object, std::string reason) {
  Action action = ActionOn(client::Verb::kCreate, object, std::move(reason));
  action.request.name.clear();
  action.request.body = object.SerializeAsString();
  return action;
}

Action Update(const api::Message& object, std::string reason, std::string subresource) {
  Action action = ActionOn(client::Verb::kUpdate, object, std::move(reason));
  action.request.subresource = std::move(subresource);
  action.request.body = object.SerializeAsString();
  return action;
}

Action Delete(const Object& object, std::string reason) {
  Action action =
      ActionOn(client::Verb::kDelete, *object.resource, object.namespace_name, object.name, std::move(reason));
  action.request.delete_options.mutable_preconditions()->set_uid(std::string(object.uid));
  return action;
}

Action DeleteUnlessChanged(const Object& object, std::string reason) {
  Action action = Delete(object, std::move(reason));
  action.request.delete_options.mutable_preconditions()->set_resource_version(std::string(object.resource_version));
  return action;
}

Action Delete(const api::Message& object, std::string reason) {
  Action action = ActionOn(client::Verb::kDelete, object, std::move(reason));
  if (const std::string& uid = api::MetadataOf(object).uid(); !uid.empty())
    action.request.delete_options.mutable_preconditions()->set_uid(uid);
  return action;
}

Action SetOwners(const Object& object, const std::vector<meta::v1::OwnerReference>& owners, std::string reason) {
  const api::Type type{.prototype = &meta::v1::OwnerReference::default_instance()};
  api::JsonArray items;
  for (const meta::v1::OwnerReference& owner : owners) items.push_back(api::ToJson(type, api::Encode(owner)));
  return PatchMetadataList(object, "ownerReferences", std::move(items), std::move(reason));
}

Action RemoveOwner(const Object& object, std::string_view uid, std::string reason) {
  std::vector<meta::v1::OwnerReference> owners = OwnersOf(object);
  std::erase_if(owners, [&](const meta::v1::OwnerReference& owner) { return owner.uid() == uid; });
  return SetOwners(object, owners, std::move(reason));
}

Action RemoveFinalizer(const Object& object, std::string_view finalizer, std::string reason) {
  const meta::v1::ObjectMeta metadata = object.meta().Decode();
  api::JsonArray items;
  for (const std::string& held : metadata.finalizers()) {
    if (held != finalizer) items.emplace_back(held);
  }
  return PatchMetadataList(object, "finalizers", std::move(items), std::move(reason));
}

meta::v1::OwnerReference ControlledBy(const api::Message& owner) {
  const api::Type& type = api::ResourceOf(owner).type;
  meta::v1::OwnerReference reference;
  reference.set_api_version(type.api_version);
  reference.set_kind(type.kind);
  reference.set_name(api::MetadataOf(owner).name());
  reference.set_uid(api::MetadataOf(owner).uid());
  reference.set_controller(true);
  reference.set_block_owner_deletion(true);
  return reference;
}

std::vector<meta::v1::OwnerReference> OwnersOf(const Object& object) {
  const meta::v1::ObjectMeta metadata = object.meta().Decode();
  return {metadata.owner_references().begin(), metadata.owner_references().end()};
}

std::string Count(int64_t number, std::string_view noun) {
  return fmt::format("{} {}{}", number, noun, number == 1 ? "" : "s");
}

}  // namespace skiff::controllers
