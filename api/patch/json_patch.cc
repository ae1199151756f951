#include <algorithm>
#include <cmath>

#include "api/patch/json_draft.h"
#include "api/patch/patch.h"
#include "base/text.h"

namespace skiff::api {
namespace {

// The place that a JSON pointer names. The root has no parent.
struct PatchPlace {
  std::string_view pointer;
  std::vector<JsonDraft*> ancestors;  // From the root down.
  std::string key;

  JsonDraft* parent() const { return ancestors.empty() ? nullptr : ancestors.back(); }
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

// Kubernetes tests a number by its spelling, and spells its own without ".0".
bool HasWholeFloat(const Json& value) {
  if (value.is_array()) return std::ranges::any_of(value.get_array(), HasWholeFloat);
  if (value.is_object()) {
    return std::ranges::any_of(value.get_object(), [](const auto& member) { return HasWholeFloat(member.value()); });
  }
  return value.is_double() && std::abs(value.get_double()) < 0x1p63 &&
         std::trunc(value.get_double()) == value.get_double();
}

class JsonPatcher {
 public:
  explicit JsonPatcher(Json document) : document_(std::make_unique<JsonDraft>(std::move(document))) {}

  Json Finish() { return std::move(document_->Flatten()); }

  Result<> Run(const Json& operation) {
    const std::string_view name = TextAt(operation, "op");
    const Json* given = Find(operation, "value");
    auto value = std::make_unique<JsonDraft>(given != nullptr ? *given : Json());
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
    if (!operation.get_object().contains("value")) return Fail(Reason::kInvalid, "it has no \"value\"");
    JsonDraft* found = At(place);
    if (found == nullptr && !place.parent()->is_object()) return Missing(place);
    const Json& wanted = value->Flatten();
    if (found != nullptr ? JsonEqual(found->Flatten(), wanted) && !HasWholeFloat(wanted) : wanted.is_null()) return {};
    return Fail(Reason::kInvalid, "testing value {} failed", place.pointer);
  }

 private:
  static Error Missing(const PatchPlace& place) {
    return Fail(Reason::kInvalid, "the document is missing path {}", place.pointer);
  }

  JsonDraft* At(const PatchPlace& place) const {
    return place.parent() == nullptr ? document_.get() : place.parent()->Find(place.key);
  }

  Result<PatchPlace> Locate(const Json& operation, std::string_view member) const {
    const Json* pointer = Find(operation, member);
    if (pointer == nullptr || !pointer->is_string()) return Fail(Reason::kInvalid, "it has no \"{}\"", member);
    PatchPlace place = {pointer->get_string()};
    if (!place.pointer.empty() && place.pointer[0] != '/') {
      return Fail(Reason::kInvalid, "its {} must start with /", member);
    }
    for (std::string_view rest = place.pointer; !rest.empty();) {
      JsonDraft* parent = At(place);
      if (parent == nullptr || !parent->is_structured()) return Missing(place);
      place.ancestors.push_back(parent);
      const std::string_view token = Cut(rest.substr(1), '/').first;
      place.key = UnescapePointerToken(token);
      rest.remove_prefix(token.size() + 1);
    }
    return place;
  }

  Result<> Put(const PatchPlace& place, JsonDraft::Ptr value, bool replacing) {
    const int room = kMaxJsonDepth - static_cast<int>(place.ancestors.size());
    if (value->depth_bound() > room && value->MeasureDepth() > room) {
      return Fail(Reason::kInvalid, "the result is nested more than {} levels deep", kMaxJsonDepth);
    }
    JsonDraft* parent = place.parent();
    if (parent == nullptr) {
      document_ = std::move(value);
      return {};
    }
    int depth = value->depth_bound() + static_cast<int>(place.ancestors.size());
    for (JsonDraft* ancestor : place.ancestors) ancestor->Deepen(depth--);
    if (replacing && !parent->is_object() && !parent->Take(place.key)) return Missing(place);
    return parent->Add(place.key, std::move(value)) ? Result<>() : Missing(place);
  }

  static Result<JsonDraft::Ptr> Remove(const PatchPlace& place) {
    if (place.parent() == nullptr) return Fail(Reason::kInvalid, "the whole document cannot be removed");
    JsonDraft::Ptr removed = place.parent()->Take(place.key);
    if (!removed) return Missing(place);
    return removed;
  }

  Result<JsonDraft::Ptr> Copy(const PatchPlace& place) {
    JsonDraft* found = At(place);
    if (found == nullptr && !place.parent()->is_object()) return Missing(place);
    if (found == nullptr) return std::make_unique<JsonDraft>(Json());
    copied_ += JsonText(found->Flatten()).size();
    if (copied_ > kMaxPatchCopyBytes) {
      return Fail(Reason::kRequestEntityTooLarge, "the patch copies more than {} bytes", kMaxPatchCopyBytes);
    }
    return std::make_unique<JsonDraft>(found->Flatten());
  }

  JsonDraft::Ptr document_;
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
  JsonPatcher patcher(std::move(document));
  for (size_t index = 0; index < operations->size(); ++index) {
    const Result<> outcome = patcher.Run((*operations)[index]);
    if (!outcome.ok()) return Within(fmt::format("operation {} of the JSON patch", index + 1), outcome.error());
  }
  return patcher.Finish();
}

}  // namespace skiff::api
