#include "apiserver/custom/content.h"

#include <utility>

#include "base/text.h"
#include "proto/meta/v1/meta.pb.h"

namespace skiff::apiserver {

const std::string& ContentTextOf(const api::Message& object) {
  return static_cast<const meta::v1::Unstructured&>(object).content();
}

api::Json ContentOf(const api::Message& object) {
  Result<api::Json> content = api::ParseJson(ContentTextOf(object));
  if (!content.ok() || !content->is_object()) return api::JsonObject();
  return std::move(*content);
}

void SetContent(api::Message& object, const api::Json& content) {
  static_cast<meta::v1::Unstructured&>(object).set_content(api::SortedJsonText(content));
}

const api::Json& JsonAt(const api::Json& root, std::string_view path) {
  static const api::Json kNull;
  const api::Json* found = api::Find(root, path);
  return found != nullptr ? *found : kNull;
}

const api::JsonObject& MembersAt(const api::Json& root, std::string_view path) {
  static const api::JsonObject kNone;
  const api::Json& found = JsonAt(root, path);
  return found.is_object() ? found.get_object() : kNone;
}

std::vector<std::string> TextsAt(const api::Json& root, std::string_view path) {
  std::vector<std::string> texts;
  for (const api::Json& item : api::ArrayAt(root, path)) {
    if (item.is_string()) texts.emplace_back(item.get_string());
  }
  return texts;
}

api::Json& PlaceAt(api::Json& root, std::string_view path) {
  api::Json* place = &root;
  for (const std::string_view key : Split(path, '.')) {
    if (!place->is_object()) place->emplace_object();
    place = &place->get_object()[key];
  }
  return *place;
}

std::string ShownJson(const api::Json& value) {
  constexpr size_t kMaxShownLength = 512;
  if (value.is_string()) return Quoted(value.get_string());
  std::string text = api::SortedJsonText(value);
  return text.size() <= kMaxShownLength ? text : "";
}

}  // namespace skiff::apiserver
