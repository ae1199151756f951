#include <algorithm>

#include "api/patch/patch.h"
#include "base/text.h"

namespace skiff::api {
namespace {

// The place that a JSON pointer names. The root has no parent.
struct PatchPlace {
  std::string_view pointer;
  Json* parent = nullptr;
  std::string key;
};

std::string UnescapePointerToken(std::string_view token) {
  std::string key;
  for (size_t at = 0; at < token.size(); ++at) {
    const std::string_view pair = token.substr(at, 2);
    key += pair == "~1" ? '/' : token[at];
    if (pair == "~0" || pair == "~1") ++at;
  }
  return key;
}

std::optional<size_t> PatchIndex(std::string_view key, size_t count) {
  std::optional<int64_t> index = ParseInteger(key);
  if (index && *index < 0) *index += static_cast<int64_t>(count);
  if (!index || *index < 0 || static_cast<size_t>(*index) >= count) return std::nullopt;
  return *index;
}

class JsonPatcher {
 public:
  explicit JsonPatcher(Json& document) : document_(document) {}

  Result<> Run(const Json& operation) {
    const std::string_view name = TextAt(operation, "op");
    const Json* given = Find(operation, "value");
    Json value = given != nullptr ? *given : Json();
    if (name == "move" || name == "copy") {
      const PatchPlace source = SKIFF_TRY(Locate(operation, "from"));
      value = SKIFF_TRY(name == "move" ? Remove(source) : Copy(source));
    }
    const PatchPlace place = SKIFF_TRY(Locate(operation, "path"));
    if (name == "add" || name == "move" || name == "copy" || name == "replace") {
      return Put(place, std::move(value), name == "replace");
    }
    if (name == "remove") {
      SKIFF_TRY(Remove(place));
      return {};
    }
    if (name != "test") return Fail(Reason::kInvalid, "there is no operation \"{}\"", name);
    const Json* found = At(place);
    if (found != nullptr ? JsonEqual(*found, value) : value.is_null()) return {};
    return Fail(Reason::kInvalid, "testing value {} failed", place.pointer);
  }

 private:
  static Error Missing(const PatchPlace& place) {
    return Fail(Reason::kInvalid, "the document is missing path {}", place.pointer);
  }

  Json* At(const PatchPlace& place) const {
    if (place.parent == nullptr) return &document_;
    if (JsonObject* object = place.parent->if_object()) return object->if_contains(place.key);
    const std::optional<size_t> index = PatchIndex(place.key, place.parent->get_array().size());
    return index ? &place.parent->get_array()[*index] : nullptr;
  }

  Result<PatchPlace> Locate(const Json& operation, std::string_view member) const {
    const Json* pointer = Find(operation, member);
    if (pointer == nullptr || !pointer->is_string()) return Fail(Reason::kInvalid, "it has no \"{}\"", member);
    PatchPlace place = {pointer->get_string()};
    if (!place.pointer.empty() && place.pointer[0] != '/') {
      return Fail(Reason::kInvalid, "its {} must start with /", member);
    }
    for (std::string_view rest = place.pointer; !rest.empty();) {
      place.parent = At(place);
      if (place.parent == nullptr || !place.parent->is_structured()) return Missing(place);
      const std::string_view token = Cut(rest.substr(1), '/').first;
      place.key = UnescapePointerToken(token);
      rest.remove_prefix(token.size() + 1);
    }
    return place;
  }

  Result<> Put(const PatchPlace& place, Json value, bool replacing) {
    if (std::ranges::count(place.pointer, '/') + JsonDepth(value) > kMaxJsonDepth) {
      return Fail(Reason::kInvalid, "the result is nested more than {} levels deep", kMaxJsonDepth);
    }
    if (place.parent == nullptr) {
      document_ = std::move(value);
    } else if (JsonObject* object = place.parent->if_object()) {
      object->insert_or_assign(place.key, std::move(value));
    } else if (replacing) {
      if (At(place) == nullptr) return Missing(place);
      *At(place) = std::move(value);
    } else {
      JsonArray& array = place.parent->get_array();
      const std::optional<size_t> index = PatchIndex(place.key == "-" ? "-1" : place.key, array.size() + 1);
      if (!index) return Missing(place);
      array.insert(array.begin() + *index, std::move(value));
    }
    return {};
  }

  Result<Json> Remove(const PatchPlace& place) {
    Json* found = At(place);
    if (found == nullptr) return Missing(place);
    if (place.parent == nullptr) return Fail(Reason::kInvalid, "the whole document cannot be removed");
    Json removed = std::move(*found);
    if (place.parent->is_object()) {
      place.parent->get_object().erase(place.key);
    } else {
      place.parent->get_array().erase(found);
    }
    return removed;
  }

  Result<Json> Copy(const PatchPlace& place) {
    const Json* found = At(place);
    if (found == nullptr) return place.parent->is_object() ? Result<Json>(Json()) : Missing(place);
    copied_ += JsonText(*found).size();
    if (copied_ > kMaxPatchCopyBytes) {
      return Fail(Reason::kRequestEntityTooLarge, "the patch copies more than {} bytes", kMaxPatchCopyBytes);
    }
    return *found;
  }

  Json& document_;
  size_t copied_ = 0;
};

}  // namespace

Result<Json> ApplyJsonPatch(Json document, const Json& patch) {
  const JsonArray* operations = patch.if_array();
  if (operations == nullptr || !std::ranges::all_of(*operations, &Json::is_object)) {
    return Fail(Reason::kBadRequest, "a JSON patch must be a list of operations");
  }
  if (operations->size() > kMaxPatchOperations) {
    return Fail(Reason::kRequestEntityTooLarge, "The allowed maximum operations in a JSON patch is {}, got {}",
                kMaxPatchOperations, operations->size());
  }
  JsonPatcher patcher(document);
  for (size_t index = 0; index < operations->size(); ++index) {
    const Result<> outcome = patcher.Run((*operations)[index]);
    if (!outcome.ok()) return Within(fmt::format("operation {} of the JSON patch", index + 1), outcome.error());
  }
  return document;
}

}  // namespace skiff::api
