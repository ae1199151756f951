#include "apiserver/webhooks/admission_review.h"

#include <memory>
#include <string>
#include <utility>

#include "api/codec.h"
#include "api/object.h"
#include "apiserver/verbs/scale.h"

namespace skiff::apiserver {
namespace {

api::JsonObject ReviewedKind(const api::Type& type) {
  const size_t slash = type.api_version.find('/');
  return {{"group", slash == std::string::npos ? "" : type.api_version.substr(0, slash)},
          {"version", type.api_version.substr(slash + 1)},
          {"kind", type.kind}};
}

api::JsonObject ReviewedResource(const api::ResourceId& id) {
  return {{"group", id.group}, {"version", id.version}, {"resource", id.name}};
}

api::JsonObject ReviewedUser(const client::Identity& user) {
  api::JsonObject info{{"username", user.name}};
  if (!user.uid.empty()) info["uid"] = user.uid;
  if (!user.groups.empty()) info["groups"] = api::JsonArray(user.groups.begin(), user.groups.end());
  api::JsonObject extra;
  for (const auto& [key, value] : user.extra) {
    extra.emplace(key, api::JsonArray()).first->value().get_array().emplace_back(value);
  }
  if (!extra.empty()) info["extra"] = std::move(extra);
  return info;
}

// A patch is shown as the creation or update that it comes to.
api::JsonObject ReviewedOptions(const Change& change) {
  const client::Request& request = change.call.request;
  api::JsonObject options;
  if (change.object == nullptr) {
    options = api::ToJson(api::TypeOf<meta::v1::DeleteOptions>(), api::Encode(request.delete_options)).get_object();
  } else {
    options["kind"] = AdmissionOperation(change) == "CREATE" ? "CreateOptions" : "UpdateOptions";
    if (!request.field_manager.empty()) options["fieldManager"] = request.field_manager;
    if (request.field_validation == client::FieldValidation::kStrict) options["fieldValidation"] = "Strict";
    if (request.field_validation == client::FieldValidation::kIgnore) options["fieldValidation"] = "Ignore";
  }
  options["apiVersion"] = "meta.k8s.io/v1";
  if (request.dry_run) options["dryRun"].emplace_array().emplace_back("All");
  return options;
}

Result<api::Json> ReviewedScale(const Kind& kind, const api::Message& object) {
  return api::ToJson(api::TypeOf<autoscaling::v1::Scale>(), SKIFF_TRY(ScaleViewOf(kind, object)));
}

Strategy::SubresourceTraits SubresourceTraitsOf(const Change& change) {
  const std::string& name = change.call.request.subresource;
  const KindPtr kind = name.empty() ? nullptr : change.registry.catalog().Find(change.resource.id);
  return kind ? kind->subresource_traits(name) : Strategy::SubresourceTraits();
}

Result<std::string> BetweenKinds(std::string object, const Kind& from, const Kind& to) {
  if (&from == &to) return object;
  std::string stored = SKIFF_TRY(from.strategy->ToStored(std::move(object)));
  return *SKIFF_TRY(to.strategy->FromStored(Share(std::move(stored))));
}

}  // namespace

std::string_view AdmissionOperation(const Change& change) {
  if (change.object == nullptr) return "DELETE";
  return change.old == nullptr || SubresourceTraitsOf(change).creates ? "CREATE" : "UPDATE";
}

std::string_view AdmissionSubresource(const Change& change) {
  if (SubresourceTraitsOf(change).admitted_as_update) return "";
  return change.call.request.subresource;
}

bool IsAdmittedAsOtherKind(const Change& change) {
  return change.call.request.subresource == "scale" || SubresourceTraitsOf(change).creates;
}

const api::Type& VersionedAttributes::TypeIn(const Kind& kind) const {
  const std::string& name = change_.call.request.subresource;
  const api::Subresource* view = IsAdmittedAsOtherKind(change_) ? kind.resource.FindSubresource(name) : nullptr;
  return view != nullptr ? view->type : kind.resource.type;
}

Result<api::Json> VersionedAttributes::Show(const api::Message* object) const {
  if (object == nullptr) return api::Json();
  const std::string& subresource = change_.call.request.subresource;
  if (subresource == "scale") return ReviewedScale(*own_, *object);
  if (own_->subresource_traits(subresource).creates) return own_->strategy->ReadCreated(*object);
  const std::string bytes = SKIFF_TRY(BetweenKinds(api::Encode(*object), *own_, *shown_));
  return api::ToJson(shown_->resource.type, bytes);
}

Result<api::JsonObject> VersionedAttributes::Request() const {
  const client::Request& asked = change_.call.request;
  const std::string_view operation = AdmissionOperation(change_);
  api::JsonObject request{{"kind", ReviewedKind(TypeIn(*shown_))},
                          {"resource", ReviewedResource(shown_->resource.id)},
                          {"requestKind", ReviewedKind(TypeIn(*own_))},
                          {"requestResource", ReviewedResource(own_->resource.id)},
                          {"operation", operation},
                          {"userInfo", ReviewedUser(change_.call.user)},
                          {"dryRun", asked.dry_run},
                          {"options", ReviewedOptions(change_)}};
  if (!asked.subresource.empty()) request["requestSubResource"] = asked.subresource;
  if (!AdmissionSubresource(change_).empty()) request["subResource"] = asked.subresource;
  const std::string& name = api::MetadataOf(change_.object != nullptr ? *change_.object : *change_.old).name();
  if (!name.empty()) request["name"] = name;
  const std::string& home = own_->traits().is_namespace ? name : asked.namespace_name;
  if (!home.empty()) request["namespace"] = home;
  api::Json object = SKIFF_TRY(Show(change_.object));
  api::Json old = SKIFF_TRY(Show(operation == "CREATE" ? nullptr : change_.old));
  request["object"] = std::move(object);
  request["oldObject"] = std::move(old);
  return request;
}

Result<> VersionedAttributes::Replace(const api::Json& edited, api::Message& object) const {
  const std::string& subresource = change_.call.request.subresource;
  std::string bytes = SKIFF_TRY(api::FromJson(TypeIn(*shown_), edited));
  if (subresource == "scale") {
    return own_->strategy->WriteReplicas(object, api::Decode<autoscaling::v1::Scale>(bytes).spec().replicas());
  }
  const Strategy::SubresourceTraits traits = own_->subresource_traits(subresource);
  if (traits.creates) {
    own_->strategy->WriteCreated(object, edited);
    return {};
  }
  bytes = SKIFF_TRY(BetweenKinds(std::move(bytes), *shown_, *own_));
  // A write to the object and one to its status each keep the other's half, whoever has edited it.
  if (own_->resource.has_status() && !traits.writes_status_too) {
    const std::string before = api::Encode(object);
    bytes = subresource == "status" ? api::WithStatusOf(own_->resource.type, before, bytes)
                                    : api::WithStatusOf(own_->resource.type, bytes, before);
  }
  api::Decode(bytes, object);
  return {};
}

Result<bool> VersionedAttributes::Adopt(const api::Json& edited, api::Message& object) const {
  const std::string before = api::Encode(object);
  const meta::v1::ObjectMeta old = api::MetadataOf(object);
  SKIFF_TRY(Replace(edited, object));
  meta::v1::ObjectMeta& metadata = api::MutableMetadataOf(object);
  if (metadata.name() != old.name() || metadata.namespace_() != old.namespace_() || metadata.uid() != old.uid()) {
    return Fail(Reason::kInternalError, "a webhook may not change an object's name, namespace or uid");
  }
  *metadata.mutable_managed_fields() = old.managed_fields();
  api::FieldWarnings dropped;
  own_->strategy->Prune(object, dropped);
  own_->strategy->Default(object);
  return api::Encode(object) != before;
}

}  // namespace skiff::apiserver
