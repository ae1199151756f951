#include "client/grpc/messages.h"

#include <algorithm>
#include <array>
#include <utility>

#include "api/codec.h"

namespace skiff::rpc {
namespace {

using client::BodyFormat;
using client::FieldValidation;
using client::Verb;
using WireFormat = v1::ObjectRequest::Format;

constexpr auto kVerbMethods = std::to_array<std::pair<Verb, std::string_view>>({
    {Verb::kGet, "Get"},
    {Verb::kList, "List"},
    {Verb::kWatch, "Watch"},
    {Verb::kCreate, "Create"},
    {Verb::kUpdate, "Update"},
    {Verb::kUpdate, "UpdateStatus"},
    {Verb::kPatch, "Patch"},
    {Verb::kPatch, "Apply"},
    {Verb::kDelete, "Delete"},
    {Verb::kDeleteCollection, "DeleteCollection"},
});

constexpr auto kWireFormats = std::to_array<std::pair<BodyFormat, WireFormat>>({
    {BodyFormat::kWire, v1::ObjectRequest::PROTOBUF},
    {BodyFormat::kEnvelope, v1::ObjectRequest::ENVELOPE},
    {BodyFormat::kJson, v1::ObjectRequest::JSON},
    {BodyFormat::kYaml, v1::ObjectRequest::YAML},
    {BodyFormat::kApply, v1::ObjectRequest::YAML},
    {BodyFormat::kJsonPatch, v1::ObjectRequest::JSON_PATCH},
    {BodyFormat::kMergePatch, v1::ObjectRequest::MERGE_PATCH},
    {BodyFormat::kStrategicPatch, v1::ObjectRequest::STRATEGIC_MERGE_PATCH},
});

constexpr auto kValidationNames = std::to_array<std::pair<FieldValidation, std::string_view>>({
    {FieldValidation::kWarn, ""},
    {FieldValidation::kWarn, "Warn"},
    {FieldValidation::kStrict, "Strict"},
    {FieldValidation::kIgnore, "Ignore"},
});

constexpr auto kWireEventTypes = std::to_array<std::pair<client::EventType, v1::EventType>>({
    {client::EventType::kAdded, v1::ADDED},
    {client::EventType::kModified, v1::MODIFIED},
    {client::EventType::kDeleted, v1::DELETED},
    {client::EventType::kBookmark, v1::BOOKMARK},
});

// The tables have a row for each of our own values; the first that fits counts.
template <typename Ours, typename Theirs, size_t kSize>
Theirs Outward(const std::array<std::pair<Ours, Theirs>, kSize>& table, Ours value) {
  return std::find_if(table.begin(), table.end(), [&](const auto& row) { return row.first == value; })->second;
}

template <typename Ours, typename Theirs, size_t kSize>
std::optional<Ours> Inward(const std::array<std::pair<Ours, Theirs>, kSize>& table,
                           std::type_identity_t<Theirs> value) {
  for (const auto& [ours, theirs] : table) {
    if (theirs == value) return ours;
  }
  return std::nullopt;
}

template <typename Strings>
std::vector<std::string> StringsIn(const Strings& strings) {
  return {strings.begin(), strings.end()};
}

void WriteResourceId(const api::ResourceId& id, v1::ResourceId& message) {
  message.set_group(id.group);
  message.set_version(id.version);
  message.set_name(id.name);
}

api::ResourceId ReadResourceId(const v1::ResourceId& message) {
  return {message.group(), message.version(), message.name()};
}

void WriteObject(const std::string& object, const api::Type* json_type, v1::Object& message) {
  if (json_type != nullptr) {
    message.set_json(api::ToJsonText(*json_type, object));
  } else {
    message.set_protobuf(object);
  }
}

Bytes TakeObject(v1::Object& message) { return Share(std::move(*message.mutable_protobuf())); }

void WriteListOptions(const client::ListOptions& list, v1::ObjectRequest& message) {
  message.set_label_selector(list.label_selector);
  message.set_field_selector(list.field_selector);
  message.set_resource_version(list.resource_version);
  message.set_resource_version_match(list.resource_version_match);
  message.set_limit(list.limit);
  message.set_continue_(list.continue_token);
  message.set_allow_watch_bookmarks(list.allow_watch_bookmarks);
  if (list.send_initial_events) message.set_send_initial_events(*list.send_initial_events);
}

client::ListOptions ReadListOptions(const v1::ObjectRequest& message) {
  return {
      .label_selector = message.label_selector(),
      .field_selector = message.field_selector(),
      .resource_version = message.resource_version(),
      .resource_version_match = message.resource_version_match(),
      .limit = message.limit(),
      .continue_token = message.continue_(),
      .allow_watch_bookmarks = message.allow_watch_bookmarks(),
      .send_initial_events =
          message.has_send_initial_events() ? std::optional(message.send_initial_events()) : std::nullopt,
  };
}

Result<BodyFormat> ReadBodyFormat(std::string_view method, const v1::ObjectRequest& message) {
  std::optional<BodyFormat> format = Inward(kWireFormats, message.format());
  if (message.format() == v1::ObjectRequest::DEFAULT) {
    const BodyFormat text = method == "Patch" ? BodyFormat::kMergePatch : BodyFormat::kYaml;
    format = message.has_text() ? text : BodyFormat::kWire;
  }
  if (!format) return Fail(Reason::kBadRequest, "format: {} is not a format", static_cast<int>(message.format()));
  if (method != "Apply") return *format;
  if (format == BodyFormat::kYaml || format == BodyFormat::kJson) return BodyFormat::kApply;
  return Fail(Reason::kUnsupportedMediaType, "Apply takes YAML or JSON, in `text`");
}

}  // namespace

std::string_view MethodFor(const client::Request& request) {
  const bool applies = request.verb == Verb::kPatch && request.format == BodyFormat::kApply;
  return applies ? "Apply" : Outward(kVerbMethods, request.verb);
}

v1::ObjectRequest ToMessage(client::Request request) {
  v1::ObjectRequest message;
  WriteResourceId(request.resource, *message.mutable_resource());
  message.set_namespace_(std::move(request.namespace_name));
  message.set_name(std::move(request.name));
  message.set_subresource(std::move(request.subresource));
  message.set_object(std::move(request.body));
  message.set_format(Outward(kWireFormats, request.format));
  message.set_protobuf(true);
  WriteListOptions(request.list, message);
  message.set_dry_run(request.dry_run);
  message.set_field_manager(std::move(request.field_manager));
  message.set_field_validation(std::string(Outward(kValidationNames, request.field_validation)));
  message.set_force(request.force);
  *message.mutable_delete_options() = std::move(request.delete_options);
  message.set_reason(std::move(request.reason));
  return message;
}

Result<client::Request> FromMessage(std::string_view method, v1::ObjectRequest message) {
  const std::optional<Verb> verb = Inward(kVerbMethods, method);
  if (!verb) return Fail(Reason::kNotImplemented, "there is no method \"{}\"", method);
  const std::optional<FieldValidation> validation = Inward(kValidationNames, message.field_validation());
  if (!validation) {
    return Fail(Reason::kBadRequest, "field_validation: \"{}\" is not Warn, Strict or Ignore",
                message.field_validation());
  }
  client::Request request{*verb, ReadResourceId(message.resource()), message.namespace_(), message.name()};
  request.subresource = method == "UpdateStatus" ? "status" : message.subresource();
  request.format = SKIFF_TRY(ReadBodyFormat(method, message));
  request.body = std::move(message.has_text() ? *message.mutable_text() : *message.mutable_object());
  request.dry_run = message.dry_run();
  request.force = message.force();
  request.field_manager = message.field_manager();
  request.field_validation = *validation;
  request.delete_options = message.delete_options();
  request.list = ReadListOptions(message);
  request.reason = message.reason();
  return request;
}

v1::ObjectReply ToMessage(const client::Response& response, ObjectForm form) {
  const api::Type* json_type = form == ObjectForm::kJson ? &response.type : nullptr;
  v1::ObjectReply message;
  message.set_api_version(response.type.api_version);
  message.set_kind(response.type.kind);
  if (response.object) WriteObject(*response.object, json_type, *message.mutable_object());
  for (const Bytes& item : response.items) WriteObject(*item, json_type, *message.add_items());
  message.set_resource_version(response.revision);
  message.set_continue_(response.continue_token);
  if (response.remaining_items) message.set_remaining_item_count(*response.remaining_items);
  message.set_code(response.code);
  message.mutable_warnings()->Add(response.warnings.begin(), response.warnings.end());
  return message;
}

client::Response FromMessage(v1::ObjectReply message) {
  client::Response response{message.code(), api::TypeNamed(message.api_version(), message.kind())};
  if (message.has_object()) response.object = TakeObject(*message.mutable_object());
  for (v1::Object& item : *message.mutable_items()) response.items.push_back(TakeObject(item));
  response.continue_token = message.continue_();
  if (message.has_remaining_item_count()) response.remaining_items = message.remaining_item_count();
  response.revision = message.resource_version();
  response.warnings = StringsIn(message.warnings());
  return response;
}

v1::ObjectEvent ToMessage(const client::WatchEvent& event, const api::Type* json_type) {
  v1::ObjectEvent message;
  message.set_type(Outward(kWireEventTypes, event.type));
  if (event.object) WriteObject(*event.object, json_type, *message.mutable_object());
  message.set_resource_version(event.revision);
  message.set_stored_as(event.stored_as);
  message.set_ends_initial_events(event.ends_initial_events);
  return message;
}

client::WatchEvent FromMessage(v1::ObjectEvent message) {
  return {
      .type = Inward(kWireEventTypes, message.type()).value_or(client::EventType::kBookmark),
      .revision = message.resource_version(),
      .object = message.has_object() ? TakeObject(*message.mutable_object()) : nullptr,
      .stored_as = message.stored_as(),
      .ends_initial_events = message.ends_initial_events(),
  };
}

v1::Discovery::Resource ToMessage(const api::Resource& resource) {
  v1::Discovery::Resource message;
  WriteResourceId(resource.id, *message.mutable_id());
  message.set_kind(resource.type.kind);
  message.set_namespaced(resource.namespaced);
  message.set_singular(resource.singular);
  message.set_list_kind(resource.list_kind);
  message.mutable_verbs()->Add(resource.verbs.begin(), resource.verbs.end());
  message.mutable_short_names()->Add(resource.short_names.begin(), resource.short_names.end());
  message.mutable_categories()->Add(resource.categories.begin(), resource.categories.end());
  message.mutable_selectable_fields()->Add(resource.selectable_fields.begin(), resource.selectable_fields.end());
  message.set_stored_as(resource.stored_as);
  for (const api::Subresource& subresource : resource.subresources) {
    v1::Discovery::Subresource& added = *message.add_subresources();
    added.set_name(subresource.name);
    added.set_api_version(subresource.type.api_version);
    added.set_kind(subresource.type.kind);
    added.mutable_verbs()->Add(subresource.verbs.begin(), subresource.verbs.end());
  }
  for (const api::PrinterColumn& column : resource.columns) {
    v1::Discovery::Column& added = *message.add_columns();
    added.set_name(column.name);
    added.set_type(column.type);
    added.set_format(column.format);
    added.set_description(column.description);
    added.set_priority(column.priority);
    added.set_json_path(column.json_path);
  }
  return message;
}

api::Resource FromMessage(const v1::Discovery::Resource& message) {
  api::Resource resource;
  resource.id = ReadResourceId(message.id());
  resource.type = api::TypeNamed(resource.id.ApiVersion(), message.kind());
  resource.namespaced = message.namespaced();
  resource.singular = message.singular();
  resource.list_kind = message.list_kind();
  resource.verbs = StringsIn(message.verbs());
  resource.short_names = StringsIn(message.short_names());
  resource.categories = StringsIn(message.categories());
  resource.selectable_fields = StringsIn(message.selectable_fields());
  resource.stored_as = message.stored_as();
  for (const v1::Discovery::Subresource& part : message.subresources()) {
    resource.subresources.push_back(
        {part.name(), api::TypeNamed(part.api_version(), part.kind()), StringsIn(part.verbs())});
  }
  for (const v1::Discovery::Column& column : message.columns()) {
    resource.columns.push_back(
        {column.name(), column.type(), column.format(), column.description(), column.priority(), column.json_path()});
  }
  return resource;
}

v1::LogRequest ToMessage(const client::LogOptions& options) {
  v1::LogRequest message;
  message.set_container(options.container);
  message.set_follow(options.follow);
  message.set_previous(options.previous);
  message.set_timestamps(options.timestamps);
  if (options.tail_lines) message.set_tail_lines(*options.tail_lines);
  if (options.since_seconds) message.set_since_seconds(*options.since_seconds);
  return message;
}

client::LogOptions FromMessage(const v1::LogRequest& message) {
  client::LogOptions options{message.container(), message.follow(), message.previous(), message.timestamps()};
  if (message.has_tail_lines()) options.tail_lines = message.tail_lines();
  if (message.has_since_seconds()) options.since_seconds = message.since_seconds();
  return options;
}

}  // namespace skiff::rpc
