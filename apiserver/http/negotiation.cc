#include "apiserver/http/negotiation.h"

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>

#include "api/codec.h"
#include "api/object.h"
#include "api/status.h"
#include "api/table/table.h"
#include "api/text/yaml.h"
#include "api/wire.h"
#include "apiserver/flowcontrol/shared_encoding.h"
#include "base/text.h"

namespace skiff::apiserver {
namespace {

constexpr std::string_view kProtobufMediaType = "application/vnd.kubernetes.protobuf";

const api::Type& MetadataOnlyType() { return api::TypeOf<meta::v1::PartialObjectMetadata>(); }

std::string MetadataOnly(std::string_view object) {
  std::string partial;
  api::wire::AppendDelimited(partial, 1, api::MetaView(object).bytes());
  return partial;
}

// Of a field whose number is below 16.
size_t DelimitedSize(size_t bytes) { return 1 + (std::bit_width(bytes | 1) + 6) / 7 + bytes; }

// As in Kubernetes: by quality, then with wildcards last, and else as they were listed.
std::vector<std::string_view> RangesByPreference(std::string_view accept) {
  std::vector<std::string_view> ranges = Split(accept, ',');
  std::ranges::stable_sort(ranges, {}, [](std::string_view range) {
    const auto [media_type, parameters] = Cut(range, ';');
    double quality = 1;
    for (const std::string_view parameter : Split(parameters, ';')) {
      const auto [name, value] = Cut(Trim(parameter), '=');
      if (name == "q") std::from_chars(value.begin(), value.end(), quality);
    }
    return std::pair(quality > 0 ? -quality : 0, std::ranges::count(media_type, '*'));
  });
  return ranges;
}

// Watchers on one loop get the same object within moments of each other, so its JSON is made once for them all.
// Holding the object keeps its address from being reused.
std::string_view SharedJson(const api::Type& type, const client::WatchEvent& event) {
  struct Encoded {
    Bytes object;
    std::string json;
  };
  constexpr size_t kSlots = 512;
  constexpr size_t kMaxKeptBytes = 16 << 10;
  thread_local std::array<Encoded, kSlots + 1> recent;
  Encoded& slot = recent[event.object->size() > kMaxKeptBytes ? kSlots : event.revision % kSlots];
  if (slot.object != event.object) {
    slot.object = event.object;
    slot.json.clear();
    api::AppendJson(slot.json, type, *event.object);
  }
  return slot.json;
}

}  // namespace

Result<NegotiatedSerializer> NegotiatedSerializer::Negotiate(const net::HttpRequest& http,
                                                             const api::Resource& resource, bool watch,
                                                             bool json_only) {
  NegotiatedSerializer serializer;
  serializer.resource_ = &resource;
  serializer.include_object_ = net::Parameter(http.query, "includeObject").value_or("");
  const std::string_view accept = net::Header(http.headers, "Accept");
  if (accept.empty()) return serializer;
  for (const std::string_view media_range : RangesByPreference(accept)) {
    if (serializer.Adopt(media_range, watch, json_only || resource.type.unstructured())) return serializer;
  }
  return Fail(Reason::kNotAcceptable,
              "only the following media types are accepted: application/json, application/yaml, {}",
              kProtobufMediaType);
}

bool NegotiatedSerializer::Adopt(std::string_view media_range, bool watch, bool json_only) {
  const auto [untrimmed, parameters] = Cut(media_range, ';');
  view_ = View::kWhole;
  for (const std::string_view parameter : Split(parameters, ';')) {
    const auto [name, value] = Cut(Trim(parameter), '=');
    if (name == "v" && value != "v1") return false;
    if (name != "as") continue;
    if (value != "Table" && !value.starts_with("PartialObjectMetadata")) return false;
    view_ = value == "Table" ? View::kTable : View::kMetadata;
  }
  const std::string_view media_type = Trim(untrimmed);
  if (media_type == kProtobufMediaType) {
    encoding_ = Encoding::kProtobuf;
    return view_ == View::kMetadata || (view_ == View::kWhole && !json_only);
  }
  if (media_type == "application/yaml") {
    encoding_ = Encoding::kYaml;
    return !watch;
  }
  encoding_ = Encoding::kJson;
  return media_type == "application/json" || media_type == "application/*" || media_type == "*/*";
}

std::string NegotiatedSerializer::ContentType(bool watch) const {
  if (encoding_ == Encoding::kProtobuf) return fmt::format("{}{}", kProtobufMediaType, watch ? ";stream=watch" : "");
  return encoding_ == Encoding::kYaml ? "application/yaml" : "application/json";
}

std::string NegotiatedSerializer::Object(const api::Type& type, std::string_view object, Time now) const {
  const View view = resource_ != nullptr && type.kind == resource_->type.kind ? view_ : View::kWhole;
  std::string partial;
  if (view == View::kMetadata) object = partial = MetadataOnly(object);
  const api::Type& shown = view == View::kMetadata ? MetadataOnlyType() : type;
  if (encoding_ == Encoding::kProtobuf) return api::ToEnvelope(shown.api_version, shown.kind, object);
  std::string json = view == View::kTable ? OneRowTable(object, now, true) : api::ToJsonText(shown, object);
  if (encoding_ == Encoding::kYaml) return api::YamlText(api::ParseJson(json).value_or(nullptr));
  json += '\n';
  return json;
}

void NegotiatedSerializer::AppendJsonItem(std::string& out, std::string_view object, Time now) const {
  const api::Type& type = resource_->type;
  if (view_ == View::kWhole) {
    return api::AppendJson(out, type, object,
                           type.unstructured() ? api::TypeFields::kShown : api::TypeFields::kOmitted);
  }
  if (view_ == View::kMetadata) return api::AppendJson(out, MetadataOnlyType(), MetadataOnly(object));
  out += R"({"cells":)" + api::JsonText(api::TableCells(*resource_, object, now)) + R"(,"object":)";
  if (include_object_ == "None") {
    out += "null";
  } else if (include_object_ == "Object") {
    api::AppendJson(out, type, object);
  } else {
    api::AppendJson(out, MetadataOnlyType(), MetadataOnly(object));
  }
  out += '}';
}

// Up to and including the bracket that opens the items.
std::string NegotiatedSerializer::JsonListHead(const meta::v1::ListMeta& metadata, bool with_columns) const {
  std::string head = R"({"kind":)";
  api::AppendJsonString(head, view_ == View::kWhole   ? resource_->list_kind
                              : view_ == View::kTable ? "Table"
                                                      : "PartialObjectMetadataList");
  head += R"(,"apiVersion":)";
  api::AppendJsonString(head, view_ == View::kWhole ? resource_->type.api_version : "meta.k8s.io/v1");
  head += R"(,"metadata":)";
  api::AppendJson(head, api::TypeOf<meta::v1::ListMeta>(), api::Encode(metadata));
  if (view_ != View::kTable) return head + R"(,"items":[)";
  return fmt::format(R"({},"columnDefinitions":{},"rows":[)", head,
                     with_columns ? api::JsonText(api::TableColumns(*resource_)) : "null");
}

std::string NegotiatedSerializer::OneRowTable(std::string_view object, Time now, bool with_columns) const {
  meta::v1::ListMeta metadata;
  metadata.set_resource_version(std::string(api::MetaView(object).resource_version()));
  std::string table = JsonListHead(metadata, with_columns);
  AppendJsonItem(table, object, now);
  return table + "]}";
}

void NegotiatedSerializer::AppendProtobufList(std::string& out, const client::Response& list,
                                              const meta::v1::ListMeta& metadata,
                                              const std::function<bool()>& drain) const {
  const bool partial = view_ == View::kMetadata;
  const std::string head = api::Encode(metadata);
  size_t size = DelimitedSize(head.size());
  for (const Bytes& item : list.items) {
    size += DelimitedSize(partial ? DelimitedSize(api::MetaView(*item).bytes().size()) : item->size());
  }
  // An empty envelope ends in the length of its contents.
  out += partial ? api::ToEnvelope("meta.k8s.io/v1", "PartialObjectMetadataList", "")
                 : api::ToEnvelope(resource_->type.api_version, resource_->list_kind, "");
  out.pop_back();
  api::wire::AppendVarint(out, size);
  api::wire::AppendDelimited(out, 1, head);
  for (const Bytes& item : list.items) {
    api::wire::AppendDelimited(out, 2, partial ? std::string_view(MetadataOnly(*item)) : *item);
    if (!drain()) return;
  }
}

// Each item is written as the only one of a list, so that it is indented and folded as it would be among the others.
void NegotiatedSerializer::AppendYamlList(std::string& out, const client::Response& list,
                                          const meta::v1::ListMeta& metadata, Time now,
                                          const std::function<bool()>& drain) const {
  const auto as_yaml = [](const std::string& json) { return api::YamlText(api::ParseJson(json).value_or(nullptr)); };
  const std::string empty = as_yaml(JsonListHead(metadata, true) + "]}");
  if (list.items.empty()) {
    out += empty;
    return;
  }
  constexpr std::string_view kNoItems = " []\n";
  constexpr std::string_view kBefore = "a:\n";
  constexpr std::string_view kAfter = "z: 0\n";
  const size_t gap = empty.find(kNoItems, empty.find(view_ == View::kTable ? "\nrows:" : "\nitems:"));
  out.append(empty, 0, gap) += '\n';
  for (const Bytes& item : list.items) {
    std::string json = R"({"z":0,"a":[)";
    AppendJsonItem(json, *item, now);
    const std::string yaml = as_yaml(json + "]}");
    out.append(yaml, kBefore.size(), yaml.size() - kBefore.size() - kAfter.size());
    if (!drain()) return;
  }
  out.append(empty, gap + kNoItems.size());
}

void NegotiatedSerializer::AppendList(std::string& out, const client::Response& list, Time now,
                                      const std::function<bool()>& drain) const {
  meta::v1::ListMeta metadata;
  if (list.revision != 0) metadata.set_resource_version(std::to_string(list.revision));
  metadata.set_continue_(list.continue_token);
  if (list.remaining_items) metadata.set_remaining_item_count(*list.remaining_items);
  if (encoding_ == Encoding::kProtobuf) return AppendProtobufList(out, list, metadata, drain);
  if (encoding_ == Encoding::kYaml) return AppendYamlList(out, list, metadata, now, drain);
  out += JsonListHead(metadata, true);
  for (const Bytes& item : list.items) {
    if (&item != &list.items.front()) out += ',';
    AppendJsonItem(out, *item, now);
    if (!drain()) return;
  }
  out += "]}\n";
}

std::string NegotiatedSerializer::Bookmark(const client::WatchEvent& event) const {
  meta::v1::ObjectMeta metadata;
  metadata.set_resource_version(std::to_string(event.revision));
  if (event.ends_initial_events) (*metadata.mutable_annotations())["k8s.io/initial-events-end"] = "true";
  const api::Type& type = view_ == View::kMetadata ? MetadataOnlyType() : resource_->type;
  if (encoding_ == Encoding::kProtobuf)
    return api::ToEnvelope(type.api_version, type.kind, api::WithMetadata("", metadata));
  api::JsonObject bookmark{{"kind", type.kind}, {"apiVersion", type.api_version}};
  if (view_ == View::kTable) bookmark = {{"kind", "Table"}, {"apiVersion", "meta.k8s.io/v1"}};
  bookmark["metadata"] = api::ToJson(api::TypeOf<meta::v1::ObjectMeta>(), api::Encode(metadata));
  return api::JsonText(std::move(bookmark));
}

void NegotiatedSerializer::AppendEvent(std::string& out, const client::WatchEvent& event, Time now) {
  const std::string_view type = client::EventTypeName(event.type);
  if (event.type == client::EventType::kBookmark) {
    AppendFrame(out, type, Bookmark(event));
  } else if (view_ == View::kTable) {
    AppendFrame(out, type, OneRowTable(*event.object, now, !std::exchange(columns_sent_, true)));
  } else if (view_ == View::kWhole && encoding_ == Encoding::kJson) {
    AppendFrame(out, type, SharedJson(resource_->type, event));
  } else {
    AppendFrame(out, type, Object(resource_->type, *event.object, now));
  }
}

Bytes NegotiatedSerializer::SharedEvent(const client::WatchEvent& event, Time now) {
  const auto encode = [&] {
    std::string frame;
    AppendEvent(frame, event, now);
    return frame;
  };
  if (view_ == View::kTable) return Share(encode());  // It depends on the time, and on the frames before it.
  const std::string form = fmt::format("{} {} {} {}", client::EventTypeName(event.type), resource_->type.api_version,
                                       static_cast<int>(encoding_), static_cast<int>(view_));
  return SharedEncoding(event.object, form, encode);
}

void NegotiatedSerializer::AppendErrorEvent(std::string& out, const Error& error) const {
  AppendFrame(out, "ERROR", ErrorResponse(error, *this).body);
}

void NegotiatedSerializer::AppendFrame(std::string& out, std::string_view type, std::string_view object) const {
  if (encoding_ == Encoding::kJson) {
    if (object.ends_with('\n')) object.remove_suffix(1);
    out.append(R"({"type":")").append(type).append(R"(","object":)").append(object).append("}\n");
    return;
  }
  // A WatchEvent, written in place since each watcher does it for each event.
  const size_t length = DelimitedSize(type.size()) + DelimitedSize(DelimitedSize(object.size()));
  for (int shift = 24; shift >= 0; shift -= 8) out += static_cast<char>(length >> shift);
  api::wire::AppendDelimited(out, 1, type);
  api::wire::AppendDelimited(out, 2, "");
  out.pop_back();  // The length of the object's field.
  api::wire::AppendVarint(out, DelimitedSize(object.size()));
  api::wire::AppendDelimited(out, 1, object);
}

net::HttpResponse ErrorResponse(const Error& error, const NegotiatedSerializer& serializer) {
  net::HttpResponse response{error.HttpStatus(), {{"Content-Type", serializer.ContentType()}}};
  if (const int seconds = error.details.retry_after_seconds) {
    response.headers.emplace_back("Retry-After", std::to_string(seconds));
  }
  response.body = serializer.Object(api::TypeOf<meta::v1::Status>(), api::Encode(api::ToStatus(error)), {});
  return response;
}

}  // namespace skiff::apiserver
